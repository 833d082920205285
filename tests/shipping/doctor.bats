#!/usr/bin/env bats
# "agent-runc doctor", on a healthy host and with one thing broken at a time.

load ../helpers

teardown() { rm -rf /etc/{agent-runc,docker}; }

# verdict SUBJECT: print what the last run made of it.
verdict() { sed -n "s/^  \([a-zA-Z]*\) *$1  *.*/\1/p" <<<"$output" | head -n 1; }

# failing CALLS ERRNO CMD...: run CMD on a kernel where these system calls fail.
failing() { strace --follow-forks --seccomp-bpf --output=/dev/null --trace="$1" --inject="$1:error=$2" "${@:3}"; }

@test "every wall holds for root and for an ordinary user, and nothing is left behind" {
	for user in env as_tester; do
		run -0 "$user" agent-runc doctor
		assert_line 'The defaults are enforced here.'
		for subject in kernel 'user namespaces' nftables gateway overlayfs podman; do prints ok verdict "$subject"; done
		assert_contains qemu
		prints 11 grep -c '^  ok' <<<"${output#*In a real sandbox}"
		prints '' "$user" agent-runc list --quiet
	done
	prints '' find /tmp /root /home/tester /var/lib -maxdepth 4 -name 'agent-runc*'
}

@test "an engine that lacks the runtime gets a remedy, which works" {
	run -0 agent-runc doctor
	prints note verdict docker
	assert_contains 'Run: agent-runc setup docker'
	agent-runc setup docker
	run -0 agent-runc doctor
	prints ok verdict docker
}

@test "a wall that gives way is a failure" {
	mkdir -p /etc/agent-runc/profiles
	echo '{"unmask": [".env"], "unprotect": [".envrc"], "env": ["DOCTORS_TOKEN"], "capabilities": ["KILL"]}' \
		>/etc/agent-runc/profiles/agent.json
	run -1 agent-runc doctor
	for subject in secrets hooks variables capabilities; do prints FAILED verdict "$subject"; done
	prints ok verdict network
	assert_line 'The defaults cannot be enforced here.'
}

@test "without user namespaces an ordinary user is told which sysctl to set" {
	run -1 as_tester unshare --map-current-user --keep-caps sh -c \
		'echo 0 >/proc/sys/user/max_user_namespaces && exec agent-runc doctor'
	prints FAILED verdict 'user namespaces'
	prints FAILED verdict start
	assert_contains user.max_user_namespaces
}

@test "a kernel that is too old is a failure, and one without Landlock only a note" {
	run -1 failing mount_setattr ENOSYS agent-runc doctor
	prints FAILED verdict kernel
	run -0 failing landlock_create_ruleset EOPNOTSUPP agent-runc doctor
	prints note verdict Landlock
	assert_contains lsm=
}

@test "a missing helper program is only a note" {
	run -0 unshare --mount sh -c 'mount -t tmpfs none /usr/local/libexec && agent-runc doctor'
	prints note verdict gateway
}

@test "overlayfs is needed only while an engine has the runtime registered" {
	run -1 "$ROOTFS/bin/no-overlayfs" agent-runc doctor
	prints FAILED verdict overlayfs
	assert_contains 'modprobe overlay'
	agent-runc setup podman --undo
	run -0 "$ROOTFS/bin/no-overlayfs" agent-runc doctor
	prints note verdict overlayfs
}
