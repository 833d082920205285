#!/usr/bin/env bats
# The relay under strain. `make bench` has the 10 GB transfer.

load gateway

setup_file() {
	install "$ROOTFS/bin/traffic" /usr/local/bin
	background traffic "${OUTSIDE[@]}" traffic serve "$OUTSIDE4"
	eventually listening 9000
	enter_project
	background jail "${AS_TESTER[@]}" agent-runc jail --allow=good.test:{9000..9004} sleep 600
	# A lookup shows that the gateway is up, and unlike a connection it leaves no socket that has yet to close.
	eventually inside getent hosts good.test.
	descriptors >/run/idle-descriptors
}

inside() { as_tester agent-runc exec "$(as_tester agent-runc list --quiet)" "$@"; }
descriptors() { find "/proc/$(gateways)/fd" -lname 'socket:*' | wc -l; }
peak_kb() { awk '/^VmHWM/ { print $2 }' "/proc/$(gateways)/status"; }

need_descriptors() { (($(ulimit -Hn) >= 10000)) || skip "needs a limit of 10,000 open files"; }

assert_all_closed() { eventually prints "$(</run/idle-descriptors)" descriptors; }

teardown() {
	echo "peak: $(peak_kb) kB"
	(($(peak_kb) < 32000))
}

@test "a download arrives whole" {
	inside traffic verify good.test 300000000
}

@test "4,096 connections at once each get their reply after a half-close, the rest are reset, and all goes on" {
	need_descriptors
	prints 4096 inside traffic hold good.test 4200
	grep -q too-many-connections /home/tester/.local/state/agent-runc/audit/*
	inside traffic rate good.test 10
	assert_all_closed
}

@test "a server's reset arrives as a reset, after all that it sent" {
	for size in 0 1 5000000; do prints "$size reset" inside traffic cut good.test "$size"; done
	assert_all_closed
}

# Last, since the gateway goes on offering the stalled server its bytes for a while.
@test "stalled peers, more than there are pipes, hold up nobody else" {
	inside sh -c 'traffic stall good.test 40 >/tmp/stall &
		until [ -s /tmp/stall ]; do kill -0 $! || exit; sleep .05; done
		traffic verify good.test 100000000 && traffic rate good.test 100 && kill $!'
}
