#!/usr/bin/env bats
# Under selinux.conf, enforcing. The labels have two categories, since a comma is special in mount options.

load ../helpers
load ../cgroup_helpers

PROCESS_LABEL=system_u:system_r:container_t:s0:c0,c2
FILE_LABEL=system_u:object_r:container_file_t:s0:c0,c2

setup_file() {
	mount -t selinuxfs selinuxfs /sys/fs/selinux
	mkdir -p /etc/selinux
	echo SELINUX=enforcing >/etc/selinux/config
	checkpolicy -M -U allow -o /etc/selinux/policy "$BATS_TEST_DIRNAME/selinux.conf"
	dd if=/etc/selinux/policy of=/sys/fs/selinux/load bs=1M
	echo 1 >/sys/fs/selinux/enforce
}

setup() { make_bundle; }
teardown() { runtime delete --force "$ID"; }

# use_labels CATEGORIES: label the container as an engine does.
use_labels() {
	edit_config ".process.selinuxLabel = \"${PROCESS_LABEL%:*}:$1\" | .linux.mountLabel = \"${FILE_LABEL%:*}:$1\""
}

@test "the process label is enforced on the container and on an exec" {
	echo text >rootfs/secret
	chcon system_u:object_r:secret_t:s0 rootfs/secret
	set_command cat /secret
	prints text runtime run "$ID"

	edit_config ".process.selinuxLabel = \"$PROCESS_LABEL\""
	run runtime run "$ID"
	assert_refused 'Permission denied'

	set_command sleep 1000
	launch
	prints "$PROCESS_LABEL" tr -d '\0' <"/proc/$PID/attr/current"
	run runtime exec "$ID" cat /secret
	assert_refused 'Permission denied'
}

@test "the mount label is on the container's own file systems" {
	edit_config ".process.args = [\"sleep\", \"1000\"] | .process.selinuxLabel = \"$PROCESS_LABEL\" |
		.linux.mountLabel = \"$FILE_LABEL\""
	launch
	for path in dev dev/shm dev/pts dev/mqueue; do
		prints "$path $FILE_LABEL" stat -c "$path %C" "/proc/$PID/root/$path"
	done
}

@test "a label that the policy does not know stops the start" {
	edit_config '.process.selinuxLabel = "system_u:system_r:absent_t:s0"'
	run runtime run "$ID"
	assert_refused absent_t
}

@test "an agent's state, even from before, serves containers of any categories" {
	local state=/var/lib/agent-runc/agents/v2/claude/no-project/.claude
	(umask 077 && mkdir -p $state && echo old >$state/token)
	ln -s "$BUNDLE/config.json" $state/link
	for categories in c0,c2 c1; do
		use_labels $categories
		set_script "echo $categories | tee -a ~/.claude/token >>~/.claude/new"
		agent-runc --profile claude --network none run "$ID"
	done
	prints $'old\nc0,c2\nc1\nc0,c2\nc1' cat $state/{token,new}
	prints system_u:object_r:host_file_t:s0 stat -c %C config.json
}

@test "a named sandbox keeps its home from one container to the next" {
	for categories in c0,c2 c1; do
		use_labels $categories
		set_script "echo $categories >>~/file && cat ~/file"
		run agent-runc --name kept run "$ID"
		assert_line c0,c2
	done
	assert_line c1
}

@test "a container reaches an MCP server" {
	mkdir -p /etc/agent-runc/profiles
	echo '{"mcp": [{"name": "up", "command": ["tr", "a-z", "A-Z"]}]}' >/etc/agent-runc/profiles/served.json
	use_labels c0,c2
	set_script 'echo hello | /run/mcp/bridge up'
	prints HELLO agent-runc --profile served run "$ID"
}

@test "a listed path is never relabelled, and is refused with the remedy if the container could not use it" {
	dir=$(new_dir)
	chcon system_u:object_r:secret_t:s0 "$dir"
	use_labels c0,c2
	set_script "ls $dir && touch $dir/file"
	for key in ro rw; do
		run agent-runc --$key "$dir" run "$ID"
		assert_refused "$key=$dir" secret_t 'chcon -R -t container_file_t'
	done
	prints system_u:object_r:secret_t:s0 stat -c %C "$dir"

	chcon -R -t container_file_t "$dir"
	agent-runc --rw "$dir" run "$ID"
}
