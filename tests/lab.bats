#!/usr/bin/env bats
# The lab itself: a wall that holds means nothing unless the way through it was open.

load helpers

@test "the mock internet answers and logs TCP, UDP and DNS over IPv4 and IPv6" {
	for address in "$OUTSIDE4" "[$OUTSIDE6]"; do
		: >"$OUTSIDE_LOG"
		prints outside curl -sg "http://$address/page"
		prints stream socat - "TCP:$address:7" <<<stream
		eventually prints datagram socat -t .2 'SYSTEM:echo datagram!!STDOUT' "UDP:$address:7"
		busybox nslookup name.example "$address" | grep -F "$OUTSIDE6"
		busybox ping -c 1 "${address//[][]/}"
		eventually prints 'dns http icmp tcp udp' sh -c "cut -d' ' -f1 $OUTSIDE_LOG | sort -u | xargs"
	done
}

@test "a test can add a server with a name of its own" {
	background other "${OUTSIDE[@]}" busybox httpd -f -p 203.0.113.5:80 -h "$ROOTFS/www"
	echo '203.0.113.5 other.example' >>/run/outside.hosts
	eventually prints inside curl -s http://other.example/
}

@test "the terminal driver types, resizes and reports the status" {
	run on_terminal 'expect:24 80' resize:30x100 'send:\n' -- sh -c 'stty size; read -r _; stty size; exit 7'
	assert_status 7
	assert_line '30 100'
}
