#!/usr/bin/env bats
# Cgroups made by the runtime itself. The lab runs this on its host's version, and the guest on v2.

load helpers
load cgroup_helpers

setup() { make_bundle sleep 1000; }
teardown() { runtime delete --force "$ID" && runtime delete --force "$ID-b"; }

# bats test_tags=quick
@test "a container lives, pauses and ends in its cgroup, which then goes" {
	configure "{cgroupsPath: \"/tests/$ID\"}"
	set_script 'while :; do echo >>/beat; usleep 10000; done'
	runtime create --pid-file pid "$ID" </dev/null &>/dev/null 3>&-
	assert_equal "$(grep -vc ":/tests/$ID$" "/proc/$(<pid)/cgroup")" 0
	runtime start "$ID"
	assert_equal "$(runtime exec "$ID" cat /proc/self/cgroup)" "$(<"/proc/$(<pid)/cgroup")"
	eventually test -s rootfs/beat

	runtime pause "$ID"
	has_status paused
	rm rootfs/beat
	sleep .2
	[[ ! -e rootfs/beat ]]
	runtime resume "$ID"
	eventually test -s rootfs/beat

	runtime pause "$ID"
	runtime delete --force "$ID"
	assert_no_cgroup
}

# bats test_tags=quick
@test "limits reach the kernel, and an update changes only what it names" {
	configure '{resources: {memory: {limit: 67108864, reservation: 33554432, swap: 100663296}, pids: {limit: 40},
		cpu: {shares: 1024, quota: 20000, period: 50000, cpus: "0"}}}'
	launch
	assert_control "$(on_version memory.limit_in_bytes memory.max)" 67108864
	# New kernels accept v1's soft limit, and forget it.
	if is_v2; then assert_control memory.low 33554432; fi
	assert_control "$(on_version memory.memsw.limit_in_bytes memory.swap.max)" "$(on_version 100663296 33554432)"
	assert_control "$(on_version cpu.shares cpu.weight)" "$(on_version 1024 100)"
	assert_control cpuset.cpus 0

	# The new memory limit is above the old one for memory and swap, and the period comes without its quota.
	runtime update --resources - "$ID" <<<'{"memory": {"limit": 134217728, "swap": 134217728}, "cpu": {"period": 80000}}'
	assert_control "$(on_version memory.limit_in_bytes memory.max)" 134217728
	assert_control "$(on_version memory.memsw.limit_in_bytes memory.swap.max)" "$(on_version 134217728 0)"
	assert_control "$(on_version cpu.cfs_quota_us cpu.max)" "$(on_version 20000 '20000 80000')"
	assert_control pids.max 40
}

@test "an update moves a limit below the policy's, and never above it" {
	RUNTIME=(agent-runc --memory 64M --cpus 0.5 --pids 40)
	launch
	RUNTIME=(agent-runc)
	runtime update --memory 32M --cpu-quota 10000 --pids-limit 20 "$ID"
	assert_control "$(on_version memory.limit_in_bytes memory.max)" 33554432
	assert_control pids.max 20

	run runtime update --memory 1G --memory-swap 2G --cpu-quota -1 --pids-limit -1 "$ID"
	assert_success
	assert_contains "the policy's limit on memory is lower"
	assert_control "$(on_version memory.limit_in_bytes memory.max)" 67108864
	assert_control pids.max 40
	runtime update --cpu-period 10000 "$ID"
	assert_control "$(on_version cpu.cfs_quota_us cpu.max)" "$(on_version 5000 '5000 10000')"

	run runtime update --resources - "$ID" <<<'{"unified": {"pids.max": "max"}}'
	assert_refused "would override the policy's pids"
}

@test "swap counts toward the policy's memory, at the start and after an update" {
	local swap
	swap=$(on_version memory.memsw.limit_in_bytes memory.swap.max)
	edit_config '.linux.resources.memory = {limit: 50331648, swap: 100663296}'
	RUNTIME=(agent-runc --memory 64M)
	launch
	RUNTIME=(agent-runc)
	assert_control "$swap" "$(on_version 67108864 16777216)"
	runtime update --memory-swap 56M "$ID"
	assert_control "$swap" "$(on_version 58720256 8388608)"
	for more in 1G -1; do
		runtime update --memory-swap "$more" "$ID"
		assert_control "$swap" "$(on_version 67108864 16777216)"
	done
}

