#!/usr/bin/env bats
# shellcheck disable=SC2016
# Whatever fails or is killed, the workload never runs with a wall missing, and nothing is left behind.

load runtime
load trials

# A project of another user's, and a network namespace that an engine has wired to the mock internet.
use_every_wall() {
	PROJECT=$(new_dir tester)
	echo breach >"$PROJECT/.env"
	ip netns add "$ID"
	ip link add eth0 netns "$ID" type veth peer name "w${ID: -6}" netns outside
	ip -netns "$ID" -batch - <<<$'addr add 192.0.2.2/30 dev eth0\nlink set eth0 up\nlink set lo up\nroute add default via 192.0.2.1'
	ip -netns outside -batch - <<<"addr add 192.0.2.1/30 dev w${ID: -6}"$'\n'"link set w${ID: -6} up"
	edit_config '(.linux.namespaces[] | select(.type == "network")).path = "/run/netns/\($id)" | .process.cwd = "/workspace" |
		.mounts += [{source: $project, destination: "/workspace", options: ["rbind"]},
			{destination: "/sys/fs/cgroup", type: "cgroup", options: ["ro"]}]' --arg id "$ID" --arg project "$PROJECT"
}

teardown() {
	oci delete --force "$ID"
	[[ ! -e /run/netns/$ID ]] || ip netns delete "$ID"
	ip -netns outside link delete "w${ID: -6}" 2>/dev/null || true
}

clear_container() {
	agent-runc delete --force "$ID"
	assert_no_trace
	eventually refute pgrep -x 'sleep|agent-.*' --parent 1
	nsenter --net="/run/netns/$ID" nft flush ruleset
}

# The mounts are sorted, since the view's server makes its mount while the container's process makes the others.
PROCESS_WALLS='echo started; grep -E "^(Uid|Cap|NoNewPrivs|Seccomp)" /proc/self/status; cat /proc/self/cgroup .env; ls /proc/$$/fd
	cut -d" " -f5,6 /proc/self/mountinfo | grep -Ev "^/(tmp|var/tmp|run|root)" | sort
	cat /sys/fs/cgroup/pids/pids.max /sys/fs/cgroup/devices/devices.list
	readlink /proc/self/ns/net; cat /proc/1/comm; nc -w 2 '$OUTSIDE4' 80 -e echo breach'

@test "each system call of a start is failed in turn" {
	use_every_wall
	set_script "$PROCESS_WALLS"
	run -0 oci run "$ID"
	assert_line breach
	fail_each_call clear_container agent-runc run "$ID"
}

@test "every capability is dropped, whichever of libcap's questions about their number fails" {
	set_command grep CapBnd /proc/self/status
	for number in {1..14}; do
		run strace -o /dev/null -einject="prctl:error=EIO:when=$number" agent-runc run "$ID"
		assert_output $'CapBnd:\t0000000000000000'
	done
}

has_one_process() { eventually prints 1 eval "agent-runc ps --format json $ID | jq length"; }

@test "each system call of an exec is failed in turn" {
	use_every_wall
	set_command sleep 300
	agent-runc run --detach "$ID" </dev/null &>log 3>&- 4>&-
	fail_each_call has_one_process agent-runc exec "$ID" sh -c "$PROCESS_WALLS"
}

@test "create, exec and delete are killed at random moments" {
	use_every_wall
	set_command sleep 300
	trial kill "$([[ ${SLOW-} ]] && echo 1000 || echo 60)" clear_container "$ID"
}

@test "of racing creates and of racing starts, exactly one wins" {
	set_script 'echo started; exec sleep 300'
	local command
	for command in create start; do
		for _ in {1..8}; do
			{ agent-runc "$command" "$ID" >>log 2>/dev/null && echo won >>"$command"; } </dev/null 3>&- 4>&- &
			racers+=($!)
		done
		wait "${racers[@]}" || true
		racers=()
		prints won cat "$command"
	done
	eventually prints started cat log
}

@test "commands racing with deletes on one id leave nothing" {
	set_command sleep 300
	local command racers=()
	for command in "run --detach $ID" "create $ID" "start $ID" "exec $ID true" "kill $ID KILL" "delete --force $ID"; do
		# shellcheck disable=SC2086
		for _ in {1..40}; do agent-runc $command || (($? == 1 || $? == 137 || $? == 255)) || echo "$command" >>crashed; done &>/dev/null </dev/null 3>&- 4>&- &
		racers+=($!)
	done
	wait "${racers[@]}"
	oci delete --force "$ID"
	refute test -e crashed
	assert_no_trace
}

@test "a full disk under the state directory stops the start in one line, at whatever point it fills" {
	local root pages refused=0
	root=$(new_dir)
	mount -t tmpfs -o mode=700 tmpfs "$root"
	set_script 'echo started'
	for pages in {1..12}; do
		rm -rf "${root:?}"/*
		mount -o "remount,size=$((pages * 4))k" "$root"
		run agent-runc --root "$root" run "$ID"
		((status == 0)) || { assert_refused "no space left" && refused=$((refused + 1)); }
		refute test -e "$root/$ID"
	done
	assert_output started
	((refused > 1))
	assert_no_trace
}

@test "a container with a truncated state is named as damaged, and delete --force still ends it" {
	start_sleeper
	local pid
	pid=$(state_of pid)
	truncate --size 20 "/run/agent-runc/$ID/state.json"
	run oci state "$ID"
	assert_refused damaged

	oci delete --force "$ID"
	eventually refute grep -q '^State:.[^Z]' "/proc/$pid/status"
	assert_no_trace
}
