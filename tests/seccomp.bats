#!/usr/bin/env bats
# shellcheck disable=SC2016
# System call filters: a bundle's own profile, and the deny list that the agent profile puts on top.

load helpers

setup() { make_bundle; }
teardown() { agent-runc delete --force "$ID"; }

set_profile() { edit_config ".linux.seccomp = $1"; }
permit_all() { set_profile '{defaultAction: "SCMP_ACT_ALLOW", architectures: ["SCMP_ARCH_X86"]}'; }

# The built-in allowlist, as if an engine had sent it.
use_allowlist() { set_profile "$(agent-runc explain --format json | jq .config.linux.seccomp)"; }

# calls_give RUNTIME RESULTS CALL...: see probes/call.c.
calls_give() {
	set_command call "${@:3}"
	run "$1" run "$ID"
	assert_output "$2"
}

@test "a call newer than the profile gives ENOSYS, and an older one the default error" {
	use_allowlist
	calls_give agent-runc-oci "ENOSYS EPERM" 1000 syslog,10
}

@test "unknown names are skipped, and the first rule without conditions wins" {
	set_profile '{defaultAction: "SCMP_ACT_ALLOW", syscalls: [
		{names: ["personality"], action: "SCMP_ACT_ALLOW"},
		{names: ["no_such_call", "personality"], action: "SCMP_ACT_ERRNO", errnoRet: 33},
		{names: ["personality"], action: "SCMP_ACT_KILL"}]}'
	calls_give agent-runc-oci EDOM personality,0
}

@test "conditions on different arguments must all hold, and on one argument any" {
	set_profile '{defaultAction: "SCMP_ACT_ALLOW", syscalls: [
		{names: ["socket"], action: "SCMP_ACT_ERRNO", args: [
			{index: 0, value: 1, op: "SCMP_CMP_EQ"}, {index: 1, value: 2, op: "SCMP_CMP_GE"}]},
		{names: ["personality"], action: "SCMP_ACT_ERRNO", args: [
			{index: 0, value: 0, op: "SCMP_CMP_EQ"}, {index: 0, value: 8, op: "SCMP_CMP_EQ"}]}]}'
	calls_give agent-runc-oci "EPERM ok ok EPERM EPERM ok" socket,1,2 socket,1,1 socket,2,2 personality,{0,8,0xffffffff}
}

