#!/usr/bin/env bats
# Podman as most hosts have it: on cgroup v2, with systemd and AppArmor.

load ../helpers
load ../cgroup_helpers

setup_file() {
	IMAGE=$(new_dir root)/box.tar
	export IMAGE
	tar -C "$ROOTFS" -cf "$IMAGE" .
	podman import --quiet "$IMAGE" box
}

@test "rootful Podman runs, limits, pauses and removes a container with the agent defaults" {
	podman run --detach --name box --runtime agent-runc --network none --memory 64m box /bin/sleep 1000
	PID=$(podman inspect --format '{{.State.Pid}}' box)
	[[ $(cgroup_of "$PID" memory) == /sys/fs/cgroup/machine.slice/libpod-*.scope ]]
	assert_control memory.max 67108864

	run podman exec box /bin/sh -c 'cat /proc/self/cgroup /proc/self/attr/current; grep CapEff /proc/self/status; : >/file'
	assert_line 0::/
	assert_matches 'containers-default-[0-9.]+ \(enforce\)'
	assert_contains 0000000000000000
	assert_contains 'Read-only file system'

	podman update --memory 96m box
	assert_control memory.max 100663296
	podman pause box
	assert_control cgroup.freeze 1
	podman rm --force --time 0 box
	assert_no_cgroup libpod-
}

@test "rootless Podman limits a container through the user's manager" {
	systemctl start user@1500.service
	cd /
	as_tester podman import --quiet "$IMAGE" box
	run as_tester podman run --rm --runtime agent-runc --network none --memory 64m --pids-limit 33 box \
		/bin/cat /sys/fs/cgroup/{memory,pids}.max
	assert_success
	assert_line 67108864
	assert_line 33
}
