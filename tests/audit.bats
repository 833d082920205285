#!/usr/bin/env bats
# The audit log through the runtime's own commands. The gateway's and the guards' tests cover their lines.

load helpers

events() { agent-runc audit "$ID" --format json | jq -r '[.event, (.command // [])[], .status // empty] | join(" ")'; }

@test "a container's start, execs and exit are recorded in order" {
	make_bundle sleep 100
	agent-runc run --detach "$ID" </dev/null &>/dev/null 3>&-
	agent-runc exec --env KEY=hunter2 "$ID" true hunter2
	agent-runc delete --force "$ID"

	prints $'start sleep 100\nexec true $KEY\nexit' events
	refute grep -r hunter2 /var/lib/agent-runc
}

@test "a run records its status, and one under the oci profile nothing" {
	make_bundle sh -c 'exit 7'
	run -7 agent-runc-oci run "$ID"
	run agent-runc audit "$ID"
	assert_refused 'no audit log'

	run -7 agent-runc run "$ID"
	prints $'start sh -c exit 7\nexit 7' events
}

@test "--follow prints events as they happen, each once" {
	make_bundle true
	agent-runc run "$ID"
	agent-runc audit --follow --format json "$ID" >followed 3>&- &
	eventually prints 2 grep -c . followed
	agent-runc run "$ID"
	eventually prints $'start\nexit\nstart\nexit' jq -r .event followed
	kill $!
}

@test "a damaged line hides no other" {
	make_bundle true
	agent-runc run "$ID"
	sed -i '1a {"format":1,"ti' /var/lib/agent-runc/audit/*_"$ID".jsonl

	run agent-runc audit "$ID"
	assert_contains 'damaged'
	assert_contains 'status 0'
}

@test "a sandbox cannot be given the log, and does not start without one" {
	cd "$(new_dir tester)"
	as_tester agent-runc jail true
	local logs=/home/tester/.local/state/agent-runc/audit
	as_tester agent-runc jail test ! -e "$logs"
	prints '' as_tester agent-runc jail --rw "$logs" ls "$logs"
	as_tester touch /home/tester/.local/state/visible
	prints visible as_tester agent-runc jail --rw /home/tester/.local find /home/tester/.local -type f -printf %f

	chmod 500 "$logs"
	run as_tester agent-runc jail touch ran
	chmod 700 "$logs"
	assert_refused 'audit log'
	refute test -e ran
}
