#!/usr/bin/env bats
# Presets under isolation=vm. It takes a boot, so `make check-agents` runs it.
# shellcheck disable=SC2016,SC2034

load ../agents

setup_file() { start_api; }

vm_jail() { jail --isolation vm --vm-kernel "$("$SOURCE/tests/vm/kernel")"/boot/vmlinuz-* "$@"; }

@test "a guest uses the key without having it, and keeps the agent's state" {
	VARIABLES=("ANTHROPIC_API_KEY=$KEY")
	vm_jail --profile claude sh -c 'busybox wget -qO /dev/null $ANTHROPIC_BASE_URL && echo $ANTHROPIC_API_KEY >~/.claude/seen'
	prints "$KEY" api_header x-api-key
	prints agent-runc-keeps-this-key-outside cat "$STORE"/agents/v2/claude/*/.claude/seen
}

@test "a stdio MCP server, which a guest could not reach, is refused" {
	put_profile agent '{"mcp": [{"name": "a", "command": ["cat"]}]}'
	run -125 vm_jail true
	assert_contains "virtual machine"
}
