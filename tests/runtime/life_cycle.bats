#!/usr/bin/env bats
# shellcheck disable=SC2016

load runtime

@test "run passes the streams and the exit code through, and leaves nothing" {
	set_script 'cat; echo to-stderr >&2; exit 7'
	run --separate-stderr oci run "$ID" <<<"to-stdin"
	assert_status 7
	assert_output to-stdin
	assert_equal "$stderr" to-stderr
	assert_no_trace
}

@test "a container is created, then running, then stopped, then gone" {
	set_script 'echo started; exec sleep 300'
	detached create --pid-file pid
	assert_equal "$(state_of status) $(state_of pid) $(state_of bundle)" "created $(cat pid) $BUNDLE"
	assert_equal "$(cat log)" ""

	oci start "$ID"
	assert_equal "$(state_of status)" running
	eventually prints started cat log

	oci kill "$ID" KILL
	eventually prints stopped state_of status
	assert_equal "$(state_of pid)" 0
	oci delete "$ID"
	assert_no_trace
}

@test "each command refuses a container in the wrong state, in the words that engines look for" {
	start_sleeper
	run oci start "$ID"
	assert_refused "already running"
	run oci delete "$ID"
	assert_refused "which is running"
	run oci create "$ID"
	assert_refused "already exists"
	assert_equal "$(state_of status)" running

	oci kill "$ID" KILL
	eventually prints stopped state_of status
	run oci kill "$ID"
	assert_refused "container not running"
	run oci exec "$ID" true
	assert_refused "stopped container"

	oci delete "$ID"
	run oci kill "$ID"
	assert_refused "does not exist"
	oci delete --force "$ID"
}

@test "a created container ends on TERM, and can be deleted without force" {
	detached create
	oci kill "$ID" TERM
	eventually prints stopped state_of status
	oci delete "$ID"

	detached create
	oci delete "$ID"
	assert_no_trace
}

@test "a command that cannot be run fails the create, in the words that engines look for" {
	set_command no-such-program
	run oci create "$ID"
	assert_refused "executable file not found in"
	set_command /no/such/program
	run oci create "$ID"
	assert_refused "no such file or directory"
	set_command /etc/passwd
	run oci create "$ID"
	assert_refused "permission denied"
	assert_no_trace
}

@test "a container with no process can be created, and fails when it is started" {
	edit_config 'del(.process)'
	run oci run "$ID"
	assert_refused "process: is not set"
	detached create
	assert_equal "$(state_of status)" created
}

@test "editing config.json after create changes nothing" {
	edit_config '.process.env += ["WHEN=before"]'
	set_script 'echo $WHEN; exec sleep 300'
	detached create
	edit_config '.process.env += ["WHEN=after"]'
	oci start "$ID"
	eventually prints before cat log
	prints before oci exec "$ID" sh -c 'echo $WHEN'
}

@test "a foreground run passes signals on" {
	set_script 'trap "exit 42" USR1; echo ready; while sleep .05; do :; done'
	agent-runc-oci run "$ID" >log 3>&- &
	eventually prints ready cat log
	kill -USR1 $!
	wait $! || status=$?
	assert_status 42
}

@test "run --keep leaves a stopped container" {
	oci run --keep "$ID"
	assert_equal "$(state_of status)" stopped
}

@test "with no pid namespace, delete and KILL still end every process" {
	edit_config '.linux.namespaces -= [{type: "pid"}]'
	set_script 'sleep 3001 & sleep 3001 &'
	detached run --detach
	eventually prints stopped state_of status
	eventually prints 2 pgrep -fc '^sleep 3001'
	oci delete "$ID"
	eventually refute pgrep -f '^sleep 3001'

	detached run --detach
	eventually prints stopped state_of status
	oci kill "$ID" KILL
	eventually refute pgrep -f '^sleep 3001'
}

@test "a process that has come to have a container's pid is not taken for it" {
	oci run --keep "$ID"
	sleep 300 3>&- &
	jq ".pid = $! | .startTime -= 1" "/run/agent-runc/$ID/state.json" >state
	cp state "/run/agent-runc/$ID/state.json"

	assert_equal "$(state_of status)" stopped
	oci delete --force "$ID"
	kill -0 $!
	kill $!
}

@test "an id cannot lead out of the state directory" {
	local id
	for id in .. ../x a/b ""; do
		run oci create "$id"
		assert_refused "invalid container id"
	done
}

@test "an ordinary user runs a container and executes in it" {
	make_rootless
	set_command sleep 300
	as_tester agent-runc-oci run --detach "$ID" </dev/null &>/dev/null 3>&- 4>&-
	prints "0 box" as_tester agent-runc-oci exec "$ID" sh -c 'echo $(id -u) $(hostname) </dev/null'
	as_tester agent-runc-oci delete --force "$ID"
	assert_equal "$(ls /run/user/1500/agent-runc)" @seccomp
}

@test "NOTIFY_SOCKET hears READY=1 and the container's pid, and nothing else that it sends" {
	background systemd socat -u "UNIX-RECV:$BUNDLE/notify" "CREATE:$BUNDLE/heard"
	eventually test -S notify
	start_ready='printf "MAINPID=1\nREADY=1" | socat -u - "UNIX-SENDTO:/proc/$0/root/run/notify/notify.sock"'
	set_script 'echo $NOTIFY_SOCKET; exec sleep 300'
	NOTIFY_SOCKET=$BUNDLE/notify agent-runc-oci explain --format json |
		jq -e '.config.mounts[-1].destination == "/run/notify"'
	NOTIFY_SOCKET=$BUNDLE/notify detached create
	NOTIFY_SOCKET=$BUNDLE/notify agent-runc-oci start "$ID" 3>&- &

	eventually prints /run/notify/notify.sock cat log
	kill -0 $!
	sh -c "$start_ready" "$(state_of pid)"
	wait $!
	eventually prints "MAINPID=$(state_of pid)"$'\nREADY=1' cat heard
}

@test "LISTEN_FDS hands the sockets on, but only if they were meant for us" {
	set_script 'echo $LISTEN_PID $LISTEN_FDS; cat <&3'
	echo passed >file
	prints $'1 1\npassed' sh -c 'LISTEN_PID=$$ LISTEN_FDS=1 exec agent-runc-oci run "$0" 3<file' "$ID"
	run sh -c 'LISTEN_PID=1 LISTEN_FDS=1 exec agent-runc-oci run "$0" 3<file' "$ID"
	assert_failure
	refute_contains passed
}
