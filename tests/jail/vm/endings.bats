#!/usr/bin/env bats
# However a guest ends, nothing is left, and what it wrote is in the project.
# shellcheck disable=SC2016,SC2154

load ../vm

# The file is never closed or synced.
WRITE='exec 9>work; echo precious >&9; echo scratch >/var/scratch; touch ready;'

assert_clean_end() {
	eventually refute pgrep -u tester
	prints precious cat work
	prints '' find "$KEPT" /tmp /var/tmp /dev/shm -user tester -type f -size +1M ! -name kernel ! -name modules.cpio

	# The next jail of any kind clears a killed one's record away.
	jail --isolation namespaces true
	prints 0 jails_left
}

@test "the jail is killed" {
	start "${USER_ENV[@]}" agent-jail sh -c "$WRITE sleep 999"
	eventually test -e ready
	qemu_pid
	kill -KILL "$STARTED"
	assert_clean_end
}

@test "QEMU is killed" {
	start "${USER_ENV[@]}" agent-jail sh -c "$WRITE sleep 999"
	eventually test -e ready
	kill -KILL "$(qemu_pid)"
	wait "$STARTED" || status=$?
	assert_status 125
	grep 'QEMU got signal 9' "$BATS_TEST_TMPDIR/started.log"
	assert_clean_end
}

@test "the guest panics" {
	run -125 jail sh -c "$WRITE echo c >/proc/sysrq-trigger"
	assert_contains 'the guest ended before the command did: Kernel panic'
	assert_clean_end
}

@test "time runs out for a command that ignores TERM" {
	# Long enough for a boot, however busy the host is.
	local before=$SECONDS
	jail true
	run -124 jail --timeout "$((2 * (SECONDS - before) + 3))s" sh -c "trap '' TERM; $WRITE sleep 999"
	assert_clean_end
}

@test "a signal during the boot ends the jail" {
	start "${USER_ENV[@]}" agent-jail touch ran
	eventually qemu_pid
	kill -TERM "$STARTED"
	wait "$STARTED" || status=$?
	assert_status 143
	refute pgrep -u tester
	refute test -e ran
}

@test "a signal reaches a command whose output nobody reads" {
	mkfifo "$H/pipe"
	exec 8<>"$H/pipe"
	"${USER_ENV[@]}" agent-jail sh -c 'yes & sleep 2; touch ready; wait' </dev/null >"$H/pipe" 3>&- &
	eventually test -e ready
	kill -TERM $!
	wait $! || status=$?
	assert_status 143
}

@test "a KVM under which no guest boots is tried once" {
	[[ -c /dev/kvm ]] || skip "needs /dev/kvm"

	# The device is only root's here. A stand-in for QEMU hangs under KVM on any host.
	printf '%s\n' '#!/bin/sh' 'case "$*" in *"-accel kvm"*) echo >>/var/tmp/trials; exec sleep 999 ;; esac' \
		'echo stand-in; exit 1' | install /dev/stdin /usr/local/bin/qemu-system-x86_64
	for _ in 1 2; do
		run -125 agent-jail --isolation vm --vm-kernel "$KERNEL" true
		assert_contains 'software emulation'
		assert_contains 'no guest booted under it within 4 s'
		assert_contains 'the guest did not start: stand-in'
	done
	prints 1 grep -c '' /var/tmp/trials
}

teardown() { rm -f /usr/local/bin/qemu-system-x86_64; }
