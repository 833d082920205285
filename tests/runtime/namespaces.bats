#!/usr/bin/env bats
# shellcheck disable=SC2016

load runtime

ALL='["pid", "network", "ipc", "uts", "mount", "cgroup", "time"]'
SHOW='for ns in cgroup ipc mnt net pid time user uts; do readlink /proc/self/ns/$ns; done'

@test "each listed namespace is new" {
	edit_config ".linux.namespaces = ($ALL | map({type: .}))"
	use_user_namespace
	inside "$SHOW"
	assert_success
	assert_equal "$(sort <(echo "$output") <(sh -c "$SHOW") | uniq | wc -l)" 16
}

@test "with none listed, all are the host's, and delete takes the mounts away again" {
	edit_config '.linux = {} | del(.hostname)'
	inside "$SHOW; ls /www"
	assert_output "$(sh -c "$SHOW")"$'\nindex.html'
	assert_no_trace

	start_sleeper
	prints index.html oci exec "$ID" ls /www
}

@test "each namespace with a path is joined" {
	edit_config ".linux.namespaces = ($ALL | map({type: .}))"
	use_user_namespace
	start_sleeper
	local first=$ID
	edit_config '.linux.namespaces |= map(select(.type != "mount").path = "/proc/\($pid)/ns/\(.type | sub("work"; ""))") |
		del(.linux.uidMappings, .linux.gidMappings)' --arg pid "$(state_of pid)"
	ID=$first-joined inside "$SHOW | grep -v mnt"
	assert_output "$(oci exec "$first" sh -c "$SHOW | grep -v mnt")"
}

@test "a new user namespace can join the host's other namespaces" {
	ip netns add "$ID"
	edit_config '(.linux.namespaces[] | select(.type == "network")).path = $path | del(.mounts[] | select(.type == "sysfs"))' \
		--arg path "/run/netns/$ID"
	use_user_namespace
	inside 'readlink /proc/self/ns/net'
	assert_output "net:[$(stat -c %i "/run/netns/$ID")]"
}

@test "a path of the wrong kind, and a kind listed twice, are refused" {
	edit_config '.linux.namespaces += [{type: "cgroup", path: "/proc/1/ns/net"}]'
	run oci run "$ID"
	assert_refused "is not a cgroup namespace"
	edit_config '.linux.namespaces[-1] = {type: "pid"}'
	run oci run "$ID"
	assert_refused "pid is listed twice"
}

@test "ids are mapped, and an unmapped user is refused" {
	use_user_namespace
	edit_config '.process.user = {uid: 7, gid: 8}'
	inside 'touch /tmp/made; echo $(cat /proc/self/uid_map)'
	assert_output "0 100000 65536"
	assert_equal "$(stat -c %u:%g rootfs/tmp/made)" 100007:100008

	edit_config '.process.user.uid = 70000'
	run oci run "$ID"
	assert_refused process.user.uid "not mapped"
}

@test "an ordinary user's subordinate ids are mapped through newuidmap" {
	make_rootless
	edit_config '.linux.uidMappings += [{containerID: 1, hostID: $first, size: 1000}] | .linux.gidMappings = .linux.uidMappings |
		.process.user = {uid: 5, gid: 6, additionalGids: [7]}' --argjson first "$(awk -F: '/^tester/ { print $2; exit }' /etc/subuid)"
	set_script 'echo $(id -u) $(id -G)'
	prints "5 6 7" as_tester agent-runc-oci run "$ID"
}

@test "clocks are offset" {
	edit_config '.linux.namespaces += [{type: "time"}] | .linux.timeOffsets.boottime = {secs: 900000000}'
	inside 'cut -d. -f1 /proc/uptime'
	((output >= 900000000))
}

@test "names, loopback and sysctls are set inside" {
	edit_config '.domainname = "example" | .linux.sysctl = {"net.ipv4.ip_default_ttl": "33", "kernel/msgmax": "4321"}'
	inside 'cd /proc/sys; echo $(cat kernel/hostname kernel/domainname net/ipv4/ip_default_ttl kernel/msgmax /sys/class/net/lo/flags)'
	assert_output "box example 33 4321 0x9"
}

@test "a setting that would change the host is refused" {
	edit_config '.linux.sysctl = {"net/../vm/no_such_value": "1"}'
	run oci run "$ID"
	assert_refused "would change the host"

	edit_config '.linux.sysctl = {"net.ipv4.ip_default_ttl": "33"} | (.linux.namespaces[] | select(.type == "network")).path = "/proc/1/ns/net"'
	run oci run "$ID"
	assert_refused "would change the host"

	edit_config 'del(.linux.sysctl) | .linux.namespaces -= [{type: "uts"}]'
	run oci run "$ID"
	assert_refused hostname
}
