#!/usr/bin/env bats
# Connections on which the client has finished sending. The gateway cannot tell whether it still waits for an answer.
# Its tests wait for minutes.

load gateway

setup_file() {
	install "$SOURCE/tests/gateway/half_close.py" /usr/local/bin/peer
	background server "${OUTSIDE[@]}" peer serve 7001
	eventually listening 7001
}

setup() { enter_project; }

@test "connections that the client has closed give way to a new one when there is no room" {
	# With 200 descriptors the gateway has room for 50 connections.
	ulimit -n 200
	run jail --allow good.test:7001 sh -c 'peer abandon 7001 60; sleep 3; peer ask 7001 0 6 0 | sed "s/^/got /"'
	assert_contains too-many-connections
	assert_contains 'got 6'
}

@test "after a half-close, an answer arrives that comes late, and one that is read late" {
	[[ ${SLOW-} ]] || skip "takes three minutes: set SLOW=1"
	prints $'6\n50000000' jail --allow good.test:7001 sh -c 'peer ask 7001 130 6 0 & peer ask 7001 0 50000000 175; wait'
}
