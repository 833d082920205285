#!/usr/bin/env bats
# Engines that Debian does not package: CRI-O, containerd 2 and current Docker. Each configs/NAME.json is written
# from what that engine's source generates, and the tests make the engine's calls with it. In a guest with systemd they
# use the systemd driver, as those engines do by default.

load ../helpers
load ../cgroup_helpers

random_id() { od -An -N32 -tx1 /dev/urandom | tr -d ' \n'; }
has_systemd() { [[ -d /run/systemd/system ]]; }

setup() {
	ID=$(random_id) POD=$(random_id) POD_UID=$(</proc/sys/kernel/random/uuid) PAUSE=0
	RUNTIME=(agent-runc-oci)
}

teardown() {
	runtime delete --force "$ID"
	runtime delete --force "$POD"
}

use_runtime() {
	RUNTIME=("$1" --root "/run/simulated-$1")
	if has_systemd; then RUNTIME+=(--systemd-cgroup); fi
}

# pin_namespace DIRECTORY TYPE: as an engine keeps a pod's namespace while no process is in it.
pin_namespace() {
	mkdir -p "/run/$1"
	touch "/run/$1/$POD_UID"
	unshare "--$2=/run/$1/$POD_UID" true
}

# Makes every file and directory of the host that the config names.
make_sources() {
	local path
	jq -r '.mounts[] | (select(.type == "bind") | .source), (.options[] | select(startswith("lowerdir=")) | .[9:] / ":" | .[])' \
		config.json | while read -r path; do
		case $path in
		*hosts | */hostname | */resolv.conf | */.containerenv | */containers/app/*)
			mkdir -p "${path%/*}"
			echo '# from the engine' >"$path"
			;;
		*) mkdir -p "$path" && echo 'from the engine' >"$path/file" ;;
		esac
	done
}

# write_bundle CONFIG DIRECTORY
write_bundle() {
	BUNDLE=$2
	mkdir -p "$BUNDLE"
	cd "$BUNDLE" || return
	sed "s/@ID@/$ID/g; s/@POD@/$POD/g; s/@UID@/$POD_UID/g; s/@SLICE_UID@/${POD_UID//-/_}/g; s/@PAUSE@/$PAUSE/g" \
		"$SOURCE/tests/engines/configs/$1.json" >config.json
	has_systemd || edit_config '.linux.cgroupsPath |= (if startswith("kubepods") then $pod else "/docker/" end) + (. / ":")[2]' \
		--arg pod "/kubepods/burstable/pod$POD_UID/"
	is_v2 || edit_config 'del(.linux.resources.unified) | .linux.namespaces -= [{type: "cgroup"}]'

	local root
	root=$(jq -r .root.path config.json)
	mkdir -p "$root"
	cp -a "$ROOTFS/." "$root"
	make_sources
}

create_and_start() {
	runtime create --bundle "$BUNDLE" --pid-file "$BUNDLE/pidfile" "$1" </dev/null &>"$BUNDLE/log" 3>&- 4>&- ||
		fail "$(<"$BUNDLE/log")" || return
	runtime start "$1"
	PID=$(<"$BUNDLE/pidfile")
}

start_crio() {
	pin_namespace netns net
	pin_namespace ipcns ipc
	pin_namespace utsns uts
	write_bundle crio "/run/containers/storage/overlay-containers/$ID/userdata"
	create_and_start "$ID"
}

start_containerd2() {
	pin_namespace netns net
	write_bundle containerd2-pause "/run/containerd/io.containerd.runtime.v2.task/k8s.io/$POD"
	create_and_start "$POD"
	PAUSE=$PID
	write_bundle containerd2 "/run/containerd/io.containerd.runtime.v2.task/k8s.io/$ID"
	create_and_start "$ID"
}

start_moby() {
	write_bundle moby "/run/containerd/io.containerd.runtime.v2.task/moby/$ID"
	create_and_start "$ID"
}

# Each engine sends the container's own process again, with other arguments.
inside() {
	jq --arg script "$1" '.process | .args = ["sh", "-c", $script]' config.json >process.json
	runtime exec --process process.json "$ID"
}

# whole_life ENGINE RUNTIME
whole_life() {
	use_runtime "$2"
	"start_$1"
	has_status running
	assert_control "$(on_version memory.limit_in_bytes memory.max)" 134217728

	prints $'web\n# from the engine\nfrom the engine' inside 'hostname && cat /etc/resolv.conf /config/file'
	inside 'touch /data/new /dev/shm/new'
	run inside 'touch /config/new'
	assert_refused 'Read-only file system'
	if [[ $1 != moby ]]; then
		prints 'from the engine' inside 'echo done >/dev/termination-log && cat /model/file'
		prints 'done' cat "/var/lib/kubelet/pods/$POD_UID/containers/app/"*
	fi

	run inside 'grep CapBnd /proc/self/status; touch /bin/new /cache/new'
	if [[ $2 == agent-runc ]]; then
		assert_contains 0000000000000000
		assert_contains '/bin/new: Read-only file system'
		assert_contains '/cache/new: No such file' # the image's VOLUME is left out
	else
		assert_success
		refute_contains 0000000000000000
	fi

	runtime update --resources - "$ID" <<<'{"memory": {"limit": 100663296, "swap": 100663296}}'
	assert_control "$(on_version memory.limit_in_bytes memory.max)" 100663296
	runtime pause "$ID"
	runtime resume "$ID"
	runtime kill "$ID" KILL
	eventually has_status stopped
	runtime delete --force "$ID"
	assert_no_cgroup
}

@test "CRI-O's container runs as written" { whole_life crio agent-runc-oci; }
@test "CRI-O's container runs hardened" { whole_life crio agent-runc; }
@test "containerd 2's pod runs as written" { whole_life containerd2 agent-runc-oci; }
@test "containerd 2's pod runs hardened" { whole_life containerd2 agent-runc; }
@test "current Docker's container runs as written" { whole_life moby agent-runc-oci; }
@test "current Docker's container runs hardened" { whole_life moby agent-runc; }

@test "CRI-O's properties reach the scope, and a pod cannot add one that acts on the host" {
	has_systemd || skip "needs systemd: tests/run --vm --host systemd"
	use_runtime agent-runc
	start_crio
	run -0 systemctl show --property After,DefaultDependencies,TimeoutStopUSec "crio-$ID.scope"
	assert_matches 'After=[^=]*crio\.service'
	assert_line DefaultDependencies=yes
	assert_line TimeoutStopUSec=30s
	runtime delete --force "$ID"

	edit_config '.annotations["org.systemd.property.Wants"] = "[\"absent.service\"]"'
	run create_and_start "$ID"
	assert_refused org.systemd.property.Wants
	assert_no_cgroup
}
