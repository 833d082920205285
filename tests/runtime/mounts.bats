#!/usr/bin/env bats
# shellcheck disable=SC2016

load runtime

# bind SOURCE DESTINATION OPTION...
bind() { add_mount '{source: $from, destination: $to, options: $ARGS.positional}' --arg from "$1" --arg to "$2" --args "${@:3}"; }

flags_of() { echo "awk '\$5 == \"$1\" { flags = \$6 } END { print flags }' /proc/self/mountinfo"; }

# A directory `tree` with a second mount at tree/sub.
make_tree() {
	TREE=$(new_dir)
	mount -t tmpfs -o nosuid,nodev tmpfs "$TREE"
	mkdir "$TREE/sub"
	mount -t tmpfs tmpfs "$TREE/sub"
}

@test "files and directories are bound, from paths relative to the bundle too" {
	mkdir data
	echo one >data/file
	echo two >file
	bind data /deep/er/data bind
	bind "$BUNDLE/file" relative/file bind
	inside 'cat /deep/er/data/file /relative/file'
	assert_output $'one\ntwo'
}

@test "ro covers the top mount and rro the whole tree, and both keep the host's flags" {
	make_tree
	bind "$TREE" /top rbind ro
	bind "$TREE" /all rbind rro rnoexec rnoatime
	inside "$(flags_of /top); $(flags_of /top/sub); $(flags_of /all); $(flags_of /all/sub)"
	assert_output $'ro,nosuid,nodev,relatime\nrw,relatime\nro,nosuid,nodev,noexec,noatime\nro,noexec,noatime'
}

@test "rw does not make writable what the host has read-only" {
	make_tree
	mount -o remount,bind,ro "$TREE"
	bind "$TREE" /data rbind rw
	inside 'touch /data/sub/file && touch /data/file'
	assert_refused "/data/file: Read-only"
}

@test "a tmpfs takes the mode of the directory that it covers, unless it is given one" {
	mkdir -m 750 rootfs/covered rootfs/given
	add_mount '{destination: "/covered", type: "tmpfs"}, {destination: "/new", type: "tmpfs"},
		{destination: "/given", type: "tmpfs", options: ["mode=711"]}'
	inside 'echo $(stat -c %a /covered /new /given)'
	assert_output "750 1777 711"
}

@test "a read-only tmpfs is filled first" {
	edit_config '(.mounts[] | select(.destination == "/dev")).options += ["ro"]'
	inside 'echo >/dev/null && touch /dev/shm/file && touch /dev/file'
	assert_refused "/dev/file: Read-only"
}

@test "tmpcopyup keeps what was there, with its modes, owners and links" {
	mkdir -p rootfs/data/dir
	echo kept >rootfs/data/dir/file
	chown 5:6 rootfs/data/dir/file
	chmod 640 rootfs/data/dir/file
	ln -s dir/file rootfs/data/link
	add_mount '{destination: "/data", type: "tmpfs", options: ["tmpcopyup"]}'
	inside 'echo $(cat /data/link) $(stat -c "%u:%g %a" /data/dir/file); rm -r /data/*'
	assert_output "kept 5:6 640"
	assert_equal "$(cat rootfs/data/link)" kept
}

@test "scratch space shows what it covers, is capped, and leaves the root as it was" {
	add_mount '{destination: "/www", type: "scratch", options: ["size=1m"]}, {destination: "/none", type: "scratch", options: ["size=1m"]}'
	inside 'cat /www/index.html; rm /www/index.html; for dir in /www /none; do dd if=/dev/zero of=$dir/big bs=1M count=2; done'
	assert_line inside
	assert_equal "$(grep -c "No space left" <<<"$output")" 2
	assert_equal "$(ls rootfs/www)" index.html
}

@test "an id-mapped bind shows and stores other owners" {
	mkdir data
	chown 1500:1500 data
	add_mount '{source: "data", destination: "/data", options: ["bind"],
		uidMappings: [{containerID: 1500, hostID: 0, size: 1}], gidMappings: [{containerID: 1500, hostID: 0, size: 1}]}'
	inside 'touch /data/made; stat -c %u:%g /data'
	assert_output 0:0
	assert_equal "$(stat -c %u:%g data/made)" 1500:1500
}

@test "idmap alone takes the container's own map" {
	use_user_namespace
	mkdir data
	bind data /mapped bind idmap
	bind data /plain bind
	inside 'echo $(stat -c %u /mapped /plain)'
	assert_output "0 65534"
}

@test "idmap covers the top mount and ridmap the whole tree" {
	use_user_namespace
	mkdir -p data/sub other
	mount --bind other data/sub
	bind data /top rbind idmap
	bind data /all rbind ridmap
	inside 'echo $(stat -c %u /top /top/sub /all /all/sub)'
	assert_output "0 65534 0 0"
}

@test "a user namespace gets a source that only the host's root reaches, with its flags locked" {
	use_user_namespace
	grant CAP_SYS_ADMIN
	mkdir -p private/data
	echo reached >private/data/file
	install -d -o 1500 -m 700 private
	mount --bind -o ro private/data private/data
	bind private/data /data bind
	inside 'cat /data/file; mount -o remount,bind,rw /data'
	umount private/data
	assert_line reached
	assert_failure
}

