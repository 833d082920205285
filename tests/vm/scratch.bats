#!/usr/bin/env bats
# Rootless scratch space on the guest's kernel, whose tmpfs has no user.* attributes for an overlay to use.
# shellcheck disable=SC2016

load ../helpers

setup() {
	make_bundle
	mkdir -p rootfs/home/dir/sub
	echo text >rootfs/home/dir/sub/file
	touch -d @1000 rootfs/home/dir/sub/file
	edit_config '.mounts += [{destination: "/home", type: "scratch", options: ["size=1m", "nr_inodes=100"]}]'
}

run_rootless() {
	set_script "$1"
	make_rootless
	run as_tester agent-runc-oci run "$ID"
}

@test "a directory of the image can be removed and made anew, and takes nothing from the cap" {
	head -c 2M /dev/zero >rootfs/home/large
	run_rootless 'cd /home; stat -c %Y dir/sub/file; stat -f -c "%a %d" .; rm -rf dir && mkdir dir && ls dir'
	assert_success
	assert_output $'1000\n256 99'
	test -e rootfs/home/dir/sub/file
}

@test "a tree that is too large to copy gets an overlay and a warning" {
	[[ $(printf '%s\n' 6.6 "$(uname -r)" | sort -V | head -1) != 6.6 ]] || skip "needs a kernel before 6.6"
	head -c 65M /dev/zero >rootfs/home/large
	run_rootless 'cat /home/dir/sub/file; rm -rf /home/dir'
	assert_line text
	assert_contains 'takes Linux 6.6'
	assert_contains 'Input/output error'
}
