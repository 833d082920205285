#!/usr/bin/env bats
# A container's network namespace: its firewall, and linux.netDevices.

load helpers

# Each test has a namespace that is wired to the lab's host, as an engine would pass it.
setup() {
	make_bundle
	ip netns add "$ID"
	ip link add wire type veth peer name eth0 netns "$ID"
	ip address add 192.0.2.1/24 dev wire
	ip address add 2001:db8:9::1/64 dev wire nodad
	ip link set wire up
	inside ip address add 192.0.2.2/24 dev eth0
	inside ip address add 2001:db8:9::2/64 dev eth0 nodad
	inside ip link set eth0 up
	inside ip link set lo up
}

teardown() {
	agent-runc delete --force "$ID"
	agent-runc delete --force "$ID-first"
	ip link delete wire
	ip netns delete "$ID"
}

inside() { nsenter --net="/run/netns/$ID" "$@"; }
join() { edit_config "(.linux.namespaces[] | select(.type == \"network\")).path = \"${1:-/run/netns/$ID}\""; }
start_first() { "$1" run --detach "$ID-first" </dev/null &>/dev/null 3>&-; }
fetch() { "$ROOTFS/bin/busybox" wget -qO- "$1"; }

@test "TCP, UDP and ICMP are refused at once, over IPv4 and IPv6" {
	join
	local attempts='
from socket import *
for family, host, icmp, echo in (AF_INET, "192.0.2.1", 1, 8), (AF_INET6, "2001:db8:9::1", 58, 128):
    for kind, protocol, port in (SOCK_STREAM, 0, 8000), (SOCK_DGRAM, 0, 9), (SOCK_RAW, icmp, 0):
        s = socket(family, kind, protocol)
        s.settimeout(5)
        try:
            s.connect((host, port))
            s.send(bytes([echo]) + bytes(7))
            print("sent", end=" ")
        except (ConnectionRefusedError, PermissionError):
            print("refused", end=" ")'
	background server "$ROOTFS/bin/busybox" httpd -f -p 8000 -h "$BUNDLE"
	agent-runc-oci run "$ID"
	eventually prints "sent sent sent sent sent sent " inside python3 -c "$attempts"
	agent-runc run "$ID"
	prints "refused refused refused refused refused refused " inside python3 -c "$attempts"
}

@test "connections from outside are answered, and loopback works but for Docker's resolver" {
	join
	echo hello >rootfs/index.html
	set_command busybox httpd -f -p 8080 -h /
	start_first agent-runc
	eventually prints hello fetch http://192.0.2.2:8080
	prints hello fetch 'http://[2001:db8:9::2]:8080'
	prints hello inside "$ROOTFS/bin/busybox" wget -qO- http://127.0.0.10:8080
	run inside "$ROOTFS/bin/busybox" wget -qO- http://127.0.0.11:8080
	assert_contains "Connection refused"
}

@test "a packet that claims to come from outside sends neither a reply there nor a refusal" {
	join
	local pretend='
import contextlib
from socket import *
own, there = ("2001:db8:9::2", 5000), ("2001:db8:9::1", 5001)
asker, answerer = socket(AF_INET6, SOCK_DGRAM), socket(AF_INET6, SOCK_DGRAM)
asker.setsockopt(SOL_IP, 15, 1)  # IP_FREEBIND, which takes no privilege
asker.bind(there)
answerer.bind(own)
for sender, to in (asker, own), (answerer, there), (asker, (own[0], 9)), (asker, (there[0], 9)):
    with contextlib.suppress(PermissionError):
        sender.sendto(b"data", to)'
	inside nft -f - <<-'END'
		add table inet watch
		add counter inet watch left
		add chain inet watch out { type filter hook postrouting priority 0; }
		add rule inet watch out oif eth0 meta l4proto udp counter name left
		add rule inet watch out oif eth0 icmpv6 type destination-unreachable counter name left
	END
	packets_left() {
		inside "${AS_TESTER[@]}" python3 -c "$pretend"
		inside nft --json reset counter inet watch left | jq '.nftables[-1].counter.packets'
	}
	prints 3 packets_left
	agent-runc run "$ID"
	prints 0 packets_left
}

