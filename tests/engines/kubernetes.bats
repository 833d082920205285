#!/usr/bin/env bats
# A real kubelet, with the RuntimeClasses and the example pod of contrib/kubernetes.

load engines

# create_pod NAME [FILTER]: the example pod, edited by jq.
create_pod() {
	kubectl create --dry-run=client --output json -f "$SOURCE/contrib/kubernetes/pod.yaml" |
		jq --arg name "$1" ".metadata.name = \$name | .spec.nodeName = \"node\" | ${2:-.}" | kubectl create -f -
}

# Pods take seconds to start, so all start here, together.
setup_file() {
	start_kubernetes
	ctr --namespace k8s.io images tag "$IMAGE" docker.io/library/busybox:stable
	create_pod agent '.spec.containers[0].ports[0].hostPort = 8081 |
		.spec.containers += [{name: "second", image: "busybox:stable", command: ["sleep", "600"]}]'
	create_pod control '.spec.runtimeClassName = "agent-runc-oci"'
	create_pod compat '.spec.runtimeClassName = "agent-runc-compat"'
	create_pod lockdown '.spec.runtimeClassName = "agent-runc-lockdown" |
		.spec.containers[0].command = ["httpd", "-f", "-p", "8080", "-h", "/www"]'
	create_pod annotated '.metadata.annotations["agent-runc.network"] = "open"'
	create_pod host-network '.spec.hostNetwork = true'
	create_pod privileged '.spec.containers[0].securityContext.privileged = true'
	kubectl wait --for=condition=Ready --timeout=90s pod/{agent,control,compat,lockdown} || { kubectl get events && false; }
}

inside() { kubectl exec "$1" --container agent -- "${@:2}"; }
events_hold() { kubectl get events --field-selector "involvedObject.name=$1" | grep -- "$2"; }

@test "a pod that passed its readiness probe serves its own address and its host port" {
	prints hello curl --silent --max-time 20 "http://$(kubectl get pod agent --output 'jsonpath={.status.podIP}'):8080/"
	prints hello outside curl --silent --max-time 20 http://198.51.100.1:8081/
}

@test "a pod's containers share localhost" {
	prints hello kubectl exec agent --container second -- wget -qO- http://127.0.0.1:8080/
}

@test "nothing leaves a pod" {
	assert_egress inside control
	for pod in agent compat lockdown; do assert_no_egress inside "$pod"; done
}

@test "a pod reaches a host and port once that is allowed, and no other port" {
	id=$(kubectl get pod compat --output 'jsonpath={.status.containerStatuses[0].containerID}')
	refute inside compat timeout 20 wget -qO- "http://$OUTSIDE4/"
	agent-runc sandbox allow "${id##*/}" "$OUTSIDE4:80"
	prints outside inside compat timeout 20 wget -qO- "http://$OUTSIDE4/"
	refute inside compat timeout 20 wget -qO- "http://$OUTSIDE4:8080/"
}

@test "each RuntimeClass leaves its own places writable" {
	prints '/workspace /tmp /var/tmp /run /root' writable inside agent
	prints '/tmp /var/tmp /run /root' writable inside lockdown
	for pod in compat control; do
		prints '/ /bin /etc /home /www /workspace /tmp /var/tmp /run /root' writable inside "$pod"
	done
}

@test "kubectl exec has no capabilities" {
	assert_no_capabilities inside agent
	assert_capabilities inside control
}

@test "kubectl exec gives a terminal and passes on the status" {
	run on_terminal 'expect:# ' 'send:tty\n' expect:/dev/pts/ 'send:exit 7\n' -- kubectl exec -it agent -c agent -- sh
	assert_status 7
}

@test "a running container's memory limit can be resized" {
	prints 268435456 memory_limit inside compat
	kubectl patch pod compat --subresource resize \
		--patch '{"spec": {"containers": [{"name": "agent", "resources": {"limits": {"memory": "512Mi"}}}]}}'
	eventually prints 536870912 memory_limit inside compat
}

