# shellcheck shell=bash disable=SC2034,SC2154
# For tests of cgroups, which run on v1 in the lab and on v2 in the guest. Load helpers first.

RUNTIME=(agent-runc-oci)
runtime() { "${RUNTIME[@]}" "$@"; }

is_v2() { [[ -e /sys/fs/cgroup/cgroup.controllers ]]; }

# on_version V1 V2: print the one that fits this host.
on_version() { if is_v2; then echo "$2"; else echo "$1"; fi; }

# configure JSON: merge JSON into the config's "linux".
configure() { edit_config ".linux *= $1"; }

# launch [ID]: run the bundle in the background, and set $PID.
launch() {
	runtime run --detach --pid-file "$BUNDLE/pid" "${1:-$ID}" </dev/null &>"$BUNDLE/log" 3>&- ||
		fail "$(<"$BUNDLE/log")" || return
	PID=$(<"$BUNDLE/pid")
}

# cgroup_of PID CONTROLLER: the directory.
cgroup_of() {
	local controllers path
	while IFS=: read -r _ controllers path; do
		if is_v2; then
			echo "/sys/fs/cgroup$path"
		elif [[ ,$controllers, == *,$2,* ]]; then
			echo "/sys/fs/cgroup/$controllers$path"
		fi
	done <"/proc/$1/cgroup"
}

# assert_control FILE VALUE: in the cgroup of $PID.
assert_control() { assert_equal "$1 = $(<"$(cgroup_of "$PID" "${1%%.*}")/$1")" "$1 = $2"; }

assert_no_cgroup() { assert_equal "$(find /sys/fs/cgroup -type d -name "*${1:-$ID}*")" ""; }

has_status() { [[ $(runtime state "${2:-$ID}") == *"\"status\": \"$1\""* ]]; }

# The cgroup refuses an open before any driver sees it, so a number that has no driver tells the two apart.
TEST_MAJOR=4000
add_test_device() { mknod -m 666 "$BUNDLE/rootfs/node" c "$TEST_MAJOR" 1; }
# shellcheck disable=SC2016
PROBE_DEVICE='probe() { case $(sh -c ": $1 /node" 2>&1) in *"not permitted"*) echo no ;; *"No such device"*) echo yes ;; esac; }
	echo read=$(probe "<") write=$(probe ">>")'
