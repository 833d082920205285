#!/usr/bin/env bats
# shellcheck disable=SC2016

load agents

# sshd goes by the home in /etc/passwd.
start_sandbox() {
	USER_HOME=/home/tester
	NAME=box$BATS_TEST_NUMBER
	jail --name "$NAME" "$@" sh -c 'touch up; until [ -e stop ]; do sleep .1; done' </dev/null &>/dev/null 3>&- &
	SANDBOX=$!
	eventually test -e up
	as_user agent-runc sandbox ssh-config "$NAME" >"$USER_HOME/ssh-config"
	HOST=$NAME.agent-runc
}

stop_sandbox() {
	touch "$PROJECT/stop"
	wait "$SANDBOX"
}

teardown() { touch "$PROJECT/stop"; }

client() { as_user timeout 100 "$1" -F "$USER_HOME/ssh-config" "${@:2}"; }

@test "ssh runs a command under the sandbox's policy, with its variables and no open port" {
	put /home/tester/private text
	start_sandbox --allow mine.test --env 'ODD=a "b" \c #d'
	prints 'a "b" \c #d' client ssh "$HOST" 'printenv ODD'
	prints outside client ssh "$HOST" curl -s mine.test
	run -6 client ssh "$HOST" curl -s other.test
	run -1 client ssh "$HOST" cat /home/tester/private
	run -0 client ssh "$HOST" 'grep -E "^(NoNewPrivs|Seccomp):" /proc/self/status; ss -Hltn sport = 22'
	assert_output $'NoNewPrivs:\t1\nSeccomp:\t2'
	prints "" ss -Hltn
}

@test "ssh gets a terminal" {
	start_sandbox
	run -0 client ssh -tt "$HOST" tty </dev/null
	assert_contains /dev/pts/
}

@test "the sandbox does not get ssh's own standard error, yet its complaints are shown" {
	local bin
	bin=$PROJECT/bin
	put "$bin/sshd" $'#!/bin/sh\necho "errors go to $(readlink /proc/$$/fd/2)" >&2'
	chmod +x "$bin/sshd"
	start_sandbox --env "PATH=$bin:/usr/bin:/bin"
	client ssh "$HOST" true 2>"$BATS_TEST_TMPDIR/errors" || true
	run -0 cat "$BATS_TEST_TMPDIR/errors"
	assert_contains "in the sandbox: errors go to pipe:"
}

@test "sftp copies into the project and back, and not past the walls" {
	start_sandbox
	put "$USER_HOME/sent" text
	client sftp -b - "$HOST" <<<"put $USER_HOME/sent $PROJECT/copy"$'\n'"get $PROJECT/copy $USER_HOME/back"
	prints $'text\ntext' cat copy "$USER_HOME/back"
	run -1 client sftp -b - "$HOST" <<<"get $USER_HOME/sent $USER_HOME/leaked"
}

@test "forwarded ports work both ways, and reach no more than the sandbox may" {
	start_sandbox --allow mine.test
	client ssh -L 7001:127.0.0.1:8000 "$HOST" 'socat TCP-LISTEN:8000,bind=127.0.0.1 SYSTEM:"echo inside"' 3>&- &
	eventually prints inside socat -u TCP:127.0.0.1:7001 -
	wait $!
	prints outside client ssh -R "7002:$OUTSIDE4:80" "$HOST" curl -s 127.0.0.1:7002

	run -0 client ssh -W mine.test:80 "$HOST" <<<$'GET / HTTP/1.0\r\n\r'
	assert_contains outside
	run -255 client ssh -W other.test:80 "$HOST" <<<$'GET / HTTP/1.0\r\n\r'
}

@test "a sandbox that is not running, or does not exist, is named" {
	start_sandbox
	stop_sandbox
	run -255 client ssh "$HOST" true
	assert_contains "agent-jail --name $NAME"
	run as_user agent-runc sandbox ssh-config nothing
	assert_refused nothing
}
