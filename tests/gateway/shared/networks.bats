#!/usr/bin/env bats
# The gateway among an engine's networks. Each link to this file runs it under the engine that the link names.

load gateway
load ../engines/engines

DOOR=$(basename "$BATS_TEST_FILENAME" -networks.bats)

is_wanted() { [[ $DOOR != podman || ${SLOW-} ]]; }

setup_file() { if is_wanted; then start_engine "$DOOR"; fi; }

setup() {
	is_wanted || skip "repeats what rootless Podman and Docker show: set SLOW=1"
	cd / || return
	set_profile '{"allow": ["good.test", "db:8080"]}'
	: >"$OUTSIDE_LOG"
}

teardown() {
	is_wanted || return 0
	# One that is just ending cannot be killed.
	engine ps --quiet | xargs -r engine kill &>/dev/null || true
	eventually no_gateway
}

only_podman() { [[ $ENGINE == podman* ]] || skip "Docker has no such thing"; }
once() { engine run --rm --runtime agent-runc "$@"; }
serve() { engine run --detach --rm --runtime "${RUNTIME:-agent-runc}" "$@" "$IMAGE" httpd -f -p 8080 -h /www; }
GET=(timeout 20 wget -qO-)

@test "a neighbour is reached by its allowed name alone, and outside names still resolve" {
	engine network create neighbours
	RUNTIME=agent-runc-oci serve --network neighbours --name db
	RUNTIME=agent-runc-oci serve --network neighbours --name other
	box=$(serve --network neighbours)

	eventually prints inside engine exec "$box" "${GET[@]}" http://db:8080/
	prints outside engine exec "$box" "${GET[@]}" http://good.test/
	eventually prints inside engine exec db "${GET[@]}" http://other:8080/
	: >"$OUTSIDE_LOG"
	refute engine exec "$box" "${GET[@]}" http://other:8080/
	refute engine exec "$box" "${GET[@]}" "http://$(engine exec other hostname -i):8080/"
	refute engine exec "$box" "${GET[@]}" http://bad.test/
	assert_equal "$(<"$OUTSIDE_LOG")" ''
}

@test "with --network none an allowed host stays out of reach" {
	refute once --network none "$IMAGE" "${GET[@]}" http://good.test/
	assert_equal "$(<"$OUTSIDE_LOG")" ''
	prints outside once "$IMAGE" "${GET[@]}" http://good.test/
}

@test "a name from --add-host is allowed like any other" {
	prints outside once --add-host "db:$OUTSIDE4" "$IMAGE" "${GET[@]}" http://db:8080/
	refute once --add-host "other:$OUTSIDE4" "$IMAGE" "${GET[@]}" http://other:8080/
}

@test "a network that is wired after create works too" {
	only_podman
	prints outside once --uidmap 0:1:2000 "$IMAGE" "${GET[@]}" http://good.test/
}

@test "published ports still work, and a run on a terminal ends with its container" {
	serve --publish 8081:8080
	eventually prints inside curl --silent http://127.0.0.1:8081/
	run on_terminal expect:outside -- engine run --rm -it --runtime agent-runc "$IMAGE" "${GET[@]}" http://good.test/
	assert_success
}

@test "under compat, root can neither take the gateway's mark nor pass as its user" {
	install -D -m 644 /etc/agent-runc/profiles/{agent,compat}.json
	box=$(RUNTIME=agent-runc-compat serve --volume=/{usr:/usr,lib:/lib,lib64:/lib64}:ro)
	marked=(/usr/bin/socat -T 5 - "TCP:$OUTSIDE4:7,setsockopt-int=1:36:$((0x61720000))")

	run engine exec --interactive "$box" "${marked[@]}" <<<forged
	assert_contains 'not permitted'
	prints nothing engine exec --user 65534:65534 "$box" reach forged
	refute_outside forged
	prints outside engine exec "$box" "${GET[@]}" http://good.test/
}

@test "a container cannot answer its own gateway in a resolver's name" {
	box=$(RUNTIME=agent-runc-compat serve --volume=/{usr:/usr,lib:/lib,lib64:/lib64}:ro)
	send_from() { engine exec "$box" /usr/bin/socat -u EXEC:id "UDP-SENDTO:127.0.0.1:9,bind=$1"; }
	send_from 127.0.0.11:54
	run send_from 127.0.0.11:53
	assert_contains 'not permitted'
}

@test "the gateway keeps one capability, and no root" {
	prints outside engine exec "$(serve)" "${GET[@]}" http://good.test/
	run grep -E '^(Uid|CapPrm|Seccomp):' "/proc/$(gateways)/status"
	assert_matches $'^Uid:\t[1-9].*CapPrm:\t0000000000001000\nSeccomp:\t2$'
}

@test "containers of one network share a gateway, which lasts as long as any of them" {
	first=$(serve)
	second=$(engine run --detach --rm --runtime agent-runc --network "container:$first" "$IMAGE" sleep 600)
	assert_equal "$(gateways | wc -l)" 1
	kill -KILL "$(engine inspect --format '{{.State.Pid}}' "$first")"
	eventually refute engine exec "$first" true
	engine exec "$second" true
	gateways
}

@test "a container may not join a network whose rules differ from its own, either way" {
	wide=$(serve)
	set_profile '{}'
	narrow=$(serve)
	run once --network "container:$wide" "$IMAGE" true
	assert_failure
	assert_contains 'each would get what the other may reach'

	set_profile '{"allow": ["good.test"]}'
	run once --network "container:$narrow" "$IMAGE" true
	assert_failure
	assert_contains 'each would get what the other may reach'
	refute engine exec "$narrow" "${GET[@]}" http://good.test/
}

@test "sandbox allow starts a gateway for a container that had none, unless lockdown shares its network" {
	set_profile '{}'
	owner=()
	[[ $ENGINE_USER == root ]] || owner=(as_tester)
	box=$(serve)
	locked=$(engine run --detach --rm --runtime agent-runc-lockdown --network "container:$box" "$IMAGE" sleep 600)
	run "${owner[@]}" agent-runc sandbox allow "$box" good.test
	assert_refused lockdown
	no_gateway

	engine kill "$locked"
	eventually refute engine exec "$locked" true
	"${owner[@]}" agent-runc sandbox allow "${box:0:12}" good.test
	prints outside engine exec "$box" "${GET[@]}" http://good.test/
	refute engine exec "$box" "${GET[@]}" http://bad.test/

	run engine run --rm --runtime agent-runc-lockdown --network "container:$box" "$IMAGE" true
	assert_failure
	assert_contains 'which has a way out'
}

@test "host-port leads to the host's loopback" {
	background local busybox httpd -f -p 127.0.0.1:8000 -h "$ROOTFS/www"
	set_profile '{"host-port": ["8000"]}'
	eventually prints inside once "$IMAGE" "${GET[@]}" http://127.0.0.1:8000/
}

@test "a resolv.conf that the container could write is refused" {
	file=$(new_dir "$ENGINE_USER")/resolv.conf
	echo "nameserver $OUTSIDE4" >"$file"
	prints outside once --volume "$file:/etc/resolv.conf:ro" "$IMAGE" "${GET[@]}" http://good.test/
	run once --volume "$file:/etc/resolv.conf" "$IMAGE" true
	assert_failure
	assert_contains 'choose where an allowed name leads'
}
