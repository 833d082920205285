# shellcheck shell=bash disable=SC2034,SC2154
# As jail.bash, and the user's profile makes every jail a virtual machine. The tests of a file share its cache.

# shellcheck source=tests/jail/jail.bash
source /opt/lab/source/tests/jail/jail.bash
export PATIENCE=100

can_boot() { [[ $(uname -m) == x86_64 && -z ${SANITIZE-} ]]; }

setup_file() {
	can_boot || return 0
	KERNEL=$(echo "$("$SOURCE/tests/vm/kernel")"/boot/vmlinuz-*)
	KEPT=$(new_dir tester)/agent-runc
	export KERNEL KEPT
}

setup() {
	can_boot || skip "a guest needs the static build for x86-64"
	enter_new_project
	USER_ENV+=("XDG_STATE_HOME=${KEPT%/*}")
	put "$H/.config/agent-runc/profiles/agent.json" "{\"isolation\": \"vm\", \"vm-kernel\": \"$KERNEL\"}"
	: >"$OUTSIDE_LOG"
}

qemu_pid() { pgrep -u tester -f '^/usr/bin/qemu-system'; }
