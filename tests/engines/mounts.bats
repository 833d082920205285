#!/usr/bin/env bats
# The unusual mounts that Podman 5 can ask for, with and without the agent defaults.

load engines

setup_file() { start_engine podman5; }

# each_prints TEXT RUN-ARGUMENT...
each_prints() {
	for runtime in agent-runc-oci agent-runc; do
		prints "$1" engine run --rm --network none --runtime $runtime "${@:2}"
	done
}

@test "a part of an image is mounted" {
	each_prints inside --mount "type=image,src=$IMAGE,dst=/part,subpath=/www" "$IMAGE" cat /part/index.html
}

@test "no-dereference gives the container a link, and nothing of what it leads to on the host" {
	dir=$(new_dir)
	echo host >"$dir/file"
	ln -s "$dir/file" "$dir/link"
	script='readlink /link || cat /link'
	each_prints "$dir/file" --mount "type=bind,src=$dir/link,dst=/link,no-dereference" "$IMAGE" sh -c "$script"
	each_prints host --mount "type=bind,src=$dir/link,dst=/link" "$IMAGE" sh -c "$script"
}

@test "a volume at / is the root" {
	dir=$(new_dir)
	cp -a "$ROOTFS/bin" "$dir"
	echo volume >"$dir/file"
	prints volume engine run --rm --network none --runtime agent-runc -v "$dir:/" "$IMAGE" cat /file
}
