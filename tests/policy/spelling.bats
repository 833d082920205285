#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2155
# No spelling of a user's path switches a protection off, and an engine's storage is found wherever it is kept.

load policy

OWN=$(engine_id 1)
OTHER=$(engine_id 2)
POD=c20d641e-2333-4abb-9fdf-7fc3beb98e08

LOOKALIKES=(buildah2/app pods/20240101/app "pods/$POD/volumes/app" volumes/app/_data "containers/$OTHER/app"
	"my-containers/$OTHER/userdata/app" "io.containerd.x/sandboxes/$OTHER/app" "io.containerd.x/containers/$OTHER/app"
	nerdctl/20240101/a/app)

project_is() { plan_gives "$1" '[.changes[] | select(.key == "project" and (.what | startswith("the project")))] | length'; }

# The directory is the project when it is bound at /workspace, so its .env reads as empty.
assert_guarded() {
	mkdir -p "$1"
	echo secret >"$1/.env"
	add_bind "$1" /workspace
	set_script 'echo "[$(cat /workspace/.env)]"'
	prints '[]' agent-runc run "$ID"
	drop_last_mount
}

assert_user_directory() {
	mkdir -p "$1"
	add_bind "$1" /workspace
	project_is 1
	drop_last_mount
}

assert_storage() {
	local source
	for source; do
		mkdir -p "$source"
		add_bind "$source" /workspace
		project_is 0
		drop_last_mount
	done
}

assert_lookalikes_are_the_users() {
	local name
	for name in "${LOOKALIKES[@]}"; do assert_user_directory "$PROJECT/$name"; done
}

@test "a project whose path looks like an engine's storage has guards" {
	assert_guarded "$PROJECT/buildah2/app"
	assert_guarded "$PROJECT/pods/20240101/app"
	assert_lookalikes_are_the_users
}

@test "credentials under a path that looks like an engine's storage are refused" {
	for name in "${LOOKALIKES[@]}"; do
		HOME=$PROJECT/$name
		mkdir -p "$HOME/.ssh"
		add_bind "$HOME/.ssh" /keys
		refuses credentials
		drop_last_mount
	done
}

@test "Podman's storage is found from its bundle and from the container's own files" {
	use_podman_storage
	local run=$(new_dir)/vfs-containers
	assert_user_directory "$run/$OTHER/userdata/shm"
	mkdir -p "$run/$OWN/userdata"
	touch "$run/$OWN/userdata/hostname"
	add_bind "$run/$OWN/userdata/hostname" /etc/hostname
	plan_gives true 'at("/etc/hostname") | read_only'
	assert_storage "$STORE/volumes/v/_data"{,/subpath} "$run/$OTHER/userdata/shm"
	assert_user_directory "$STORE/beside"

	# An image can set annotations under Podman.
	edit_config '.annotations = {"io.kubernetes.pod.uid": $p, "io.kubernetes.cri.sandbox-uid": $p,
		"io.kubernetes.cri.sandbox-id": $o}' --arg p "$POD" --arg o "$OTHER"
	assert_lookalikes_are_the_users
}

@test "an image's volume is left out even where Podman's volume_path has moved it" {
	use_podman_storage
	mkdir -p "$PROJECT/$OTHER/_data"
	add_bind "$PROJECT/$OTHER/_data" /workspace exec
	plan_gives null 'at("/workspace")'
	drop_last_mount
	assert_user_directory "$PROJECT/$OTHER/_data"
}

@test "Docker's storage is found from the container's root, with either image store" {
	local data=$(new_dir)
	move_bundle "$(new_dir)/io.containerd.runtime.v2.task/moby/$OWN"
	assert_user_directory "$data/volumes/v/_data"
	for root in "$data/overlay2/$OTHER/merged" "$data/rootfs/overlayfs/$OWN"; do
		mkdir -p "$root"
		edit_config '.root.path = $r' --arg r "$root"
		assert_storage "$data/volumes/v/_data" "$data/containers/$OTHER/mounts/shm"
	done
	assert_lookalikes_are_the_users
}

