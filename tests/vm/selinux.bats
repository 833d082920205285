#!/usr/bin/env bats
# Under selinux.conf, enforcing. The labels have two categories, since a comma is special in mount options.

load ../helpers
load ../cgroup_helpers

PROCESS_LABEL=system_u:system_r:container_t:s0:c0,c2
FILE_LABEL=system_u:object_r:container_file_t:s0:c0,c2

setup_file() {
	mount -t selinuxfs selinuxfs /sys/fs/selinux
	mkdir -p /etc/selinux
	echo SELINUX=enforcing >/etc/selinux/config
	checkpolicy -M -U allow -o /etc/selinux/policy "$BATS_TEST_DIRNAME/selinux.conf"
	dd if=/etc/selinux/policy of=/sys/fs/selinux/load bs=1M
	echo 1 >/sys/fs/selinux/enforce
}

setup() { make_bundle; }
teardown() { runtime delete --force "$ID"; }

@test "the process label is enforced on the container and on an exec" {
	echo text >rootfs/secret
	chcon system_u:object_r:secret_t:s0 rootfs/secret
	set_command cat /secret
	prints text runtime run "$ID"

	edit_config ".process.selinuxLabel = \"$PROCESS_LABEL\""
	run runtime run "$ID"
	assert_refused 'Permission denied'

	set_command sleep 1000
	launch
	prints "$PROCESS_LABEL" tr -d '\0' <"/proc/$PID/attr/current"
	run runtime exec "$ID" cat /secret
	assert_refused 'Permission denied'
}

@test "the mount label is on the container's own file systems" {
	edit_config ".process.args = [\"sleep\", \"1000\"] | .process.selinuxLabel = \"$PROCESS_LABEL\" |
		.linux.mountLabel = \"$FILE_LABEL\""
	launch
	for path in dev dev/shm dev/pts dev/mqueue; do
		prints "$path $FILE_LABEL" stat -c "$path %C" "/proc/$PID/root/$path"
	done
}

@test "a label that the policy does not know stops the start" {
	edit_config '.process.selinuxLabel = "system_u:system_r:absent_t:s0"'
	run runtime run "$ID"
	assert_refused absent_t
}
