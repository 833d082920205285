#!/usr/bin/env bats
# The recipe of docs/agents.md, with a real kubelet.
# shellcheck disable=SC2016

load ../agents
load ../../engines/engines

@test "a pod's requests get the node's key, which the pod does not have" {
	start_api
	start_kubernetes
	install -D <(echo '{"extends": "claude"}') /etc/agent-runc/profiles/agent.json
	install -D -m 600 <(echo "$KEY") /var/lib/agent-runc/keys/ANTHROPIC_API_KEY
	kubectl run agent --image "$IMAGE" --overrides '{"spec": {"nodeName": "node", "runtimeClassName": "agent-runc"}}' \
		-- sleep 600
	kubectl wait --for=condition=Ready --timeout=90s pod/agent || { kubectl get events && false; }

	prints agent-runc-keeps-this-key-outside kubectl exec agent -- \
		sh -c 'wget -qO /dev/null $ANTHROPIC_BASE_URL && echo $ANTHROPIC_API_KEY'
	prints "$KEY" api_header x-api-key
	refute_key_in /run/containerd/runc /var/lib/agent-runc/audit
	refute test -e /var/lib/agent-runc/agents
}