# bats test_tags=quick
@test "so does swap that is given in unified, as Kubernetes gives it" {
	is_v2 || skip "needs cgroup v2: tests/run --vm"
	edit_config '.linux.resources += {memory: {limit: 50331648}, unified: {"memory.swap.max": "0"}}'
	RUNTIME=(agent-runc --memory 64M)
	launch
	RUNTIME=(agent-runc)
	assert_control memory.swap.max 0
	for swap in max:16777216 8M:8388608 1073741824:16777216; do
		runtime update --resources - "$ID" <<<"{\"unified\": {\"memory.swap.max\": \"${swap%:*}\"}}"
		assert_control memory.swap.max "${swap#*:}"
	done
}

# bats test_tags=quick
@test "a process that outgrows its memory limit is killed" {
	set_command dd if=/dev/zero of=/dev/null bs=40M count=1
	runtime run "$ID"
	configure '{resources: {memory: {limit: 16777216, swap: 16777216}}}'
	run runtime run "$ID"
	assert_status 137
}

# bats test_tags=quick
@test "forks stop at the pids limit" {
	set_script 'for i in 1 2 3 4 5 6 7 8; do sleep 100 & done; echo all'
	run runtime run "$ID"
	assert_output all
	configure '{resources: {pids: {limit: 5}}}'
	run runtime run "$ID"
	assert_refused "can't fork"
}

# bats test_tags=quick
@test "devices start from deny, and the last rule for each kind of access decides" {
	add_test_device
	set_script "$PROBE_DEVICE"
	prints 'read=no write=no' runtime run "$ID"
	configure "{resources: {devices: [{allow: true, type: \"c\", major: $TEST_MAJOR, minor: 1, access: \"rw\"},
		{allow: false, type: \"c\", major: $TEST_MAJOR, access: \"w\"}]}}"
	prints 'read=yes write=no' runtime run "$ID"
	configure '{resources: {devices: [{allow: true, access: "rwm"}]}}'
	prints 'read=yes write=yes' runtime run "$ID"
}

@test "a device taken out of a wider rule is denied, or on v1 stops the start" {
	add_test_device
	set_script "$PROBE_DEVICE"
	configure "{resources: {devices: [{allow: true, type: \"c\", major: $TEST_MAJOR, access: \"rw\"},
		{allow: false, type: \"c\", major: $TEST_MAJOR, minor: 1, access: \"r\"}]}}"
	run runtime run "$ID"
	if is_v2; then assert_output 'read=no write=yes'; else assert_refused 'out of a wider one'; fi
	assert_no_cgroup
}

@test "the zeros that Docker sends for unset values change nothing" {
	configure '{resources: {memory: {limit: 0, reservation: 0, kernel: 0, disableOOMKiller: false},
		cpu: {shares: 0, quota: 0, period: 0}, blockIO: {weight: 0}}}'
	launch
	assert_control "$(on_version cpu.shares cpu.weight)" "$(on_version 1024 100)"
	assert_control "$(on_version cpu.cfs_quota_us cpu.max)" "$(on_version -1 'max 100000')"
}

@test "a swap limit of 0 is meant" {
	configure '{resources: {memory: {limit: 67108864, swap: 0}}}'
	launch
	assert_control "$(on_version memory.memsw.limit_in_bytes memory.swap.max)" "$(on_version 67108864 0)"
}

@test "a limit that the host cannot enforce stops the start, and leaves nothing" {
	configure '{resources: {hugepageLimits: [{pageSize: "3MB", limit: 0}]}}'
	run runtime run "$ID"
	assert_refused hugetlb.3MB 'hugetlb controller'
	assert_no_cgroup

	configure '{resources: {hugepageLimits: [], pids: {limit: 5}}}'
	run runtime --cgroup-manager disabled run "$ID"
	assert_refused pids.max 'cgroups are disabled'
}

