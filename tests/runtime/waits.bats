#!/usr/bin/env bats
# No command waits for ever. Each test lasts as long as the limit that it reaches.

load runtime

teardown() {
	[[ -z ${PARENT-} ]] || echo THAWED >"$PARENT/freezer.state"
	oci delete --force "$ID"
	[[ -z ${PARENT-} ]] || rmdir "$PARENT"
}

# Version 1's freezer holds off even SIGKILL, and a cgroup cannot thaw itself while its parent is frozen.
use_parent_freezer() {
	[[ -d /sys/fs/cgroup/freezer ]] || skip "needs cgroup v1"
	PARENT=/sys/fs/cgroup/freezer/parent-of-$ID
	mkdir "$PARENT"
	edit_config ".linux.cgroupsPath = \"/parent-of-$ID/$ID\""
}

freeze_parent() {
	echo FROZEN >"$PARENT/freezer.state"
	eventually grep -qx FROZEN "$PARENT/freezer.state"
}

need_slow() { [[ ${SLOW-} ]] || skip "takes $1: set SLOW=1"; }

@test "delete --force gives up on a process that a parent's freezer holds, and works after the thaw" {
	use_parent_freezer
	start_sleeper
	freeze_parent
	run timeout 40 agent-runc-oci delete --force "$ID"
	assert_refused "after SIGKILL" frozen

	echo THAWED >"$PARENT/freezer.state"
	oci delete --force "$ID"
	assert_no_trace
}

@test "a command gives up on a lock that another holds" {
	need_slow "30 s"
	start_sleeper
	run flock "/run/agent-runc/$ID" timeout 60 agent-runc-oci delete --force "$ID"
	assert_refused "timed out" lock
	assert_equal "$(state_of status)" running
}

@test "a start gives up on a process that stops answering" {
	need_slow "100 s"
	detached create
	kill -STOP "$(state_of pid)"
	run timeout 115 agent-runc-oci start "$ID"
	assert_refused "timed out waiting for the container's process"
	assert_no_trace
}