@test "an ordinary user's container gets the firewall too" {
	make_rootless
	set_script 'busybox httpd -p 8080 -h /bin; for n in 10 11; do busybox wget -qO/dev/null 127.0.0.$n:8080/call; echo $?; done 2>/dev/null'
	prints $'0\n0' as_tester agent-runc-oci run "$ID"
	prints $'0\n1' as_tester agent-runc run "$ID"
}

@test "a second container shares the rules of the first" {
	join
	set_command sleep 100
	start_first agent-runc
	local rules
	rules=$(inside nft list table inet agent-runc)
	set_command true
	agent-runc run "$ID"
	prints "$rules" inside nft list ruleset
}

@test "a container may not join those of another --root, whose rules it cannot see" {
	join
	set_command sleep 100
	agent-runc --allow good.test run --detach "$ID-first" </dev/null &>/dev/null 3>&-
	set_command true
	run agent-runc --root "$BUNDLE/elsewhere" run "$ID"
	assert_refused 'kept in /run/agent-runc' --root
	ln -s /run/agent-runc same
	agent-runc --root "$BUNDLE/same" --allow good.test run "$ID"
}

@test "of two that join a network at once with different rules, one is refused" {
	join
	set_command sleep 100
	# The first is held up just before it records that it is a member.
	strace -o calls -P state.json -e trace=/^rename -e inject=/^rename:delay_enter=1000000 \
		agent-runc run --detach "$ID-first" </dev/null &>/dev/null 3>&- &
	eventually grep state.json calls
	set_command true
	run agent-runc --allow good.test run "$ID"
	wait $!
	assert_refused 'each would get what the other may reach'
}

@test "sandbox allow does not lift what another member denies" {
	join
	set_command sleep 100
	agent-runc --deny bad.test run --detach "$ID-first" </dev/null &>/dev/null 3>&-
	agent-runc run --detach "$ID" </dev/null &>/dev/null 3>&-
	run agent-runc sandbox allow "$ID" bad.test
	assert_refused 'each would get what the other may reach'
	agent-runc delete --force "$ID-first"
	agent-runc sandbox allow "$ID" bad.test
}

@test "the network of a container that has no firewall is refused, and left alone" {
	join
	set_command sleep 100
	start_first agent-runc-oci
	set_command true
	run agent-runc run "$ID"
	assert_refused "no firewall" network=open
	prints "" inside nft list ruleset
}

@test "the host's network is refused when it comes as a path, and left alone" {
	join /proc/$$/ns/net
	run agent-runc run "$ID"
	assert_refused host
	refute nft list table inet agent-runc
}

@test "a net device moves in under a template, up and with its permanent global addresses" {
	ip link add spare type veth peer name spare-peer
	ip address add 192.0.2.130/25 dev spare
	ip address add 2001:db8:8::2/64 dev spare
	ip address add 192.0.2.131/32 dev spare valid_lft 100 preferred_lft 100
	ip address add 192.0.2.132/32 dev spare scope link
	join
	edit_config '.linux.netDevices = {spare: {name: "eth%d"}}'
	agent-runc-oci run "$ID"
	run inside ip -json address show eth1
	prints "true 192.0.2.130 2001:db8:8::2" jq -r '.[0] | [any(.flags[]; . == "UP"), .addr_info[].local] | join(" ")' <<<"$output"
}

@test "a net device stays on the host if its new name is taken" {
	join
	edit_config '.linux.netDevices = {wire: {name: "eth0"}}'
	run agent-runc-oci run "$ID"
	assert_refused linux.netDevices "already has a device eth0"
	ip link show wire
}
