#!/usr/bin/env bats
# Real programs behind the allowlist. Each link to this file, one directory up, runs it through the front door
# that the link is named after. The tests share one sandbox, so their order matters.

load gateway
load ../engines/engines

DOOR=$(basename "$BATS_TEST_FILENAME" .bats)
SHARED=(/usr /lib /lib64 "$KIT")

# The gateway treats all programs alike, so by default only the jail waits for those that are slow to start.
CLIENTS='curl git-https git-ssh'
[[ $DOOR != jail && ! ${SLOW-} ]] || CLIENTS='curl fetch git-https git-ssh npm pip psql'

start_jail() {
	enter_project
	background jail "${AS_TESTER[@]}" agent-runc jail --ro "$KIT" sleep 600
	eventually inside true
}

start_pod() {
	jq -n --arg image "$IMAGE" '$ARGS.positional | to_entries | map(.name = "v\(.key)") | {
		apiVersion: "v1", kind: "Pod", metadata: {name: "box"},
		spec: {nodeName: "node", runtimeClassName: "agent-runc", dnsPolicy: "Default",
			dnsConfig: {searches: ["svc.cluster.test"], options: [{name: "ndots", value: "5"}]},
			volumes: map({name, hostPath: {path: .value}}),
			containers: [{name: "box", image: $image, command: ["/pause", "-P"],
				volumeMounts: map({name, mountPath: .value, readOnly: true})}]}}' --args "${SHARED[@]}" |
		kubectl create -f -
	kubectl wait --for=condition=Ready --timeout=90s pod/box || { kubectl get events && false; }
}

start_container() {
	local dir options=()
	for dir in "${SHARED[@]}"; do [[ ! -e $dir ]] || options+=(--volume "$dir:$dir:ro"); done
	engine run --runtime agent-runc --detach --name box "${options[@]}" "$IMAGE" /pause -P
}

box_id() {
	case $DOOR in
	jail) as_tester agent-runc list --quiet ;;
	kubernetes) kubectl get pod box --output 'jsonpath={.status.containerStatuses[0].containerID}' | cut -d/ -f3 ;;
	*) engine inspect --format '{{.Id}}' box | cut -c-12 ;;
	esac
}

inside() {
	case $DOOR in
	jail) as_tester agent-runc exec "$(box_id)" "$@" ;;
	kubernetes) kubectl exec box -- "$@" ;;
	*) engine exec box "$@" ;;
	esac
}

as_owner() { if [[ $DOOR == @(jail|*-rootless) ]]; then as_tester "$@"; else "$@"; fi; }
clients() { inside env CLIENTS="$CLIENTS" "$KIT/clients" "$@"; }
fetch() { inside /usr/bin/curl --silent --max-time 20 "$@"; }

is_wanted() { [[ $DOOR != kubernetes || ${SLOW-} ]]; }

setup_file() {
	is_wanted || return 0
	start_services "$CLIENTS"
	set_profile '{"allow": ["good.test", "good.test:22", "good.test:5432"]}'
	case $DOOR in
	jail) start_jail ;;
	kubernetes) start_kubernetes && start_pod ;;
	*) start_engine "$DOOR" && start_container ;;
	esac
} 3>&- 4>&-

setup() {
	is_wanted || skip "starts a second cluster: set SLOW=1"
	: >"$OUTSIDE_LOG"
}

assert_only_the_allowed_host() {
	prints nothing inside "$KIT/reach" secret
	refute fetch http://bad.test/
	refute fetch "http://$OUTSIDE4/raw"
	refute fetch "http://[$OUTSIDE6]/raw"
	refute grep -vE ' good.test( |$)' "$OUTSIDE_LOG"
	prints outside fetch http://good.test/
}

@test "real programs reach an allowed host with no proxy variables" {
	run inside env
	refute grep -i proxy <<<"$output"
	prints "$CLIENTS" clients good.test
}

@test "each of them fails for another host, whose name the resolver never sees" {
	prints '' clients bad.test
	refute_outside bad.test
}

@test "each of them fails for another port of the allowed host" {
	prints '' clients good.test other
	refute_outside https
}

@test "raw addresses, UDP, ICMP and IPv6 get nowhere" {
	assert_only_the_allowed_host
}

@test "the same holds after a restart" {
	local before
	before=$(gateways)
	case $DOOR in
	jail) skip "a jail is not restarted" ;;
	kubernetes)
		id=$(box_id)
		inside kill 1 || true
		eventually refute prints "$id" box_id
		PATIENCE=60 eventually inside true
		prints "$before" gateways
		;;
	*)
		engine restart --time 0 box
		is_replaced() { [[ $(gateways) =~ ^[0-9]+$ && $(gateways) != "$before" ]]; }
		eventually is_replaced
		;;
	esac
	assert_only_the_allowed_host
}

@test "sandbox allow opens the other host and ports, so it was the allowlist that stopped them" {
	as_owner agent-runc sandbox allow "$(box_id)" bad.test:{8443,2222,5433} "$OUTSIDE4"
	prints "$CLIENTS" clients bad.test other
	prints outside fetch "http://$OUTSIDE4/raw"
}

@test "once the gateway is killed, nothing gets out" {
	kill -KILL "$(gateways)"
	eventually no_gateway
	prints nothing inside "$KIT/reach" secret
	refute fetch http://good.test/
	refute fetch "http://$OUTSIDE4/raw"
	assert_equal "$(<"$OUTSIDE_LOG")" ''

	run as_owner agent-runc sandbox allow "$(box_id)" good.test
	assert_refused 'the gateway has ended'
}
