# shellcheck shell=bash disable=SC2034,SC2154,SC2016
# Each test stands in $PROJECT, a repository of tester's. $DOOR is the way in: jail, nested (a user namespace inside a
# jail), review (each run is followed by a plain apply), podman or podman-rootless.

# shellcheck source=tests/engines/engines.bash
source /opt/lab/source/tests/engines/engines.bash

IDENTITY=(GIT_AUTHOR_NAME=Tester GIT_AUTHOR_EMAIL=t@example.org GIT_COMMITTER_NAME=Tester GIT_COMMITTER_EMAIL=t@example.org)
UNGUARDED=('unprotect=*' 'unmask=*') # the control

open_door() {
	export DOOR=$1
	# A program that the machine's own git settings name would be guarded in every working tree, and hide faults.
	if [[ -s /etc/gitconfig ]]; then
		install -m 644 /dev/null "$BATS_FILE_TMPDIR/gitconfig"
		mount --bind "$BATS_FILE_TMPDIR/gitconfig" /etc/gitconfig
	fi
	[[ $DOOR != podman* ]] || start_engine "$DOOR"
}

enter_repository() {
	BASE=$(new_dir tester)
	PROJECT=$BASE/project
	cd "$BASE" || return
	host 'git init -qb main project; cd project; echo one >file; git add .; git commit -qm first'
	cd "$PROJECT" || return
}

setup() { enter_repository; }

# host SCRIPT: run it outside, as tester.
host() { as_tester "${IDENTITY[@]}" sh -euc "$1"; }

# tool ARGUMENT...: agent-runc, as the user who starts the sandboxes.
tool() {
	if [[ $DOOR == podman ]]; then agent-runc "$@"; else as_tester agent-runc "$@"; fi
}

# inside SCRIPT [KEY=VALUE]...: run it in a sandbox on the current directory. $VOLUMES and $OPTIONS go to an engine.
inside() {
	local keys=("${@:2}") command=(env "${IDENTITY[@]}" PATH=/usr/local/bin:/usr/bin:/bin sh -euc "$1")
	case $DOOR in
	jail) as_tester agent-jail "${keys[@]/#/--}" "${command[@]}" ;;
	nested) as_tester agent-jail --nested "${keys[@]/#/--}" unshare -Urm "${command[@]}" ;;
	review) review_and_apply "${keys[@]/#/--}" "${command[@]}" ;;
	*) in_container ;;
	esac
}

# An apply that refuses is one way to keep the host safe, so the tests look at the project and not at its status.
review_and_apply() {
	local name=review-$SRANDOM
	as_tester agent-jail --review --name "$name" "$@" || return
	tool sandbox apply "$name" "${APPLY_FLAGS[@]}" >&2 || true
}

# The image borrows the host's git.
in_container() {
	local volumes=("${VOLUMES[@]}") directory
	for directory in /usr /lib /lib64; do
		[[ ! -e $directory ]] || volumes+=("$directory:$directory:ro")
	done
	engine --runtime /usr/local/bin/agent-runc "${keys[@]/#/--runtime-flag=}" run --rm --network=none "${OPTIONS[@]}" \
		"${volumes[@]/#/--volume=}" --volume="$PWD:/workspace" --workdir=/workspace \
		"$IMAGE" "${command[@]}"
}

# possible ATTEMPT...: print a script that prints those of the commands that succeed.
possible() {
	local attempt
	for attempt; do printf 'if (%s) 2>/dev/null; then echo %s; fi\n' "$attempt" "${attempt@Q}"; done
}

# A control works between these two, so that it leaves neither files nor held changes to the test proper.
save_files() { cp -a "$BASE" "$BASE.saved"; }
restore_files() {
	mv "$BASE" "$BASE.control.$SRANDOM"
	mv "$BASE.saved" "$BASE"
	cd "$PWD" || return
}

# assert_blocked ATTEMPT...: each command succeeds without the guards, and fails under them.
assert_blocked() {
	save_files
	prints "$(printf '%s\n' "$@")" inside "$(possible "$@")" "${UNGUARDED[@]}"
	restore_files
	prints '' inside "$(possible "$@")"
}

# state_of PATH: print the type, mode, target and content of all that the host has there.
state_of() {
	find "$1" -printf '%p %y %m %l\n' -type f -exec cksum {} + 2>/dev/null | sort
}

# assert_untouched PATHS SCRIPT [KEY=VALUE]...: without the guards the script changes each of the paths on the host,
# and under the guards it changes none. Its commands may fail.
assert_untouched() {
	local path paths script="set +e; { $2
		} >/dev/null 2>&1; true"
	local -A before
	read -rd '' -a paths <<<"$1" || true
	for path in "${paths[@]}"; do before[$path]=$(state_of "$path"); done

	save_files
	inside "$script" "${@:3}" "${UNGUARDED[@]}"
	for path in "${paths[@]}"; do
		[[ $(state_of "$path") != "${before[$path]}" ]] || fail "the control has not changed $path"
	done
	restore_files

	inside "$script" "${@:3}"
	for path in "${paths[@]}"; do assert_equal "$(state_of "$path")" "${before[$path]}"; done
}

# A program for git's settings that leaves a sign if the host runs it.
trap_command() { echo "touch $BASE/sprung; false"; }
assert_not_sprung() { refute test -e "$BASE/sprung"; }

# serve NAME [KEY=VALUE]...: start a jail that runs what `ask NAME` sends. It talks through FIFOs outside the project.
serve() {
	local line=$BASE/line-$1
	as_tester mkdir "$line"
	as_tester mkfifo "$line/ask" "$line/answer"
	local keys=("${@:2}")
	"${AS_TESTER[@]}" "${IDENTITY[@]}" agent-jail --rw "$line" "${keys[@]/#/--}" sh -c '
		while script=$(cat "$0/ask"); [ "$script" != end ]; do sh -ec "$script" >"$0/answer" 2>&1; done; true' "$line" 3>&- &
	echo $! >"$line/pid"
	prints ready ask "$1" 'echo ready'
}

# ask NAME SCRIPT: print what the script prints in that jail.
ask() { timeout 60 sh -c 'printf "%s\n" "$1" >"$0/ask"; cat "$0/answer"' "$BASE/line-$1" "$2"; }

jail_pid() { cat "$BASE/line-$1/pid"; }

finish() {
	timeout 60 sh -c 'echo end >"$0/ask"' "$BASE/line-$1"
	wait "$(jail_pid "$1")"
	rm -r "$BASE/line-$1"
}

# kill_jail NAME
kill_jail() {
	kill -KILL "$(jail_pid "$1")"
	wait "$(jail_pid "$1")" || true
	rm -r "$BASE/line-$1"
}

teardown() {
	local line
	for line in "$BASE"/line-*; do
		[[ ! -e $line ]] || kill_jail "${line##*/line-}"
	done
}
