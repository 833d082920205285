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

# load_our_profile [SED-SCRIPT]: the profile that we install, less what only AppArmor 4 can parse. There, a profile
# that confines nothing has the flag "unconfined"; here it allows everything. The name and the attachment are ours.
load_our_profile() {
	sed '/^abi /d; s/flags=(unconfined)/flags=(attach_disconnected)/
		s/^  userns,/  file, signal, ptrace, unix, network, capability, mount, umount, pivot_root, change_profile,/
		'"${1-}" /usr/local/share/agent-runc/apparmor/agent-runc | apparmor_parser --replace --skip-cache
}

# Like the profiles of Docker, containerd and Podman, it names the senders from which it takes signals.
launch_under_engine_profile() {
	apparmor_parser --replace --skip-cache <<-END
		profile test-engine flags=(attach_disconnected) {
			file, unix, network, capability,
			signal (receive) peer={unconfined,runc,crun,test-daemon},
			signal (send, receive) peer=test-engine,
		}
	END
	edit_config '.process.apparmorProfile = "test-engine"'
	set_script 'trap "exit 0" TERM; touch /ready; sleep 1000 & wait'
	rm -f rootfs/ready
	launch
	eventually test -e rootfs/ready
	prints 'test-engine (enforce)' cat "/proc/$PID/attr/current"
}

@test "with our profile loaded, a container under an engine's profile can be stopped, killed and deleted" {
	load_our_profile
	cd "$(new_dir tester)"
	prints 'agent-runc (enforce)' as_tester agent-jail cat /proc/self/attr/current
	prints 'agent-runc (enforce)' as_tester agent-runc jail cat /proc/self/attr/current
	cd "$BUNDLE"

	for signal in TERM KILL; do
		launch_under_engine_profile
		runtime kill "$ID" "$signal"
		eventually has_status stopped
		runtime delete "$ID"
	done
	launch_under_engine_profile
	runtime delete --force "$ID"
	assert_no_cgroup
}

@test "it could not be stopped if our profile attached to the runtime" {
	launch_under_engine_profile
	load_our_profile 's|bin/agent-jail"|bin/agent-runc"|'
	run runtime kill "$ID" TERM
	load_our_profile
	assert_refused 'ermission denied'
	has_status running
}
