# shellcheck shell=bash disable=SC2154
# For tests of the launcher itself, which take the config exactly as written.

load ../helpers

setup() { make_bundle; }

teardown() {
	agent-runc-oci delete --force "$ID"
}

oci() { agent-runc-oci "$@"; }

# inside SCRIPT: run the bundle with that script, under bats' `run`.
inside() {
	set_script "$1"
	run oci run "$ID"
}

# detached create|run [FLAG...]: the container keeps its streams, so they go to the file `log`.
detached() { oci "$@" "$ID" </dev/null &>>log 3>&- 4>&- || fail "$(cat log)"; }

start_sleeper() {
	set_command sleep 300
	detached run --detach
}

state_of() { oci state "$ID" | jq -r ".$1"; }

# add_mount JSON [JQ-OPTION...]
add_mount() { edit_config ".mounts += [$1]" "${@:2}"; }

grant() { edit_config ".process.capabilities |= map_values(. + [\"$1\"])"; }

# A user namespace whose root is the host's 100000, with a root file system that belongs to it.
use_user_namespace() {
	edit_config '.linux.namespaces += [{type: "user"}] |
		.linux.uidMappings = [{containerID: 0, hostID: 100000, size: 65536}] | .linux.gidMappings = .linux.uidMappings'
	chown -hR 100000:100000 rootfs
}

# assert_no_trace: nothing of $ID is left: no state, no cgroup, no mount, and no process in its root.
assert_no_trace() {
	refute test -e "/run/agent-runc/$ID"
	assert_equal "$(find /sys/fs/cgroup -name "$ID")" ""
	refute grep -q "$BUNDLE" /proc/self/mountinfo
	eventually refute pgrep -f -- "^[^ ]*agent-runc.* $ID\$"
}

# assert_each_refused ARRAY: each key is an edit of good.json, and its value a part of the line that refuses it.
assert_each_refused() {
	local -n edits=$1
	local edit
	for edit in "${!edits[@]}"; do
		jq "$edit" good.json >config.json
		run oci run "$ID"
		assert_refused "${edits[$edit]}"
	done
	assert_no_trace
}

# receive_descriptor SOCKET PYTHON: in the background, accept one descriptor as `fd`, and run PYTHON into SOCKET.out.
receive_descriptor() {
	background receiver python3 -c "
import os, signal, socket, sys
server = socket.socket(socket.AF_UNIX)
server.bind(sys.argv[1] + '.new')
server.listen()
os.rename(sys.argv[1] + '.new', sys.argv[1])
text, (fd,), _, _ = socket.recv_fds(server.accept()[0], 65536, 1)
sys.stdout = open(sys.argv[1] + '.out', 'w', buffering=1)
$2" "$1"
	eventually test -S "$1"
}
