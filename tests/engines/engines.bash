# shellcheck shell=bash disable=SC2034,SC2154
# Starting the real engines in a lab, each with the configuration that "agent-runc setup" writes. Call a start_
# function from setup_file.

# shellcheck source=tests/helpers.bash
source /opt/lab/source/tests/helpers.bash

IMAGE=localhost/box:1
EVERY_PROTOCOL='tcp4 udp4 dns4 icmp4 resolver tcp6 udp6 dns6 icmp6'

# image_archive box|pause|marked|steering: print the path of that image's archive.
image_archive() {
	local archive=/opt/lab/$1.tar config annotations={}
	case $1 in
	box) config='{"Cmd": ["sh"], "Env": ["PATH=/bin"]}' ;;
	pause) config='{"Entrypoint": ["/pause", "-P"]}' ;;
	steering) config='{"Env": ["PATH=/bin"], "WorkingDir": "/cache", "Volumes": {"/data": {}, "/tmp": {}}}' ;;
	marked) # Asks for a looser policy in every way that an image can.
		annotations='{"agent-runc.network": "open"}'
		config='{"Env": ["PATH=/bin", "AGENT_RUNC_PROFILE=oci"], "Labels": '$annotations'}'
		;;
	esac
	[[ -e $archive ]] || /opt/lab/bin/make_image.py "$1" "$ROOTFS" "$config" "$annotations" >"$archive"
	echo "$archive"
}

# Podman and Docker. Both leave a program called `engine` on PATH, which runs that client as its user.

define_engine() {
	printf '#!/bin/bash\nexec %s "$@"\n' "${*@Q}" >/usr/local/bin/engine
	chmod 755 /usr/local/bin/engine
}

# The lab has no systemd.
configure_podman() {
	cat >/etc/containers/containers.conf <<-END
		[containers]
		log_driver = "k8s-file"
		[network]
		network_backend = "netavark"
		network_config_dir = "$(new_dir "$ENGINE_USER")"
		default_rootless_network_cmd = "slirp4netns"
		[engine]
		cgroup_manager = "cgroupfs"
		events_logger = "file"
		runtime_supports_nocgroup = ["agent-runc"]
	END
}

# start_engine podman|podman-rootless|podman5|podman5-rootless|docker: sets $ENGINE and $ENGINE_USER.
start_engine() {
	export ENGINE=$1 ENGINE_USER=root
	local command=(/usr/bin/podman)
	case $ENGINE in
	docker)
		start_docker
		command=(/usr/bin/docker)
		;;
	podman5*)
		need_tool podman5
		mount --bind /etc "$LAB_CACHE/podman5/etc" # this build looks for its configuration there
		command=(env PODMAN_IGNORE_CGROUPSV1_WARNING=1 "$LAB_CACHE/podman5/bin/podman")
		;;&
	*-rootless)
		ENGINE_USER=tester
		command=("${AS_TESTER[@]}" "${command[@]}")
		;;
	esac
	[[ $ENGINE == docker ]] || configure_podman
	define_engine "${command[@]}"
	cd / || return
	load_image "$(image_archive box)"
} 3>&- 4>&-

start_docker() {
	mkdir -p /etc/docker
	echo '{"runtimes": {"flagged": {"path": "agent-runc", "runtimeArgs": ["--network=open"]}}}' >/etc/docker/daemon.json
	agent-runc setup docker >/dev/null
	background dockerd dockerd --oom-score-adjust=0 --ipv6 --fixed-cidr-v6=2001:db8:3::/64 \
		--default-ulimit nofile=4096:4096
	eventually /usr/bin/docker version
}

load_image() {
	if [[ $ENGINE == docker ]]; then engine load --input "$1"; else engine pull --quiet "oci-archive:$1"; fi >/dev/null
}

# containerd, alone or under a kubelet. Its containers get addresses of both families from the CNI bridge.

start_containerd() {
	mkdir -p /etc/cni/net.d /etc/containerd /opt/cni
	ln -s /usr/lib/cni /opt/cni/bin
	cat >/etc/cni/net.d/10-lab.conflist <<-END
		{"cniVersion": "1.0.0", "name": "lab", "plugins": [
		  {"type": "bridge", "bridge": "cni0", "isGateway": true, "ipam": {"type": "host-local",
		   "ranges": [[{"subnet": "192.0.2.0/24"}], [{"subnet": "2001:db8:3::/64"}]],
		   "routes": [{"dst": "0.0.0.0/0"}, {"dst": "::/0"}]}},
		  {"type": "portmap", "capabilities": {"portMappings": true}}]}
	END
	cat >/etc/containerd/config.toml <<-END
		version = 2
		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "localhost/pause:1"
		restrict_oom_score_adj = true
	END
	agent-runc setup containerd >/dev/null
	background containerd sh -c 'echo $$ >/run/containerd.pid && exec containerd'
	eventually ctr version
}

# A one-node cluster with no scheduler, so a pod sets `nodeName: node`.
start_kubernetes() {
	need_tool kubernetes
	ln -s "$LAB_CACHE"/kubernetes/bin/{etcd,kube-apiserver,kubectl,kubelet} /usr/local/bin
	mkdir /opt/kube
	cd /opt/kube || return
	start_api_server
	start_containerd
	ctr --namespace k8s.io images import "$(image_archive box)"
	ctr --namespace k8s.io images import "$(image_archive pause)"
	PATIENCE=90 eventually kubectl get --raw /readyz
	start_kubelet
	kubectl apply -f "$SOURCE/contrib/kubernetes/runtime-classes.yaml"
	kubectl wait --for=create --timeout=60s node/node
	kubectl wait --for=condition=Ready --timeout=60s node/node
}

