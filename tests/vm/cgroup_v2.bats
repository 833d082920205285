#!/usr/bin/env bats
# What only cgroup v2 has.

load ../helpers
load ../cgroup_helpers

setup() { make_bundle sleep 1000; }
teardown() { runtime delete --force "$ID"; }

# bats test_tags=quick
@test "controllers are enabled down the tree, and unified wins over the other fields" {
	configure "{cgroupsPath: \"/$ID/a/b\", resources: {pids: {limit: 5}, hugepageLimits: [{pageSize: \"2MB\", limit: 4194304}],
		blockIO: {weight: 1000, throttleReadBpsDevice: [{major: 254, minor: 0, rate: 1048576}]},
		unified: {\"pids.max\": \"9\", \"memory.high\": \"64M\", \"memory.oom.group\": \"1\"}}}"
	launch
	assert_control pids.max 9
	assert_control memory.high 67108864
	assert_control memory.oom.group 1
	assert_control hugetlb.2MB.max 4194304
	assert_control io.weight 'default 10000'
	assert_control io.max '254:0 rbps=1048576 wbps=max riops=max wiops=max'
}

# bats test_tags=quick
@test "a container can be given its cgroup, and exec follows init into a sub-cgroup" {
	edit_config '.process.user.uid = 1234 | .linux.namespaces += [{type: "cgroup"}] | .linux.resources.pids.limit = 50 |
		.mounts += [{destination: "/sys/fs/cgroup", type: "cgroup", source: "cgroup", options: ["rw"]}]'
	set_script 'cd /sys/fs/cgroup && mkdir inner && echo 0 >inner/cgroup.procs &&
		echo +memory >cgroup.subtree_control && exec sleep 1000'
	launch
	eventually test -e "/sys/fs/cgroup/$ID/inner/memory.max"
	prints 0::/inner runtime exec "$ID" cat /proc/self/cgroup
	refute runtime exec "$ID" sh -c 'echo max >/sys/fs/cgroup/pids.max'
	runtime delete --force "$ID"
	assert_no_cgroup
}

@test "unified cannot move a host process into the container" {
	configure "{resources: {unified: {\"cgroup.procs\": \"$$\"}}}"
	run runtime run "$ID"
	assert_refused cgroup.procs 'not the name of a limit'
}

@test "below a cgroup that holds processes, a container runs but a limit is refused" {
	mkdir "/sys/fs/cgroup/$ID"
	sleep 1000 3>&- &
	echo $! >"/sys/fs/cgroup/$ID/cgroup.procs"
	set_command true
	configure "{cgroupsPath: \"/$ID/below\"}"
	runtime run "$ID"
	configure '{resources: {pids: {limit: 5}}}'
	run runtime run "$ID"
	kill $!
	assert_refused pids.max
	assert_equal "$(<"/sys/fs/cgroup/$ID/cgroup.type")" domain
}

@test "the kernel accepts the filter for the longest list of device rules" {
	add_test_device
	set_script "$PROBE_DEVICE"
	configure "{resources: {devices: [range(2000) | {allow: true, type: \"c\", major: $TEST_MAJOR, minor: ., access: \"r\"}]}}"
	prints 'read=yes write=no' runtime run "$ID"
}

@test "an update with checkBeforeUpdate refuses a limit below what is in use" {
	launch
	run runtime update --resources - "$ID" <<<'{"memory": {"limit": 4096, "checkBeforeUpdate": true}}'
	assert_refused 'in use'
	has_status running
}