@test "mounts flow in and out only as the propagation says" {
	local shared
	shared=$(new_dir)
	mount -t tmpfs --make-shared tmpfs "$shared"
	mkdir "$shared"/{in,out,private}
	grant CAP_SYS_ADMIN
	edit_config '.linux.rootfsPropagation = "shared"'
	bind "$shared" /both rbind rshared
	bind "$shared" /inward rbind rslave
	bind "$shared" /neither rbind rprivate
	start_sleeper
	refute grep -q "$BUNDLE" /proc/self/mountinfo

	mount -t tmpfs tmpfs "$shared/in"
	oci exec "$ID" sh -c 'mount -t tmpfs tmpfs /both/out; mount -t tmpfs tmpfs /inward/private'
	prints $'/both/in\n/inward/in' oci exec "$ID" sh -c 'cut -d" " -f5 /proc/self/mountinfo | grep /in$ | sort'
	mountpoint -q "$shared/out"
	refute mountpoint -q "$shared/private"
}

@test "the cgroup mount shows the container's own limits, read-only" {
	edit_config '.linux.resources.pids.limit = 77 | .linux.namespaces += [{type: "cgroup"}]'
	add_mount '{destination: "/sys/fs/cgroup", type: "cgroup", source: "cgroup", options: ["ro"]}'
	inside 'cd /sys/fs/cgroup; cd pids 2>/dev/null; cat pids.max; echo 99 >pids.max'
	assert_line 77
	assert_contains "Read-only"
}

@test "devices are made with their mode and owner, and bound in a user namespace" {
	edit_config '.linux.devices = [{path: "/dev/deep/zero", type: "c", major: 1, minor: 5, fileMode: 416, uid: 5, gid: 6}]'
	inside 'stat -c "%t:%T %a %u:%g" /dev/deep/zero'
	assert_output "1:5 640 5:6"

	edit_config 'del(.linux.devices)'
	use_user_namespace
	inside 'head -c 3 /dev/zero | wc -c; readlink /dev/ptmx'
	assert_output $'3\npts/ptmx'
}

@test "in a user namespace a device may have another path than on the host" {
	use_user_namespace
	edit_config '.linux.devices = [{path: "/dev/other", type: "c", major: 1, minor: 5}]'
	inside 'head -c 3 /dev/other | wc -c'
	assert_output 3

	edit_config '.linux.devices[0].minor = 999'
	run oci run "$ID"
	assert_refused /dev/other 1:999
}

@test "an option may be as long as the kernel allows, but cannot pose as two" {
	local layer layers=
	for name in a b c d; do
		layer=$BUNDLE/$(printf "$name%.0s" {1..100})
		mkdir "$layer" && touch "$layer/$name"
		layers+=${layers:+:}$layer
	done
	add_mount '{destination: "/data", type: "overlay", source: "overlay", options: ["ro", "noexec", $lower]}' \
		--arg lower "lowerdir=$layers"
	inside "echo \$(ls /data); grep -c ' /data ' /proc/self/mountinfo; $(flags_of /data)"
	assert_output $'a b c d\n1\nro,noexec,relatime'

	cp config.json good.json
	# shellcheck disable=SC2034
	local -A refusals=(
		['.mounts[-1].options[-1] += ",xino=off"']='comma'
		['.mounts[-1].options[-1] += "/." * 40000']='the kernel takes at most'
	)
	assert_each_refused refusals
}

@test "copy-symlink copies a source that is a link, and binds any other" {
	echo text >file
	ln -s /www/index.html link
	bind link /new/link bind copy-symlink
	bind file /file bind copy-symlink
	for _ in first again; do
		inside 'readlink /new/link; cat /new/link /file'
		assert_output $'/www/index.html\ninside\ntext'
	done

	ln -sfn /other link
	run oci run "$ID"
	assert_refused /new/link 'File exists'
}

@test "src-nofollow binds a link itself, and dest-nofollow covers one" {
	echo text >file
	ln -s file link
	ln -s www/index.html rootfs/covered
	bind link /followed bind
	bind link /kept bind src-nofollow
	bind file /covered bind dest-nofollow
	inside 'readlink /kept; cat /followed /covered /www/index.html'
	assert_output $'file\ntext\ntext\ninside'
}

@test "options that every runtime ignores on a bind get one warning" {
	mkdir data
	chmod 751 data
	bind data /one bind mode=755 size=1k
	bind data /two rbind sync
	set_script 'stat -c %a /one'
	for runtime in agent-runc-oci agent-runc; do
		run -0 "$runtime" run "$ID"
		assert_line 751
		assert_equal "$(grep -c "no effect on a bind" <<<"$output")" 1
		assert_contains "mode=755 on /one, size=1k on /one, sync on /two"
	done
}

@test "any other option that a bind cannot honour is refused, unless it is the engine's own" {
	bind config.json /file bind Z nocopy x-comment
	inside true
	assert_success

	cp config.json good.json
	# shellcheck disable=SC2034
	local -A refusals=(
		['.mounts[-1].options += ["readonly"]']='readonly'
		['.mounts[-1].options += ["context=a:b:c"]']='context=a:b:c'
		['.mounts[-1].options += ["idmap=uids=0-1-10"]']='idmap=uids'
		['.mounts[-1].options += ["tmpcopyup"]']='tmpcopyup'
		['.mounts += [{destination: "/a", type: "tmpfs", options: ["copy-symlink"]}]']='copy-symlink'
	)
	assert_each_refused refusals
}

@test "--no-pivot gives the same root, for an exec too" {
	set_command sleep 300
	detached run --detach --no-pivot
	prints inside oci exec "$ID" cat /../www/index.html
}

@test "a mount that fails is named, with the file system's own reason" {
	add_mount '{destination: "/data", type: "tmpfs", options: ["no-such-option"]}'
	run oci run "$ID"
	assert_refused "mount /data" no-such-option
	assert_no_trace
}
