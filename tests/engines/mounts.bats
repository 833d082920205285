#!/usr/bin/env bats
# The unusual mounts that Podman 5 can ask for, with and without the agent defaults.
# shellcheck disable=SC2016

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

@test "an overlay of a project is refused, since it would show the secrets, and one of data is not" {
	dir=$(new_dir)
	echo data >"$dir/file"
	each_prints data -v "$dir:/data:O" "$IMAGE" cat /data/file
	echo secret >"$dir/.env"
	prints secret engine run --rm --network none --runtime agent-runc-oci -v "$dir:/data:O" "$IMAGE" cat /data/.env
	run engine run --rm --network none --runtime agent-runc -v "$dir:/data:O" "$IMAGE" cat /data/.env
	assert_failure
	assert_contains project-mode=review
}

@test "only a private file hands flags over, only once, and never to a pod" {
	file=$(new_dir)/handover
	local box=(engine run --rm --network none --runtime agent-runc) show=("$IMAGE" sh -c 'echo $GIVEN')
	local bind=(-v "$file:/run/agent-runc-handover")
	echo '{"format": 1, "profile": "agent", "directory": "/", "flags": {"env": "GIVEN=yes"}}' >"$file"
	run "${box[@]}" "${bind[@]}" "${show[@]}"
	assert_contains 'refusing the mount'
	chmod 600 "$file"
	run "${box[@]}" "${bind[@]}" --annotation io.kubernetes.pod.uid=1 "${show[@]}"
	assert_contains 'refusing the mount'
	run "${box[@]}" -v /run/agent-runc-handover "${show[@]}"
	assert_contains 'refusing the mount'
	prints yes "${box[@]}" "${bind[@]}" "${show[@]}"
	run "${box[@]}" "${bind[@]}" "${show[@]}"
	assert_contains 'starts only once'
}
