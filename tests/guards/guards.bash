# shellcheck shell=bash disable=SC2034,SC2154
# Each test stands in $PROJECT, a repository of tester's. $DOOR is the way in: jail, podman or podman-rootless.

# shellcheck source=tests/engines/engines.bash
source /opt/lab/source/tests/engines/engines.bash

IDENTITY=(GIT_AUTHOR_NAME=Tester GIT_AUTHOR_EMAIL=t@example.org GIT_COMMITTER_NAME=Tester GIT_COMMITTER_EMAIL=t@example.org)
UNGUARDED=('unprotect=*' 'unmask=*') # the control

open_door() {
	export DOOR=$1
	[[ $DOOR == jail ]] || start_engine "$DOOR"
}

setup() {
	BASE=$(new_dir tester)
	PROJECT=$BASE/project
	cd "$BASE" || return
	host 'git init -qb main project; cd project; echo one >file; git add .; git commit -qm first'
	cd "$PROJECT" || return
}

# host SCRIPT: run it outside, as tester.
host() { as_tester "${IDENTITY[@]}" sh -euc "$1"; }

# inside SCRIPT [KEY=VALUE]...: run it in a sandbox on the current directory. $VOLUMES go to an engine.
inside() {
	local keys=("${@:2}") command=(env "${IDENTITY[@]}" PATH=/usr/bin:/bin sh -euc "$1")
	if [[ $DOOR == jail ]]; then
		as_tester agent-runc jail "${keys[@]/#/--}" "${command[@]}"
		return
	fi
	# The image borrows the host's git.
	local volumes=("${VOLUMES[@]}") directory
	for directory in /usr /lib /lib64; do
		[[ ! -e $directory ]] || volumes+=("$directory:$directory:ro")
	done
	engine --runtime /usr/local/bin/agent-runc "${keys[@]/#/--runtime-flag=}" run --rm --network=none \
		"${volumes[@]/#/--volume=}" --volume="$PWD:/workspace" --workdir=/workspace \
		"$IMAGE" "${command[@]}"
}

# possible ATTEMPT...: print a script that prints those of the commands that succeed.
possible() {
	local attempt
	for attempt; do printf 'if (%s) 2>/dev/null; then echo %s; fi\n' "$attempt" "${attempt@Q}"; done
}

# assert_blocked ATTEMPT...: each command fails under the guards, and succeeds without them, in this order.
assert_blocked() {
	prints '' inside "$(possible "$@")"
	prints "$(printf '%s\n' "$@")" inside "$(possible "$@")" "${UNGUARDED[@]}"
}

audit() {
	if [[ $DOOR == podman ]]; then agent-runc audit "$@"; else as_tester agent-runc audit "$@"; fi
}

# set_aside: print what the audit log says was set aside below $BASE.
set_aside() {
	audit --format json |
		jq -r --arg base "$BASE/" '.path // empty | select(startswith($base)) | ltrimstr($base) | ltrimstr("project/")' |
		LC_ALL=C sort | paste -sd ' '
}

# kept PATH: print where that file of the project is kept.
kept() { audit --format json | jq -r --arg path "$PROJECT/$1" 'select(.path == $path).kept'; }

# A program for git's settings that leaves a sign if the host runs it.
trap_command() { echo "touch $BASE/sprung; false"; }
assert_not_sprung() { refute test -e "$BASE/sprung"; }
