#!/usr/bin/env bats
# shellcheck disable=SC2016
# The fields of "process", for the first process and for an exec alike.

load runtime

# both SCRIPT EXPECTED
both() {
	inside "$1"
	assert_output "$2"
	start_sleeper
	run oci exec "$ID" sh -c "$1"
	assert_output "$2"
	oci delete --force "$ID"
}

@test "HOME comes from the container's passwd unless it is set" {
	printf 'root:x:0:0::/root:/bin/sh\r\nbad:x::0::/wrong:\nann:x:1000:1000::/home/ann:/bin/sh\n' >rootfs/etc/passwd
	both 'echo $HOME' /root
	edit_config '.process.user.uid = 1000'
	both 'echo $HOME' /home/ann
	edit_config '.process.user.uid = 1001'
	both 'echo $HOME' /
	edit_config '.process.env += ["HOME=/first", "HOME=/given"]'
	both 'tr "\0" "\n" </proc/$$/environ | grep HOME; :' HOME=/given
}

@test "the working directory is created, and the umask set" {
	edit_config '.process.cwd = "/new/place" | .process.user.umask = 63'
	both 'echo $PWD $(umask)' "/new/place 0077"
}

@test "rlimits and the OOM score apply" {
	edit_config '.process.rlimits = [{type: "RLIMIT_NOFILE", soft: 100, hard: 200}] | .process.oomScoreAdj = 321'
	both 'echo $(ulimit -Sn) $(ulimit -Hn) $(cat /proc/self/oom_score_adj)' "100 200 321"
}

@test "a limit that cannot be raised is an error, unless it asks for as many files or processes as possible" {
	limited() { prlimit --nofile=500:600 --nproc=5000:6000 setpriv --bounding-set -sys_resource agent-runc-oci "$@"; }
	set_script 'echo $(ulimit -Sn) $(ulimit -Hn) $(ulimit -Su) $(ulimit -Hu)'
	edit_config '.process.rlimits = [{type: "RLIMIT_NOFILE", soft: 1048576, hard: 1048576},
		{type: "RLIMIT_NPROC", soft: 4000, hard: 4194304}]'
	run limited run "$ID"
	assert_output '600 600 4000 6000'

	edit_config '.process.rlimits = [{type: "RLIMIT_NOFILE", soft: 700, hard: 700}]'
	run limited run "$ID"
	assert_refused RLIMIT_NOFILE 'hard limit of 600' --ulimit
}

@test "ambient capabilities get no warning where the inheritable set is empty, as in a step of podman build" {
	edit_config '.process.capabilities |= (.ambient = ["CAP_KILL"] | .inheritable = [])'
	inside 'grep CapAmb /proc/self/status'
	assert_output $'CapAmb:\t0000000000000000'
	edit_config '.process.capabilities.inheritable = ["CAP_NET_BIND_SERVICE"]'
	inside true
	assert_contains 'cannot raise the ambient capability CAP_KILL'
}

@test "keep-groups keeps the caller's supplementary groups, and a sandbox needs permit=keep-groups for that" {
	oci() { setpriv --groups 1700 agent-runc-oci "$@"; }
	edit_config '.process.user.additionalGids = [5]'
	both 'id -G' '0 5'
	edit_config '.annotations["run.oci.keep_original_groups"] = "1"'
	both 'id -G' '0 1700'

	set_command id -G
	run setpriv --groups 1700 agent-runc run "$ID"
	assert_refused keep-groups permit=keep-groups
	prints '0 1700' setpriv --groups 1700 agent-runc --permit keep-groups run "$ID"

	# An image can set this annotation too.
	edit_config '.annotations["agent-runc.permit"] = "keep-groups"'
	run setpriv --groups 1700 agent-runc run "$ID"
	assert_failure
	refute_contains 1700
}

@test "any other run.oci annotation is refused, unless it asks for what happens anyway" {
	local name
	for name in handler hooks.stdout seccomp_bpf_data seccomp.receiver systemd.subgroup delegate-cgroup invented-later; do
		edit_config ".annotations = {\"run.oci.$name\": \"x\"}"
		run oci run "$ID"
		assert_refused "run.oci.$name"
	done
	edit_config '.annotations = {"run.oci.systemd.subgroup": "", "run.oci.mount_context_type": "rootcontext"}'
	inside 'echo ran'
	assert_output ran
	edit_config '.linux.mountLabel = "system_u:object_r:container_file_t:s0"'
	run oci run "$ID"
	assert_refused run.oci.mount_context_type
}

@test "the scheduler, I/O priority, personality and memory policy apply" {
	edit_config '.process.scheduler = {policy: "SCHED_BATCH", nice: 7} |
		.process.ioPriority = {class: "IOPRIO_CLASS_BE", priority: 6} | .linux.personality = {domain: "LINUX32"}'
	both 'echo $(cut -d" " -f19,41 /proc/self/stat) $(ionice) $(cat /proc/self/personality)' "7 3 best-effort: prio 6 00000008"

	[[ -e /proc/self/numa_maps ]] || skip "the kernel has no NUMA support"
	edit_config '.linux.memoryPolicy = {mode: "MPOL_INTERLEAVE", nodes: "0"}'
	both 'head -1 /proc/self/numa_maps | cut -d" " -f2' interleave:0
}

