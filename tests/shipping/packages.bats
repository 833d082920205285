#!/usr/bin/env bats
# Each way to install it, on a host that has no copy, ending in the main job. An ordinary user builds.
# Its tests build the project.

load ../engines/engines
load ../lab/build

CLONE=/home/tester/clone

# The lab shares /usr and dpkg's records with the real machine, so these get copies.
make_system_writable() {
	local layer
	layer=$(new_dir)
	mkdir "$layer"/{upper,work}
	cp -a /var/lib/dpkg "$layer"
	mount --bind "$layer/dpkg" /var/lib/dpkg
	mount -t overlay -o "lowerdir=/usr,upperdir=$layer/upper,workdir=$layer/work" overlay /usr
	mount -t tmpfs -o mode=755 tmpfs /usr/local
	mkdir /usr/local/bin
	rm -r /etc/containers/containers.conf.d
}

# From the files as they stand, committed or not.
make_clone() {
	local origin=/home/tester/origin
	mkdir "$origin"
	tar --create --exclude=./{.git,build,autom4te.cache} . | tar --extract --directory "$origin"
	chown -hR tester: "$origin"
	cd "$origin" || return
	as_tester git init --quiet
	as_tester git add --all
	as_tester git -c user.name=Tester -c user.email=tester@lab commit --quiet --message 'Add it all'
	as_tester git clone --quiet "file://$origin" "$CLONE"
}

setup_file() {
	make_clone
	make_system_writable
	start_engine podman
	cd "$CLONE" || return
	quietly as_tester ./autogen.sh
	quietly as_tester ./configure CFLAGS=-O0 --enable-static-gateway
	quietly as_tester make dist
	mv agent-runc-*.tar.gz ..
}

setup() {
	cd "$(new_dir tester)" || return
	TARBALL=$(echo /home/tester/agent-runc-*.tar.gz)
	VERSION=$(basename "${TARBALL##*-}" .tar.gz)
}

unpack() { as_tester tar --extract --file "$TARBALL" && cd "agent-runc-$VERSION" || return; }

assert_main_job() {
	local project sandbox
	project=$(new_dir tester)
	sandbox=(engine run --rm --runtime agent-runc -v "$project:/workspace" -w /workspace "$IMAGE")
	hash -r
	cd "$project" || return
	prints '/workspace /tmp /var/tmp /run /root' writable "${sandbox[@]}"
	assert_no_egress "${sandbox[@]}"
	assert_no_capabilities "${sandbox[@]}"
	prints 'tcp4 udp4 dns4 icmp4 resolver' "${sandbox[@]/#agent-runc/agent-runc-oci}" reach control
	as_tester agent-jail --allow @npm true
	run -0 as_tester agent-runc doctor
	assert_matches 'ok +gateway'
}

assert_gone() {
	prints '' find /usr/local /usr/{bin,libexec} /usr/share/{,bash-completion,doc,man/man?,zsh} /etc/{containers,apparmor.d} \
		-maxdepth 4 -path '/usr/share/[!abdmz]*' -prune -o \( -name '*agent-runc*' -o -name 'agent-jail*' \) -print
}

@test "built statically in a clone, it runs the main job, and make uninstall removes it all" {
	mkdir -p /etc/apparmor.d
	quietly as_tester make -C "$CLONE" -j2
	quietly make -C "$CLONE" install
	prints '' as_tester git -C "$CLONE" status --short
	for program in /usr/local/{bin/agent-{runc,jail},libexec/agent-runc/agent-runc-{bridge,gateway,gateway-tls,why}}; do
		run ldd "$program"
		assert_contains 'statically linked'
	done
	mv "$CLONE" "$CLONE.away"
	assert_main_job
	mv "$CLONE.away" "$CLONE"
	quietly make -C "$CLONE" uninstall
	assert_gone
}

@test "the Debian package, built from the tarball, runs it too, and enables the profile under AppArmor 4" {
	local packages=$PWD
	unpack
	quietly as_tester env DEB_BUILD_OPTIONS='noopt nocheck nostrip' dpkg-buildpackage --build=binary --no-sign
	install -D /dev/null /etc/apparmor.d/abi/4.0
	quietly dpkg --no-triggers --install "$packages/agent-runc_${VERSION}_"*.deb
	rm -r "${packages:?}"/*
	grep -q '"/usr/bin/agent-jail"' /etc/apparmor.d/agent-runc
	assert_main_job
	quietly dpkg --no-triggers --purge agent-runc
	assert_gone
}

@test "so does the tarball by itself" {
	[[ ${SLOW-} ]] || skip "one more build: set SLOW=1"
	unpack
	local source=$PWD
	quietly as_tester ./configure CFLAGS=-O0
	quietly as_tester make -j2
	quietly make install
	assert_main_job
	quietly make -C "$source" uninstall
	assert_gone
}

# Debian's rpm knows of no installed package, so dependencies go unchecked.
@test "so does the RPM" {
	[[ ${SLOW-} ]] || skip "one more build: set SLOW=1"
	quietly as_tester rpmbuild -tb --nodeps --nocheck --define "_topdir $PWD" --define 'optflags -O0' "$TARBALL"
	quietly rpm --install --nodeps --force-debian RPMS/*/agent-runc-"$VERSION"-*.rpm
	assert_main_job
	run -0 rpm --query --list agent-runc
	assert_contains /CHANGELOG.md
	assert_contains /performance.svg
	quietly rpm --erase --force-debian agent-runc
	assert_gone
}
