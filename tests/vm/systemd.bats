#!/usr/bin/env bats
# The systemd driver. Tests tagged v1 also run on a hybrid host.

load ../helpers
load ../cgroup_helpers

setup() {
	make_bundle sleep 1000
	RUNTIME+=(--systemd-cgroup)
	UNIT=app-$ID.scope
}

teardown() { runtime delete --force "$ID"; }

property() { systemctl show --value --property "$1" "$UNIT"; }

# Runs the runtime as a service of tester's own manager, as from a desktop session.
in_user_session() {
	systemctl start user@1500.service
	make_rootless
	RUNTIME=("${AS_TESTER[@]}" systemd-run --user --scope --quiet "${RUNTIME[@]}")
}

# bats test_tags=v1
@test "a scope's limits and device rules survive an update and a reload" {
	add_test_device
	configure "{cgroupsPath: \"tests-inner.slice:app:$ID\", resources: {memory: {limit: 67108864}, pids: {limit: 40},
		cpu: {shares: 262144, quota: 25000, period: 50000, cpus: \"1\"},
		devices: [{allow: true, type: \"c\", major: $TEST_MAJOR, minor: 1, access: \"r\"}]}}"
	launch
	assert_equal "$(grep -vc ":/tests.slice/tests-inner.slice/$UNIT$" "/proc/$PID/cgroup")" 0
	prints yes property Delegate
	runtime update --pids-limit 30 "$ID"
	systemctl daemon-reload

	prints 30 property TasksMax
	assert_control pids.max 30
	assert_control "$(on_version memory.limit_in_bytes memory.max)" 67108864
	assert_control "$(on_version cpu.shares cpu.weight)" "$(on_version 262144 10000)"
	assert_control "$(on_version cpu.cfs_quota_us cpu.max)" "$(on_version 25000 '25000 50000')"
	assert_control cpuset.cpus 1
	prints 'read=yes write=no' runtime exec "$ID" sh -c "$PROBE_DEVICE"

	runtime pause "$ID"
	runtime delete --force "$ID"
	prints not-found property LoadState
	assert_no_cgroup
}

@test "unified and I/O limits become properties too" {
	configure "{cgroupsPath: \":app:$ID\", resources: {unified: {\"memory.high\": \"64M\", \"memory.oom.group\": \"1\"},
		blockIO: {throttleWriteIOPSDevice: [{major: 254, minor: 0, rate: 500}]}}}"
	launch
	systemctl daemon-reload
	prints 67108864 property MemoryHigh
	prints '/dev/block/254:0 500' property IOWriteIOPSMax
	assert_control memory.high 67108864
	assert_control io.max '254:0 rbps=max wbps=max riops=max wiops=500'
}

# bats test_tags=v1
@test "a failed unit is reset on delete" {
	edit_config ".annotations[\"org.systemd.property.RuntimeMaxSec\"] = \"2\" |
		.annotations[\"org.systemd.property.KillSignal\"] = \"9\" | .linux.cgroupsPath = \":app:$ID\""
	launch
	eventually prints failed property ActiveState
	runtime delete "$ID"
	prints not-found property LoadState
	assert_no_cgroup
}

@test "deleting a stopped container spares a newer one with the same unit" {
	configure "{cgroupsPath: \":app:$ID\"}"
	launch "$ID-old"
	run runtime run "$ID"
	assert_refused 'not empty'
	runtime kill "$ID-old" KILL
	eventually prints not-found property LoadState
	launch
	runtime delete "$ID-old"
	has_status running
}

@test "a path that is no unit's, and a property that reaches beyond the unit, are refused" {
	configure '{cgroupsPath: "/plain/path"}'
	run runtime run "$ID"
	assert_refused SLICE:PREFIX:NAME
	edit_config '.linux.cgroupsPath = "" | .annotations["org.systemd.property.DevicePolicy"] = "\"auto\""'
	run runtime run "$ID"
	assert_refused org.systemd.property.DevicePolicy
}

@test "a user's own manager gives a rootless container its limits" {
	configure '{resources: {memory: {limit: 16777216, swap: 16777216}, pids: {limit: 40}}}'
	in_user_session
	launch
	assert_equal "$(cgroup_of "$PID" pids)" \
		"/sys/fs/cgroup/user.slice/user-1500.slice/user@1500.service/user.slice/agent-runc-$ID.scope"
	assert_control pids.max 40
	run runtime exec "$ID" dd if=/dev/zero of=/dev/null bs=40M count=1
	assert_status 137
	runtime delete --force "$ID"
	assert_no_cgroup
}

@test "outside the user's manager, as over ssh, a limit brings the container under it" {
	systemctl start user@1500.service
	set_script 'cat /proc/self/cgroup'
	make_rootless
	prints "$(</proc/self/cgroup)" as_tester agent-runc-oci run "$ID"
	configure '{resources: {pids: {limit: 40}}}'
	run as_tester agent-runc-oci run "$ID"
	assert_contains "/user@1500.service/user.slice/agent-runc-$ID.scope"
}

@test "a user with a delegated cgroup needs no driver, and gets only the delegated controllers" {
	RUNTIME=(agent-runc-oci)
	configure '{resources: {pids: {limit: 40}}}'
	in_user_session
	launch
	assert_control pids.max 40
	run runtime update --resources - "$ID" <<<'{"hugepageLimits": [{"pageSize": "2MB", "limit": 0}]}'
	assert_refused 'delegate the hugetlb controller'
	runtime delete --force "$ID"
	assert_no_cgroup
}
