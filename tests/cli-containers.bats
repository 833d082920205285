#!/usr/bin/env bats
# The commands that look at or steer a running container.

load helpers

setup() {
	make_bundle
	set_script 'trap "touch /got-usr1" USR1; trap "touch /got-rt" 37; touch /ready; while :; do sleep 1000 & wait; done'
	edit_config '.linux.cgroupsPath = $path | .process.env += ["KEPT=1", "CHANGED=old"] |
		.mounts += [{destination: "/sys/fs/cgroup", type: "cgroup", source: "cgroup", options: ["ro"]}]' --arg path "$ID"
	agent-runc-oci run --detach "$ID" </dev/null >log 2>&1 3>&- || fail "$(<log)"
	eventually test -e rootfs/ready
}

teardown() { agent-runc delete --force "$ID"; }

state() { agent-runc state "$ID" | jq -r ".$1"; }
stats() { agent-runc events --stats "$ID" | jq -r ".data.$1"; }

@test "list shows a container as a table, as JSON and by id" {
	run -0 agent-runc list
	assert_matches "^ID +PID +STATUS +BUNDLE +CREATED +OWNER"$'\n'"$ID +$(state pid) +running +$BUNDLE +20[^ ]+ +root$"
	assert_equal "$(agent-runc list --format json | jq '.[0] | del(.owner)')" "$(agent-runc state "$ID" | jq .)"
	prints "$ID" agent-runc list -q
	prints '[]' agent-runc --root "$(new_dir root)" list -f json
}

@test "kill takes a signal by name or number, and refuses an unknown one" {
	run -1 agent-runc kill "$ID" SIGNOPE
	assert_refused 'unknown signal "SIGNOPE"'
	agent-runc kill "$ID" usr1
	eventually test -e rootfs/got-usr1
	agent-runc kill "$ID" SIGRTMIN+3
	eventually test -e rootfs/got-rt
	agent-runc kill "$ID" 9
	eventually prints stopped state status
	run -1 agent-runc kill "$ID"
	assert_refused "container not running"
}

@test "pause and resume change the status" {
	agent-runc pause "$ID"
	prints paused state status
	run -255 agent-runc exec "$ID" true
	agent-runc resume "$ID"
	prints running state status
}

@test "ps shows the container's processes and no others" {
	agent-runc ps --format json "$ID" | jq -e "index($(state pid))"
	eventually prints $'COMMAND\nsh\nsleep' sh -c "agent-runc ps $ID -eo comm,pid | cut -d' ' -f1"
	run -0 agent-runc ps "$ID"
	assert_matches '^UID +PID +PPID'
	run -1 agent-runc ps "$ID" -eo comm
	assert_refused "no PID column"
}

@test "exec takes the first process's settings, changed by its flags" {
	# shellcheck disable=SC2016
	run -0 agent-runc exec --cwd /bin -e CHANGED=new -u 12:34 -g 56 -g 78 "$ID" \
		sh -c 'echo "$PWD $KEPT $(env | grep CHANGED) $(id -u) $(id -G)"'
	assert_output "/bin 1 CHANGED=new 12 34 56 78"

	prints $'CapEff:\t0000000000000423\nNoNewPrivs:\t0' agent-runc exec "$ID" grep -E 'CapEff|NoNew' /proc/self/status
	prints $'CapEff:\t0000000000002423\nNoNewPrivs:\t1' \
		agent-runc exec --cap CAP_NET_RAW --no-new-privs "$ID" grep -E 'CapEff|NoNew' /proc/self/status
}

@test "exec reads a process file" {
	echo '{"args": ["sh", "-c", "id -u; echo ${KEPT-unset}"], "cwd": "/", "env": ["PATH=/bin"], "user": {"uid": 7}}' >p.json
	prints $'7\nunset' agent-runc exec --process p.json "$ID"
}

@test "exec exits as its process did, or with 255 for a failure of its own" {
	run -42 agent-runc exec "$ID" -- sh -c 'exit 42'
	run -255 agent-runc exec "$ID" no-such-program
	assert_refused "executable file not found"
	run -255 agent-runc exec "$ID"
	assert_refused "needs a command"
	for user in root "" 1: -1 4294967295 4294967296; do
		run -255 agent-runc exec --user "$user" "$ID" true
		assert_refused "expected a numeric id"
	done
}

@test "a log file is never passed on as a preserved descriptor" {
	prints passed sh -c "echo passed >file; agent-runc --log x.log exec --preserve-fds 1 $ID sh -c 'cat <&3' 3<file"
	run -255 sh -c "agent-runc --log x.log exec --preserve-fds 1 $ID sh -c 'echo leaked >&3' 3<&-"
	refute grep -q leaked x.log
}

@test "update takes flags, a file or standard input, and leaves other limits alone" {
	agent-runc update "$ID" --memory 64M --pids-limit 50
	prints $((64 << 20)) stats memory.usage.limit
	echo '{"pids": {"limit": 60}}' >limits.json
	agent-runc update --resources=limits.json "$ID"
	prints 60 stats pids.limit
	agent-runc update --resources - "$ID" <<<'{"pids": {"limit": 70}}'
	prints 70 stats pids.limit
	prints $((64 << 20)) stats memory.usage.limit

	run -1 agent-runc update --resources - "$ID" <<<'{"pids": {"limit": "many"}}'
	assert_refused "pids.limit must be a number"
	run -1 agent-runc update --memory lots "$ID"
	assert_refused "--memory lots"
	run -1 agent-runc update --mem-bw-schema 'MB:0=20' "$ID"
	assert_refused "no Intel RDT group"
}

@test "events reports statistics and a shortage of memory, and ends with the container" {
	run -1 agent-runc events --interval 0 "$ID"
	assert_refused "--interval 0"

	agent-runc update --memory 16M --memory-swap 16M "$ID"
	agent-runc events --interval 0m0.05s "$ID" >events.log 3>&- &
	eventually grep -q "^{\"type\":\"stats\",\"id\":\"$ID\",\"data\":" events.log
	refute grep -q '"type":"oom"' events.log
	run -137 agent-runc exec "$ID" dd if=/dev/zero of=/dev/null bs=64M count=1
	eventually grep -qx "{\"type\":\"oom\",\"id\":\"$ID\"}" events.log

	agent-runc kill "$ID" KILL
	wait $!
}
