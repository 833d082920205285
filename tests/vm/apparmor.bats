#!/usr/bin/env bats

load ../helpers
load ../cgroup_helpers

setup_file() {
	apparmor_parser --replace --skip-cache <<-END
		profile test-box flags=(attach_disconnected) {
			file, signal, unix, capability,
			deny /secret r,
		}
	END
}

setup() { make_bundle; }
teardown() { runtime delete --force "$ID"; }

@test "a profile is enforced on the container and on an exec, under no_new_privs too" {
	echo text >rootfs/secret
	set_command cat /secret
	prints text runtime run "$ID"

	edit_config '.process.apparmorProfile = "test-box"'
	run runtime run "$ID"
	assert_refused 'Permission denied'

	edit_config '.process.args = ["sleep", "1000"] | .process.noNewPrivileges = true'
	launch
	prints 'test-box (enforce)' cat "/proc/$PID/attr/current"
	run runtime exec "$ID" cat /secret
	assert_refused 'Permission denied'
}

@test "a profile that is not loaded stops the start" {
	edit_config '.process.apparmorProfile = "absent"'
	run runtime run "$ID"
	assert_refused absent
}