@test "every flag loads, and SCMP_ACT_KILL_PROCESS kills" {
	set_profile "{defaultAction: \"SCMP_ACT_ALLOW\", flags: $(agent-runc features | jq .linux.seccomp.supportedFlags),
		syscalls: [{names: [\"personality\"], action: \"SCMP_ACT_KILL_PROCESS\"}]}"
	set_command call personality,0
	run agent-runc-oci run "$ID"
	assert_status $((128 + $(kill -l SYS)))
}

@test "a bad profile is refused in one line that names the field" {
	set_profile '{defaultAction: "SCMP_ACT_ALLOW", syscalls: [{names: ["read"], action: "SCMP_ACT_MAYBE"}]}'
	run agent-runc-oci run "$ID"
	assert_refused 'linux.seccomp.syscalls[0]' SCMP_ACT_MAYBE

	edit_config '.linux.seccomp.syscalls[0].action = "SCMP_ACT_NOTIFY"'
	run agent-runc-oci run "$ID"
	assert_refused listenerPath
}

@test "a listener gets the container's state, and answers its calls" {
	background listener python3 "$SOURCE/tests/lab/seccomp_listener.py" "$BUNDLE/listener"
	eventually test -S "$BUNDLE/listener"
	set_profile "{defaultAction: \"SCMP_ACT_ALLOW\", flags: [\"SECCOMP_FILTER_FLAG_TSYNC\"],
		listenerPath: \"$BUNDLE/listener\", listenerMetadata: \"hello\",
		syscalls: [{names: [\"personality\"], action: \"SCMP_ACT_NOTIFY\"}]}"
	calls_give agent-runc-oci EDOM personality,0
	prints "seccompFd hello $ID" jq -r '"\(.fds[0]) \(.metadata) \(.state.id)"' /var/log/listener.log
}

@test "the deny list closes kernel interfaces that the engine's profile permits" {
	local calls=('keyctl,0,-3,1' 'userfaultfd,1' 'io_uring_setup,1,0' 'perf_event_open,0' 'bpf,9999')
	permit_all
	calls_give agent-runc-oci "ok ok EFAULT EFAULT EINVAL" "${calls[@]}"
	calls_give agent-runc "ENOSYS EPERM ENOSYS EPERM EPERM" "${calls[@]}"
}

@test "the deny list denies user namespaces" {
	permit_all
	calls_give agent-runc-oci "EINVAL ok" clone3 unshare,0x10000000
	calls_give agent-runc "ENOSYS EPERM" clone3 unshare,0x10000000
}

@test "with nested, bubblewrap works although the engine's profile has no mount or namespace calls" {
	use_allowlist
	install -D /usr/bin/bwrap rootfs/bin/bwrap
	ldd /usr/bin/bwrap | grep -o '/[^ ]*' | xargs cp --parents --dereference -t rootfs
	edit_config '.process.user = {uid: 1000, gid: 1000}'
	set_command bwrap --unshare-all --ro-bind / / --dev /dev --tmpfs /tmp --hostname inner hostname
	run agent-runc --nested run "$ID"
	assert_output inner
	run agent-runc run "$ID"
	assert_failure
}

@test "nothing can be typed into the terminal, whatever the high bits say" {
	# The kernel's own answer on a descriptor that is no terminal shows that the call got there.
	local calls=('ioctl,0,0x5412,x' 'ioctl,0,0x100005412,x' 'ioctl,0,0x541c,x')
	calls_give agent-runc-oci "ENOTTY ENOTTY ENOTTY" "${calls[@]}" </dev/null
	calls_give agent-runc "EPERM EPERM EPERM" "${calls[@]}" </dev/null
}

@test "openat2 works, and a file that it creates loses its setuid bit when written" {
	local runtime directory
	edit_config '.process.capabilities |= map_values(["CAP_FSETID"]) | .root.readonly = false'
	directory=$(new_dir root)
	edit_config '.mounts += [{type: "bind", source: $from, destination: "/out", options: ["rbind"]}]' --arg from "$directory"
	for runtime in agent-runc{-oci,,-compat}; do
		set_script "call create-with-openat2,/out/$runtime,04700 && echo program >>/out/$runtime"
		prints ok "$runtime" run "$ID"
	done
	prints $'4700\n700\n700' stat -c %a "$directory"/agent-runc{-oci,,-compat}
}

@test "compat keeps CAP_FSETID where no directory of the host is writable, and chmod g+s either way" {
	edit_config '.process.capabilities |= map_values(["CAP_FSETID"])'
	set_script 'mkdir /dev/shm/a && chmod g+s /dev/shm/a && grep CapEff /proc/self/status'
	prints $'CapEff:\t0000000000000010' agent-runc-compat run "$ID"
	edit_config '.mounts += [{type: "bind", source: $from, destination: "/out", options: ["rbind"]}]' --arg from "$(new_dir root)"
	prints $'CapEff:\t0000000000000000' agent-runc-compat run "$ID"
}

@test "the built-in allowlist gives ENOSYS for optional calls, so that programs fall back" {
	calls_give agent-runc-oci "EBADF EFAULT EBADF" vmsplice,-1,x,0 adjtimex,0 pidfd_getfd,-1
	calls_give agent-runc "ENOSYS EFAULT EBADF" vmsplice,-1,x,0 adjtimex,0 pidfd_getfd,-1
}

@test "chmod, mknod and openat make no setuid or setgid file" {
	local mode calls
	for mode in 04755 02755; do
		calls=("openat,-100,/dev/shm/a,0100,$mode" "mknodat,-100,/dev/shm/b,010${mode#0}"
			'openat,-100,/dev/shm/c,0100,0755' "fchmodat,-100,/dev/shm/c,$mode")
		calls_give agent-runc-oci "ok ok ok ok" "${calls[@]}"
		calls_give agent-runc "EPERM EPERM ok EPERM EPERM" "${calls[@]}" "fchmodat2,-100,/dev/shm/c,$mode"
	done
}

@test "in a setgid project, cp -a and chmod keep working" {
	local project
	project=$(new_dir root)
	chmod g+s "$project"
	set_script 'mkdir a && cp -a a b && chmod 2775 b && stat -c %a b && ! chmod u+s b 2>/dev/null'
	run --separate-stderr agent-runc --project "$project" run "$ID"
	assert_success
	assert_output 2775
}

@test "only socket families that the network namespace confines can be opened" {
	# Nothing is sent. With a type that does not exist, the kernel's EINVAL shows that the call got there.
	permit_all
	calls_give agent-runc-oci "EINVAL EINVAL EINVAL" socket,{40,38,17},15
	calls_give agent-runc "EAFNOSUPPORT EAFNOSUPPORT EPERM" socket,{40,38,17},15
}

@test "the deny list holds for 32-bit calls and socketcall" {
	[[ $("$ROOTFS/bin/call" i386:20) == ok ]] || skip "this machine runs no 32-bit x86 programs"
	local calls=('i386:359,40,15' 'i386:102,1,0' 'i386:310,0x10000000' 'i386:359,1,1')
	permit_all
	calls_give agent-runc-oci "EINVAL EFAULT ok ok" "${calls[@]}"
	calls_give agent-runc "EAFNOSUPPORT ENOSYS EPERM ok" "${calls[@]}"
}

@test "debuggers, Unix and IP sockets and route netlink work under the built-in allowlist" {
	calls_give agent-runc "ESRCH ok ok ok ok ok" ptrace,16,99999 personality,0x40000 socket,{1,2,10},1 socket,16,3,0
}
