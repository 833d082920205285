#!/usr/bin/env bats
# The runtime that engines run, and the user's tool, to which it hands all but runc's commands.

load ../helpers

setup() { cd "$(new_dir)" || return; }

tool_functions_in() {
	nm --defined-only "$(command -v "$1")" |
		grep -E ' [TDR] ((jail|vm|doctor|runtimes)_[a-z_]+|[a-z]+_engine|(setup|sandbox|audit|complete)_command)$'
}

@test "the runtime holds none of the tool's code" {
	run -0 tool_functions_in agent-jail
	for name in jail_command vm_guest_main podman_engine doctor_examine sandbox_command; do assert_contains "$name"; done
	run tool_functions_in agent-runc
	assert_output ''
}

@test "the runtime answers an engine by itself, and names the tool when a command needs it" {
	cp "$(command -v agent-runc)" .
	./agent-runc --version
	./agent-runc features
	./agent-runc --root ./state list
	run -1 ./agent-runc schema
	assert_refused "agent-jail is missing from $PWD"

	ln -s agent-runc agent-jail
	run -1 timeout 10 ./agent-runc schema
	assert_refused "agent-jail is missing from $PWD"

	cp --remove-destination "$(command -v agent-jail)" .
	./agent-runc schema | jq -e .properties
}

@test "the name and the global flags survive the handover" {
	agent-runc spec
	prints 'The policy changes nothing: the config runs as written.' agent-runc-oci explain
	prints 'The policy changes nothing: the config runs as written.' agent-runc --profile oci explain
	run -0 agent-runc explain
	assert_contains 'ASKED BY'

	run -3 agent-runc --log log --log-format json doktor
	prints 'unknown command "doktor"; did you mean "doctor"?' jq -r .msg log
}

@test "setup registers the runtime, and not the tool that runs it" {
	run -0 agent-runc setup docker --print --file daemon.json
	prints /usr/local/bin/agent-runc jq -r '.runtimes["agent-runc"].path' <<<"$output"
	refute_contains agent-jail
}