start_api_server() {
	openssl genrsa -out account.key 2048
	echo lab-token,admin,1,system:masters >tokens.csv
	background etcd etcd --data-dir etcd --unsafe-no-fsync
	background kube-apiserver kube-apiserver --etcd-servers=http://127.0.0.1:2379 --cert-dir=certs \
		--token-auth-file=tokens.csv --service-account-key-file=account.key \
		--service-account-signing-key-file=account.key --service-account-issuer=https://lab \
		--service-cluster-ip-range=10.96.0.0/24 --allow-privileged --kubelet-preferred-address-types=InternalIP \
		--disable-admission-plugins=ServiceAccount,TaintNodesByCondition
	kubectl config set-cluster lab --server=https://127.0.0.1:6443 --insecure-skip-tls-verify
	kubectl config set-credentials admin --token=lab-token
	kubectl config set-context lab --cluster=lab --user=admin
	kubectl config use-context lab
}

start_kubelet() {
	# The kubelet insists on these machine-wide values: show it private files that already hold them.
	local pair file
	for pair in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
		kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
		file=$(mktemp -p .)
		echo "${pair#*=}" >"$file"
		mount --bind "$file" "/proc/sys/${pair%=*}"
	done
	cat >kubelet.yaml <<-END
		apiVersion: kubelet.config.k8s.io/v1beta1
		kind: KubeletConfiguration
		authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
		authorization: {mode: AlwaysAllow}
		cgroupDriver: cgroupfs
		failSwapOn: false
		oomScoreAdj: 0
		protectKernelDefaults: true
		evictionHard: {nodefs.available: 0%, imagefs.available: 0%}
		imageGCHighThresholdPercent: 100
		containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
	END
	background kubelet kubelet --config kubelet.yaml --kubeconfig ~/.kube/config --node-ip 198.51.100.1 \
		--hostname-override node
}

# What holds under every engine. Each takes the command that runs a program in the container.

# The kernel answers a ping before the mock logs it, so a control's may still be queued. The mock's own come after.
clear_outside_log() {
	: >"$OUTSIDE_LOG"
	outside "$ROOTFS/bin/reach" itself >/dev/null
	eventually grep -x "icmp $OUTSIDE4" "$OUTSIDE_LOG"
	eventually grep -x "icmp $OUTSIDE6" "$OUTSIDE_LOG"
	: >"$OUTSIDE_LOG"
}

# assert_no_egress CMD...: every protocol is refused at once, and the mock internet sees nothing.
assert_no_egress() {
	clear_outside_log
	prints nothing "$@" reach sandboxed
	assert_equal "$(<"$OUTSIDE_LOG")" ''
}

# assert_egress CMD...: the control. IPv6 can take a moment to come up.
assert_egress() { eventually prints "$EVERY_PROTOCOL" "$@" reach control; }

assert_no_capabilities() {
	run "$@" grep -E '^(Cap|NoNewPrivs)' /proc/self/status
	assert_output "$(printf 'Cap%s:\t0000000000000000\n' Inh Prm Eff Bnd Amb && printf 'NoNewPrivs:\t1')"
}

assert_capabilities() {
	run "$@" grep CapEff /proc/self/status
	assert_matches '^CapEff:.0*[1-9a-f]'
}

# memory_limit CMD...: print the container's own view of it, on cgroup v1 or v2.
memory_limit() { "$@" sh -c 'cd /sys/fs/cgroup; cat memory.max 2>/dev/null || cat memory/memory.limit_in_bytes'; }

# writable CMD...: print which of the usual places can be written.
writable() {
	"$@" sh -c 'for dir in / /bin /etc /home /www "$PWD" /tmp /var/tmp /run "$HOME"; do
		touch "$dir/written" 2>/dev/null && echo "$dir"; done | xargs'
}

# The lab host's own network works, and holds no rule of ours.
assert_host_network_untouched() {
	prints "$EVERY_PROTOCOL" "$ROOTFS/bin/reach" host
	run nft list tables
	refute_contains agent
}

# people_image: print the path of an archive of localhost/people:1, in which `user` owns /home/user, and `claude` is a
# stand-in that runs its argument as a script.
people_image() {
	local root
	root=$(new_dir)
	cp -a "$ROOTFS/." "$root"
	install -o 1000 -g 1000 -D /dev/null "$root/home/user/.profile"
	chown 1000:1000 "$root/home/user"
	printf '#!/bin/sh\nexec sh -c "$1"\n' >"$root/bin/claude"
	chmod 755 "$root/bin/claude"
	/opt/lab/bin/make_image.py people "$root" '{"Cmd": ["sh"], "Env": ["PATH=/bin"]}' >"$root.tar"
	echo "$root.tar"
}
PEOPLE=localhost/people:1

# Puts tester in the group that may use Docker.
admit_tester() {
	sed -i '/^engine-users:/d' /etc/group
	echo engine-users:x:1600:tester >>/etc/group
	chgrp 1600 /run/docker.sock
}
