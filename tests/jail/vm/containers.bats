#!/usr/bin/env bats
# An engine of the agent's own, inside the guest.
# shellcheck disable=SC2016,SC2154

load ../vm

@test "docker builds and runs an image, and both obey the allowlist" {
	user cp /bin/busybox .
	put reach 'for host in allowed.test other.test 198.51.100.2; do
		/busybox wget -qO- "http://$host/$1" 2>/dev/null || echo "no $host"
	done'
	put Dockerfile 'FROM scratch
		COPY busybox reach /
		RUN ["/busybox", "sh", "-c", "/busybox sh /reach build >/built"]'

	# dockerd would start containerd itself, but gives it too little time on a busy host.
	run --separate-stderr in_jail '
		serve() { "$1" &>>dockerd.log & until [[ -S $2 ]]; do kill -0 $!; sleep 1; done; }
		serve containerd /run/containerd/containerd.sock
		serve dockerd /run/docker.sock
		docker build --quiet --tag made . >/dev/null
		docker run --rm --volume "$PWD:/project" made /busybox sh -c \
			"/busybox cat /built; /busybox sh /reach run; echo written >/project/by-container"
		docker info --format {{.Driver}}' --allow allowed.test
	tail dockerd.log
	assert_success
	local reached=$'outside\nno other.test\nno 198.51.100.2'
	assert_output "$reached"$'\n'"$reached"$'\noverlay2'
	prints $'http allowed.test /build\nhttp allowed.test /run' grep -v '^dns allowed.test' "$OUTSIDE_LOG"
	prints tester stat -c %U by-container
}

@test "podman runs a container" {
	user mkdir root
	user cp /bin/busybox root
	run --separate-stderr in_jail 'tar -C root -c . | podman import --quiet - made >/dev/null
		podman run --rm made /busybox wget -qO- http://allowed.test/' --allow allowed.test
	assert_success
	assert_output outside
}
