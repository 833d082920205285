#!/usr/bin/env bats
# "agent-runc doctor", on a healthy host and with one thing broken at a time.

load ../helpers

teardown() {
	rm -rf /etc/{agent-runc,containerd,docker,containers/containers.conf.d/20-*} /usr/local/bin/agent-runc-build
	agent-runc setup podman
}

LOOSE='{"unmask": [".env"], "unprotect": [".envrc"], "env": ["DOCTORS_TOKEN"], "capabilities": ["KILL"]}'

put() { install -D -m 644 /dev/stdin "$1" <<<"$2"; }

# verdict SUBJECT: print what the last run made of it.
verdict() { sed -n "s/^  \([a-zA-Z]*\) *$1  *.*/\1/p" <<<"$output" | head -n 1; }

# failing CALLS ERRNO CMD...: run CMD on a kernel where these system calls fail.
failing() { strace --follow-forks --seccomp-bpf --output=/dev/null --trace="$1" --inject="$1:error=$2" "${@:3}"; }

@test "every wall holds for root and for an ordinary user, and nothing is left behind" {
	for user in env as_tester; do
		run -0 "$user" agent-runc doctor
		assert_line 'The defaults can be enforced here.'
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

@test "an engine in /usr/sbin is found by a user whose PATH lacks that" {
	refute as_tester PATH=/usr/local/bin:/usr/bin sh -c 'command -v dockerd'
	run -0 as_tester PATH=/usr/local/bin:/usr/bin agent-runc doctor
	assert_contains 'Run: sudo agent-runc setup docker'
}

@test "an engine that lacks one profile, or its link, is not called registered" {
	put /etc/agent-runc/profiles/build.json '{}'
	run -0 agent-runc doctor
	prints note verdict podman
	assert_contains 'Run: ln -s agent-runc /usr/local/bin/agent-runc-build'
	run -0 as_tester agent-runc doctor
	assert_contains 'Run: sudo ln -s agent-runc /usr/local/bin/agent-runc-build'
	ln -s agent-runc /usr/local/bin/agent-runc-build
	run -0 agent-runc doctor
	assert_matches 'note +podman +it lacks agent-runc-build\.'
	run -1 "$ROOTFS/bin/no-overlayfs" agent-runc doctor
	agent-runc setup podman
	run -0 agent-runc doctor
	prints ok verdict podman
}

@test "a link whose profile is absent or cannot be read is a note" {
	ln -s agent-runc /usr/local/bin/agent-runc-build
	run -0 agent-runc doctor
	assert_matches 'note +profile +agent-runc-build starts nothing: there is no profile'
	put /etc/agent-runc/profiles/build.json '{"memory": "1X"}'
	run -0 agent-runc doctor
	assert_contains 'build.json: line 1'
	put /etc/agent-runc/profiles/build.json '{"memory": "1G"}'
	run -0 agent-runc doctor
	prints '' verdict profile
}

@test "an operator's own entry is judged by the program that it runs" {
	local row program expected engine
	for row in /usr/local/bin/agent-runc:ok /opt/wrapper:note /gone/agent-runc:note /usr/sbin/runc:FAILED \
		/usr/local/bin/agent-runc-oci:FAILED; do
		program=${row%:*} expected=${row#*:}
		put /etc/containers/containers.conf.d/20-mine.conf "engine.runtimes.agent-runc = ['/missing', '$program']"
		put /etc/docker/daemon.json '{"runtimes": {"agent-runc": {"path": "'"$program"'", "runtimeArgs": []}}}'
		put /etc/containerd/config.toml "plugins.cri.containerd.runtimes.agent-runc.options.BinaryName = '$program'"
		for engine in podman docker containerd; do
			run -0 agent-runc setup $engine
			if [[ $expected == ok ]]; then refute_contains 'own entry'; else assert_contains "runs $program"; fi
		done
		run agent-runc doctor
		if [[ $expected == FAILED ]]; then assert_status 1; else assert_success; fi
		for engine in podman docker containerd; do prints "$expected" verdict $engine; done
	done
}

@test "containerd's handlers do not count once an import hides them" {
	put /etc/containerd/config.toml $'version = 2\nimports = ["/etc/containerd/*.more"]'
	agent-runc setup containerd
	run -0 agent-runc doctor
	prints ok verdict containerd
	put /etc/containerd/a.more '[plugins."io.containerd.grpc.v1.cri"]'
	run -0 agent-runc doctor
	prints note verdict containerd
}

@test "what the operator's profile opens or needs is a note, and a profile that cannot be read a failure" {
	put /etc/agent-runc/profiles/agent.json "$LOOSE"
	run -0 agent-runc doctor
	for subject in secrets hooks variables capabilities; do prints note verdict "$subject"; done
	put /etc/agent-runc/profiles/agent.json '{"network": "open"}'
	run -0 agent-runc doctor
	prints note verdict network
	put /etc/agent-runc/profiles/agent.json '{"secret": ["MY_KEY=https://api.test"]}'
	run -0 agent-runc doctor
	prints note verdict profile
	put /etc/agent-runc/profiles/agent.json '{"alow": []}'
	run -1 agent-runc doctor
	prints FAILED verdict profile
}

@test "a wall that gives way is a failure" {
	put /etc/agent-runc/profiles/agent-runc-doctor.json "$LOOSE"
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

@test "a missing gateway is only a note, and a missing server of the project view a failure" {
	without() {
		local helpers=/usr/local/libexec/agent-runc rest
		rest=$(new_dir)
		cp -a "$helpers/." "$rest"
		rm "$rest/$1"
		unshare --mount sh -c "mount --bind $rest $helpers && agent-runc doctor"
	}
	run -0 without agent-runc-gateway
	prints note verdict gateway
	run -1 without agent-runc-view
	prints FAILED verdict start
	assert_contains 'agent-runc-view: no such file'
}

@test "overlayfs is needed only while an engine has the runtime registered" {
	run -1 "$ROOTFS/bin/no-overlayfs" agent-runc doctor
	prints FAILED verdict overlayfs
	assert_contains 'modprobe overlay'
	agent-runc setup podman --undo
	run -0 "$ROOTFS/bin/no-overlayfs" agent-runc doctor
	prints note verdict overlayfs
}