@test "a pod's storage is found under containerd and CRI-O, and is that of its own pod alone" {
	local pods=$(new_dir)/pods cri=$(new_dir)/io.containerd.grpc.v1.cri uid=${POD/c/d} sandbox=$(engine_id 3)
	move_bundle "$(new_dir)/io.containerd.runtime.v2.task/k8s.io/$OWN"
	edit_config '.annotations = {"io.kubernetes.cri.sandbox-uid": $p, "io.kubernetes.cri.sandbox-id": $s}' \
		--arg p "$uid" --arg s "$sandbox"
	assert_storage "$pods/$uid/volumes/kubernetes.io~empty-dir/work" "$cri/sandboxes/$sandbox/shm" \
		"$cri/containers/$OWN/volumes/$OTHER" "$cri/image-volumes/$sandbox/$OTHER"
	assert_lookalikes_are_the_users

	use_podman_storage
	edit_config '.annotations = {"io.kubernetes.pod.uid": $p} | .linux.cgroupsPath = "/crio-" + $o' \
		--arg p "$uid" --arg o "$OWN"
	assert_storage "$pods/$uid/volumes/kubernetes.io~empty-dir/work" "$STORE/overlay-containers/$sandbox/userdata/shm"
	assert_lookalikes_are_the_users
}

@test "a build's storage is its bundle, and a volume that it mounts there is still checked" {
	move_bundle "$(new_dir)/buildah123"
	mkdir -p mnt/buildah-bind-target-1 "$HOME/.ssh"
	mv rootfs mnt
	edit_config '.root.path = $r' --arg r "$BUNDLE/mnt/rootfs"
	assert_storage "$BUNDLE/mnt/buildah-bind-target-1"
	assert_lookalikes_are_the_users
	mount --bind "$HOME/.ssh" mnt/buildah-bind-target-1
	add_bind "$BUNDLE/mnt/buildah-bind-target-1" /keys
	refuses credentials
}

@test "a project in /dev/shm has guards" {
	assert_guarded "$(mktemp -d -p /dev/shm)"
}

@test "a project that is named like an engine's socket has guards" {
	assert_guarded "$PROJECT/docker.sock-proxy"
}

@test "review mode refuses a directory that it would not cover, even one bound below /dev" {
	add_bind "$PROJECT" /dev/work
	agent-runc explain
	refuses "would not cover $PROJECT" --project-mode review
}

@test "under lockdown a volume on a disk is read-only, even at /dev/shm" {
	use_podman_storage
	local volume=$STORE/volumes/v/_data
	mkdir -p "$volume"
	[[ $(stat -f -c %T "$volume") != tmpfs ]] || mount -t ramfs none "$volume"
	add_bind "$volume" /dev/shm
	plan_gives true 'at("/dev/shm") | read_only' --profile lockdown
	mount -t tmpfs none "$volume"
	plan_gives false 'at("/dev/shm") | read_only' --profile lockdown
}

@test "credentials are refused below a home that is mounted under another name" {
	install -d -o tester /home/tester/{.aws,code}
	mount --bind /home/tester "$PROJECT"
	add_bind "$PROJECT/code" /code
	agent-runc explain
	add_bind "$PROJECT/.aws" /keys
	refuses credentials
}

@test "a disk's character device is refused under any name" {
	mount -t tmpfs none /sys/dev/char
	mkdir -p /sys/dev/char/240:0 "$PROJECT"/{nvme,misc}
	edit_config '.linux.devices = [{type: "c", path: "/dev/innocent", major: 240, minor: 0}]'
	ln -s "$PROJECT/misc" /sys/dev/char/240:0/subsystem
	agent-runc explain
	ln -sfn "$PROJECT/nvme" /sys/dev/char/240:0/subsystem
	run agent-runc explain
	umount /sys/dev/char
	assert_refused "the host's disk /dev/innocent"
}

@test "a link in the project cannot redirect a bind, even when another link leads to it" {
	local outside=$(new_dir)
	mkdir "$outside/private"
	ln -s "$outside/private" "$PROJECT/data"
	ln -s "$PROJECT/data" "$outside/indirect"
	ln -s "$outside/private" "$outside/direct"
	use_project
	agent-runc explain --ro "$outside/direct"
	refuses "a link in $PROJECT" --ro "$outside/indirect"
}