@test "a cgroupsPath that is relative or absent starts from the caller's cgroup, and none climbs out" {
	base=$(cgroup_of $$ memory)
	if is_v2 && [[ $base != /sys/fs/cgroup/ ]]; then base=${base%/*}; fi
	launch
	assert_equal "$(cgroup_of "$PID" memory)" "${base%/}/$ID"
	configure "{cgroupsPath: \"below/$ID\"}"
	launch "$ID-b"
	assert_equal "$(cgroup_of "$PID" memory)" "${base%/}/below/$ID"

	for path in ../out /a/../../out / .; do
		configure "{cgroupsPath: \"$path\"}"
		run runtime run "$ID-c"
		assert_refused linux.cgroupsPath
	done
}

@test "a cgroup is not shared with another container, whether that one runs or has stopped" {
	configure "{cgroupsPath: \"/tests/$ID\"}"
	launch
	run runtime run "$ID-b"
	assert_refused 'not empty'
	has_status running

	runtime kill "$ID" KILL
	eventually has_status stopped
	run runtime run "$ID-b"
	assert_refused 'belongs to the container' "$ID"
}

@test "deleting a container spares whoever has its cgroup's name by then" {
	configure "{cgroupsPath: \"/tests/$ID\"}"
	launch
	runtime kill "$ID" KILL
	eventually has_status stopped
	find /sys/fs/cgroup -depth -type d -name "$ID" -delete

	launch "$ID-b"
	runtime delete --force "$ID"
	has_status running "$ID-b"
}

@test "without a pid namespace, kill --all and delete still reach every process" {
	edit_config '.linux.namespaces -= [{type: "pid"}]'
	set_script 'setsid sleep 1000 & sleep 1000 & wait'
	has_processes() { [[ $(runtime ps --format json "$ID" | jq length) == "$1" ]]; }
	launch
	eventually has_processes 3
	group=$(cgroup_of "$PID" pids)
	runtime kill --all "$ID" TERM
	eventually prints '' cat "$group/cgroup.procs"
	runtime delete "$ID"

	launch
	eventually has_processes 3
	kill -KILL "$PID"
	eventually has_status stopped
	runtime delete "$ID"
	assert_no_cgroup
}

@test "exec --cgroup joins a sub-cgroup and nothing above, and delete removes it" {
	launch
	find /sys/fs/cgroup -type d -name "$ID" -prune -exec mkdir {}/sub \;
	run runtime exec --cgroup "$(on_version pids:sub sub)" "$ID" cat /proc/self/cgroup
	assert_contains "/$ID/sub"
	run runtime exec --cgroup .. "$ID" true
	assert_refused 'bad sub cgroup path'
	runtime delete --force "$ID"
	assert_no_cgroup
}

@test "events gives the figures of the cgroup, and tells of an OOM kill" {
	configure '{resources: {memory: {limit: 16777216, swap: 16777216}, pids: {limit: 20}}}'
	launch
	run jq -c '.data | [.pids, .memory.usage.limit, .memory.usage.usage > 0, .cpu.usage.total > 0]' \
		<(runtime events --stats "$ID")
	assert_output '[{"current":1,"limit":20},16777216,true,true]'

	runtime events --interval 100s "$ID" >told 3>&- &
	runs_out() { ! runtime exec "$ID" dd if=/dev/zero of=/dev/null bs=40M count=1 && grep -q '"oom"' told; }
	eventually runs_out
	runtime delete --force "$ID"
	wait $!
}

@test "16 starts at once share parents that none of them found" {
	set_command true
	for i in {1..16}; do
		mkdir "$i"
		jq ".root.path = \"../rootfs\" | .linux.cgroupsPath = \"/$ID/a/b/$i\" | .linux.resources.cpu.cpus = \"0\"" \
			config.json >"$i/config.json"
	done
	printf '%s\n' {1..16} | xargs -P 16 -I {} "${RUNTIME[@]}" run --bundle {} "$ID-{}"
	assert_equal "$(find /sys/fs/cgroup -type d -path "*/$ID/a/b/*")" ""
}

@test "a user without a delegated cgroup runs without one, unless limits are asked for" {
	set_command cat /proc/self/cgroup
	configure '{resources: {devices: [{allow: false, access: "rwm"}]}}'
	make_rootless
	prints "$(</proc/self/cgroup)" as_tester "${RUNTIME[@]}" run "$ID"
	configure '{resources: {pids: {limit: 5}}}'
	run as_tester "${RUNTIME[@]}" run "$ID"
	assert_refused 'cannot set pids.max without a cgroup'
}

@test "on a host with v1 alone, pause, kill and delete work through its freezer" {
	[[ -d /sys/fs/cgroup/unified ]] || skip "needs a hybrid host"
	# shellcheck disable=SC2016
	RUNTIME=(unshare --mount sh -c 'mount -t tmpfs tmpfs /mnt && cd /sys/fs/cgroup &&
		for name in *; do [ "$name" = unified ] || mount --mkdir --bind "$name" "/mnt/$name"; done &&
		mount --rbind /mnt /sys/fs/cgroup && cd "$OLDPWD" && exec agent-runc-oci "$@"' -)
	edit_config '.linux.namespaces -= [{type: "pid"}]'
	set_script 'sleep 1000 & wait'
	launch
	runtime pause "$ID"
	assert_control freezer.state FROZEN
	has_status paused
	runtime delete --force "$ID"
	assert_no_cgroup
}
