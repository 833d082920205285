#!/usr/bin/env bats
# What a newcomer runs first, from a copy of the checkout, and with Podman as the distribution configures it.
# Its tests build the project.

load helpers
load lab/build

setup_file() {
	mkdir /home/tester/source
	tar --create --exclude=./{.git,build,autom4te.cache,config.status} --exclude='*.[oa]' . |
		tar --extract --directory /home/tester/source
	chown -hR tester: /home/tester/source
}

setup() { cd /home/tester/source || return; }

@test "the quickstart shows an ordinary user the four defaults, and leaves nothing in Podman" {
	quietly as_tester ./autogen.sh
	quietly as_tester ./configure # which must not get in the way
	run -0 as_tester env CFLAGS=-O0 contrib/quickstart
	assert_contains 'Read-only file system'
	assert_contains 'notes.txt'
	assert_contains 'Connection refused'
	assert_contains $'CapBnd:\t0000000000000000'
	assert_contains './configure --sysconfdir=/etc'
	prints '' as_tester podman ps --all --quiet
	prints '' as_tester podman images --quiet
	prints podman as_tester podman network ls --quiet
}

@test "the quickstart works for root, who may be unable to raise the limits that Podman asks for" {
	run -0 setpriv --bounding-set -sys_resource prlimit --nofile=4096 env CFLAGS=-O0 contrib/quickstart
	assert_contains $'CapBnd:\t0000000000000000'
	chown -hR tester: build
}

@test "the README's podman run works after make install" {
	local project
	project=$(new_dir root)
	tar --create --directory "$ROOTFS" . | podman import --quiet - localhost/box
	cd "$project"
	on_terminal expect:done -- podman run --runtime agent-runc -it -v "$PWD":/workspace -w /workspace localhost/box \
		sh -c 'echo written >file && echo done'
	prints written cat file
}

@test "a private prefix gets its own drop-in, and make uninstall removes all that was installed" {
	cd build/quickstart
	grep -F "[\"$PWD/install/bin/agent-runc\"]" install/etc/containers/containers.conf.d/10-agent-runc.conf
	as_tester make uninstall
	prints '' find install ! -type d
}