@test "execCPUAffinity binds an exec, and not the first process" {
	(($(nproc) > 1)) || skip "needs two CPUs"
	edit_config '.process.execCPUAffinity = {initial: "0", final: "1"}'
	start_sleeper
	prints $'Cpus_allowed_list:\t1' oci exec "$ID" grep Cpus_allowed_list /proc/self/status
	prints "$(grep Cpus_allowed_list /proc/self/status)" oci exec "$ID" grep Cpus_allowed_list /proc/1/status
}

@test "every signal disposition and the mask are reset" {
	set_command grep -E '^Sig(Blk|Ign)' /proc/self/status
	run env --ignore-signal=HUP,PIPE,CHLD,RTMAX --block-signal=USR1 agent-runc-oci run "$ID"
	assert_success
	assert_output $'SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000'
}

@test "closed standard streams are tolerated" {
	set_script 'stat -Lc %t:%T /proc/$$/fd/0 >/tmp/seen'
	agent-runc-oci run "$ID" <&- >&- 2>&-
	assert_equal "$(cat rootfs/tmp/seen)" 1:3
}

@test "the process's user can open its own pipes, and the caller's files keep their owner" {
	edit_config '.process.user = {uid: 1000, gid: 1000}'
	both 'echo reopened >/dev/stdout' reopened
	set_command true
	oci run "$ID" >file
	assert_equal "$(stat -c %u file)" 0
}

@test "a terminal is the process's own: its user, its size, its console" {
	edit_config '.process.terminal = true | .process.user.uid = 1000'
	set_script 'echo $(stat -c %u $(tty)) $(stty size) $(stat -c %t /dev/console); read -r line; echo "got $line $(stty size)"'
	run on_terminal 'expect:1000 24 80 88' resize:30x100 'send:hello\n' 'expect:got hello 30 100' -- agent-runc-oci run "$ID"
	assert_success
}

@test "an exec has a terminal of its own" {
	start_sleeper
	run on_terminal 'expect:1000 /dev/pts/0' -- agent-runc-oci exec --tty --user 1000 "$ID" sh -c 'echo $(stat -c %u $(tty)) $(tty); exit 3'
	assert_status 3
}

@test "a detached terminal goes to the console socket" {
	edit_config '.process.terminal = true | .process.consoleSize = {height: 11, width: 22}'
	set_script 'stty size; sleep 300'
	run oci create "$ID"
	assert_refused --console-socket

	receive_descriptor "$BUNDLE/console" 'print(os.read(fd, 5).decode())'
	detached run --detach --console-socket console
	eventually prints "11 22" cat console.out
}

@test "--pidfd-socket gets a pidfd of the process" {
	set_command sleep 300
	receive_descriptor "$BUNDLE/pidfd" 'print(open(f"/proc/self/fdinfo/{fd}").read())'
	detached create --pidfd-socket pidfd
	eventually grep -qx "Pid:.$(state_of pid)" pidfd.out
}

@test "an exec is in all of the container's namespaces and cgroups" {
	edit_config '.linux.namespaces += [{type: "cgroup"}, {type: "time"}]'
	use_user_namespace
	start_sleeper
	local show='for ns in cgroup ipc mnt net pid time user uts; do readlink /proc/$0/ns/$ns; done; cat /proc/$0/cgroup'
	prints "$(oci exec "$ID" sh -c "$show" 1)" oci exec "$ID" sh -c "$show" self
	refute prints "$(sh -c "$show" self)" oci exec "$ID" sh -c "$show" self
}

@test "an exec reads its process from a pipe" {
	start_sleeper
	prints piped oci exec --process <(echo '{"cwd": "/", "args": ["/bin/echo", "piped"]}') "$ID"
}

@test "an exec that cannot run says why, and the container lives on" {
	start_sleeper
	run oci exec "$ID" no-such-program
	assert_refused "executable file not found in"
	assert_equal "$(state_of status)" running
}

@test "a bad process is refused by its field" {
	# shellcheck disable=SC2034
	local -A faults=(
		['.process.cwd = "relative"']=process.cwd
		['.process.args = []']=process.args
		['.process.env = ["NOVALUE"]']='process.env[0]'
		['.process.rlimits = [{type: "RLIMIT_FUN", soft: 1, hard: 1}]']=process.rlimits
		['.process.scheduler = {policy: "SCHED_OTHER", nice: 99}']=process.scheduler.nice
		['.process.selinuxLabel = "system_u:system_r:no_such_t:s0"']=SELinux
		['.linux.intelRdt = {closID: "../x"}']=linux.intelRdt.closID
	)
	cp config.json good.json
	assert_each_refused faults
}

@test "an AppArmor profile that cannot be applied stops a sandbox" {
	agent-runc run "$ID"
	edit_config '.process.apparmorProfile = "no-such-profile"'
	run agent-runc run "$ID"
	assert_refused "AppArmor profile no-such-profile"
}

@test "a terminal's output reaches a pipe without carriage returns" {
	edit_config '.process.terminal = true'
	inside 'test -t 1 && echo line'
	assert_output line
}
