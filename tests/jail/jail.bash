# shellcheck shell=bash disable=SC2034,SC2154
# Each test has a home, $H, and stands in a project in it, $PROJECT. Both belong to tester.

# shellcheck source=tests/helpers.bash
source /opt/lab/source/tests/helpers.bash

STATE_ROOT=/run/user/1500/agent-runc

setup() { enter_new_project; }

enter_new_project() {
	H=$(mktemp -d /home/user.XXXXXX)
	PROJECT=$H/src/project
	chmod 755 "$H"
	chown tester: "$H"
	USER_ENV=("${AS_TESTER[@]}" "HOME=$H")
	user mkdir -p "$PROJECT"
	cd "$PROJECT" || return
}

# user [NAME=VALUE]... CMD...: run CMD on the host, as tester.
user() { "${USER_ENV[@]}" "$@"; }
jail() { user agent-runc jail "$@"; }

# in_jail SCRIPT [OPTION...]
in_jail() { jail "${@:2}" bash -euc "$1"; }

# put PATH [TEXT]: write a file as tester, with its directories.
put() {
	user mkdir -p "$(dirname "$1")"
	user tee "$1" <<<"${2-secret}" >/dev/null
}

# put_program PATH SCRIPT
put_program() {
	put "$1" "#!/bin/sh"$'\n'"$2"
	chmod +x "$1"
}

link() {
	user mkdir -p "$(dirname "$2")"
	user ln -s "$1" "$2"
}

# assert_absent PATH...: each is on the host, and not in a jail with the options in $OPTIONS.
assert_absent() {
	local path
	for path; do user test -e "$path" || fail "the host lacks $path" || return; done
	# shellcheck disable=SC2016
	run jail "${OPTIONS[@]}" sh -c 'for path; do test ! -e "$path" || echo "$path"; done' sh "$@"
	assert_success
	assert_output ''
}

# fingerprint DIR: its names, modes and contents, but for our own records.
fingerprint() {
	(cd "$1" && find . -path ./.local -prune -o -printf '%p %m %l\n' -type f -exec cat {} \; | sha256sum)
}

# start CMD...: in the background, as $STARTED.
start() {
	"$@" </dev/null &>"$BATS_TEST_TMPDIR/started.log" 3>&- &
	STARTED=$!
}

# It must be gone before the next test counts jails.
stop_started() {
	kill "$STARTED"
	wait "$STARTED" || true
}

jails_left() { find "$STATE_ROOT" -mindepth 1 -maxdepth 1 -name 'jail-*' | wc -l; }

landlock_version() { python3 -c 'import ctypes; print(ctypes.CDLL(None).syscall(444, None, 0, 1))'; }
