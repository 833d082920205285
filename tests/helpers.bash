# shellcheck shell=bash disable=SC2034,SC2154
# What every bats file loads. tests/run gives each file a lab of its own (see lab/lab), where the installed
# programs are on PATH. Each of probes/NAME.c is /bin/NAME in the bundle and images, and $ROOTFS/bin/NAME outside.

bats_require_minimum_version 1.8.0
[[ -e /run/outside.log ]] || { echo "These tests change the host: run them with tests/run." >&2 && exit 1; }

# shellcheck source=tests/lab/paths.bash
source /opt/lab/source/tests/lab/paths.bash
ROOTFS=/opt/lab/rootfs
OUTSIDE4=198.51.100.2
OUTSIDE6=2001:db8:1::2
OUTSIDE_LOG=/run/outside.log

# Assertions. Those without a subject look at the last `run`.

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

fail_run() { fail "$1" "status: $status" "output: $output" ${stderr:+"stderr: $stderr"}; }

assert_equal() { [[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"; }
assert_status() { ((status == $1)) || fail_run "expected status $1"; }
assert_success() { assert_status 0; }
assert_failure() { ((status != 0)) || fail_run "expected a failure"; }
assert_output() { [[ $output == "$1" ]] || fail_run "expected the output: $1"; }
assert_contains() { [[ $output == *"$1"* ]] || fail_run "expected the output to contain: $1"; }
refute_contains() { [[ $output != *"$1"* ]] || fail_run "expected the output not to contain: $1"; }
assert_matches() { [[ $output =~ $1 ]] || fail_run "expected the output to match: $1"; }
assert_line() { grep -qxF -- "$1" <<<"$output" || fail_run "expected the line: $1"; }

# assert_refused TEXT...: a failure, told in one line that holds each TEXT.
assert_refused() {
	assert_failure
	((${#lines[@]} == 1)) || fail_run "expected one line"
	local text
	for text; do assert_contains "$text"; done
}

# refute CMD...: `! CMD` cannot fail a bats test, and this can.
refute() {
	if "$@"; then fail "expected to fail: $*"; fi
}

# eventually CMD...: wait until CMD succeeds, for $PATIENCE seconds at most.
eventually() {
	local deadline=$((SECONDS + ${PATIENCE:-20}))
	until "$@" &>/dev/null; do
		((SECONDS < deadline)) || { "$@" || fail "gave up waiting for: $*"; return; }
		sleep .05
	done
}

# prints TEXT CMD...: CMD succeeds and prints exactly TEXT.
prints() {
	local printed
	printed=$("${@:2}") || { fail "status $? from: ${*:2}" "output: $printed"; return; }
	assert_equal "$printed" "$1"
}

# toml JQ-ARGUMENT...: jq, on what another parser than ours makes of standard input.
toml() { python3 -c 'import json, sys, tomllib; json.dump(tomllib.load(sys.stdin.buffer), sys.stdout)' | jq "$@"; }

# Running things.

AS_TESTER=(setpriv --reuid=1500 --regid=1500 --init-groups env -u BATS_TEST_TMPDIR
	HOME=/home/tester USER=tester XDG_RUNTIME_DIR=/run/user/1500)
as_tester() { "${AS_TESTER[@]}" "$@"; }

# on_terminal [expect:TEXT | send:TEXT | resize:ROWSxCOLS | hangup]... -- CMD...: see lab/terminal.py.
on_terminal() { /opt/lab/bin/terminal.py "$@"; }

# background NAME CMD...: start a server that lasts as long as the lab, and logs to /var/log/NAME.log.
background() { setsid --fork "${@:2}" </dev/null &>"/var/log/$1.log" 3>&- 4>&-; }

# outside CMD...: run CMD on the mock internet. For a server: background NAME "${OUTSIDE[@]}" CMD...
OUTSIDE=(nsenter --net=/run/netns/outside)
outside() { "${OUTSIDE[@]}" "$@"; }

# need_tool NAME: skip unless lab/tools could fetch NAME. Its programs are in $LAB_CACHE/NAME/bin.
# bats 1.8 cannot skip from setup_file, so there lab/run-bats is left a note.
need_tool() {
	local reason="needs $1 from conda-forge, and micromamba to fetch it"
	[[ ! -e $LAB_CACHE/$1/.packages ]] || return 0
	[[ ${BATS_TEST_NUMBER-} ]] || echo "$reason" >/run/file-skipped
	skip "$reason"
}

# new_dir [OWNER]: print a new directory that every user can reach, unlike $BATS_TEST_TMPDIR.
new_dir() {
	local dir
	dir=$(mktemp -d /var/tmp/test.XXXXXX)
	chmod 755 "$dir"
	chown "${1:-root}:" "$dir"
	echo "$dir"
}

# Bundles.

# make_bundle [CMD...]: enter a new busybox bundle, $BUNDLE, and choose a container name, $ID.
make_bundle() {
	BUNDLE=$(new_dir root)
	ID=test-${BUNDLE##*.}
	cp -a "$ROOTFS" "$BUNDLE/rootfs"
	install -m 644 "$SOURCE/tests/lab/config.json" "$BUNDLE"
	cd "$BUNDLE" || return
	(($# == 0)) || set_command "$@"
}

# edit_config FILTER [JQ-OPTION...]
edit_config() {
	local edited
	edited=$(jq "$1" "$BUNDLE/config.json" "${@:2}") && echo "$edited" >"$BUNDLE/config.json"
}

# jq would take a "-c" among --args for its own.
set_command() {
	edit_config '.process.args = ($ARGS.positional | map(.[1:]))' --args "${@/#/=}"
}

set_script() { set_command sh -c "$1"; }

# Gives the bundle to tester, with a user namespace in which tester is root.
make_rootless() {
	edit_config '.linux.namespaces += [{type: "user"}] |
		.linux.uidMappings = [{containerID: 0, hostID: 1500, size: 1}] | .linux.gidMappings = .linux.uidMappings'
	chown -hR tester: "$BUNDLE"
}