@test "the kubelet reports a container's use of memory" {
	memory() {
		kubectl get --raw /api/v1/nodes/node/proxy/stats/summary |
			jq -e '.pods[] | select(.podRef.name == "agent") | .containers[0].memory.workingSetBytes > 0'
	}
	PATIENCE=40 eventually memory
}

@test "hostNetwork and privileged are refused, and the host's network is untouched" {
	eventually events_hold host-network 'network.*agent-runc-oci'
	eventually events_hold privileged 'privileged.*agent-runc-oci'
	assert_host_network_untouched
}

@test "an annotation that would loosen the policy stops the pod" {
	eventually events_hold annotated agent-runc.network
}

@test "deleting a pod leaves no container or cgroup" {
	uid=$(kubectl get pod agent --output 'jsonpath={.metadata.uid}')
	id=$(kubectl get pod agent --output 'jsonpath={.status.containerStatuses[0].containerID}')
	kubectl delete pod agent --timeout=60s
	eventually prints '' find /run/containerd/runc /sys/fs/cgroup -name "${id##*/}" -o -name "*$uid*"
}

# The image is what contrib/kubernetes/Containerfile makes, less the registry. It takes the lab's only copy.
move_installation_into_image() {
	local root
	root=$(new_dir)
	cp -a "$ROOTFS/." "$root"
	cp "$SOURCE/contrib/kubernetes/install-on-node" "$root/bin"
	mkdir "$root/payload"
	(cd / && cp -a --parents usr/local/{bin/agent-*,libexec/agent-runc,share/agent-runc} "$root/payload")
	/opt/lab/bin/make_image.py agent-runc-installer "$root" '{"Env": ["PATH=/bin"]}' | ctr --namespace k8s.io images import -
	agent-runc setup containerd --undo
	rm -r /usr/local/{bin/agent-*,libexec/agent-runc,share/agent-runc}
}

# Stands in for systemd: the restart happens outside the pod that asks for it.
mock_systemctl() {
	mkfifo /run/systemctl
	printf '#!/bin/sh\necho "$*" >/run/systemctl\n' | install /dev/stdin /usr/local/bin/systemctl
	background systemctl bash -c 'while read -r request </run/systemctl; do
		echo "$request"
		old=$(</run/containerd.pid)
		kill "$old" && tail --pid="$old" --sleep-interval=.1 --follow /dev/null
		containerd &>>/var/log/containerd.log &
		echo $! >/run/containerd.pid
	done'
}

# The cluster has no controller, so this makes the DaemonSet's pod as one would.
run_installer() {
	kubectl --namespace kube-system get daemonset agent-runc --output json |
		jq --arg name "$1" '.spec.template | .apiVersion = "v1" | .kind = "Pod" | .metadata.name = $name |
			.spec.nodeName = "node" | del(.spec.initContainers[0].securityContext.appArmorProfile)' |
		kubectl --namespace kube-system create -f -
	kubectl --namespace kube-system wait --for=condition=Ready --timeout=60s "pod/$1" ||
		{ kubectl --namespace kube-system logs "$1" --container install && false; }
}

@test "the DaemonSet installs the runtime on a node, with the profiles of its ConfigMap" {
	kubectl delete pods --all --timeout=60s
	move_installation_into_image
	mock_systemctl
	kubectl apply -f "$SOURCE/contrib/kubernetes/daemon-set.yaml"
	run_installer first
	create_pod npm '.spec.runtimeClassName = "agent-runc-npm"'
	kubectl wait --for=condition=Ready --timeout=60s pod/npm
	prints false inside npm sh -c 'echo $npm_config_audit'
	assert_no_capabilities inside npm

	run_installer again
	prints 'restart containerd' cat /var/log/systemctl.log
}

@test "a profile that leaves the ConfigMap leaves the node, and the node's own stay" {
	echo '{}' >/etc/agent-runc/profiles/local.json
	kubectl delete pod npm --timeout=60s
	kubectl --namespace kube-system patch configmap agent-runc-profiles --patch '{"data": {"npm.json": null}}'
	kubectl --namespace kube-system delete pods --all --timeout=60s
	run_installer last
	prints local.json ls /etc/agent-runc/profiles
	refute grep npm /etc/containerd/config.toml
}
