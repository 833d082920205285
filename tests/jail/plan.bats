#!/usr/bin/env bats
# The config that a jail runs from: the one that a dry run prints, and the one that is saved for later commands.

load ../review/review

teardown() { [[ ! -p $H/hold ]] || release; }

# Of the one jail that is running.
saved_config() { echo "$STATE_ROOT"/jail-*/config.json; }

# bats test_tags=quick
@test "a dry run has exactly the mounts of the running jail, with review, MCP and a gateway" {
	git_project
	put .env secret
	put "$H/.config/agent-runc/profiles/agent.json" '{"mcp": [{"name": "sh", "command": ["sh"]}]}'
	local flags=(--review --allow example.test)
	jail --name work "${flags[@]}" --dry-run --format json true | jq .config >"$H/plan.json"
	hold true "${flags[@]}"
	assert_equal "$(jq .mounts "$(saved_config)")" "$(jq .mounts "$H/plan.json")"

	local mounted planned
	mounted=$(jail --name work cut -d' ' -f5 /proc/self/mountinfo | sort -u)
	planned=$(jq -r '.mounts[] | select(.type | IN("symlink", "text", "copy") | not).destination' "$H/plan.json" | sort -u)
	run echo "$planned"
	assert_line /run/mcp/bridge
	assert_line /run/sandbox
	assert_line "$PROJECT"
	assert_equal "$(comm -23 - <(echo "$mounted") <<<"$planned")" ""

	# Masks have fields of their own. The default devices are binds too, and a bind brings the mounts
	# that the host has below it.
	local others
	others=$(jq -r '.mounts[].destination, (.linux | .maskedPaths[], .readonlyPaths[])' "$H/plan.json"
		printf '/dev/%s\n' full null random tty urandom zero
		cut -d' ' -f5 /proc/self/mountinfo | grep -E '^/(usr|opt|etc)/')
	assert_equal "$(comm -13 <(sort -u <<<"$others") - <<<"$mounted")" ""
}

@test "a jail that 0.1.0 started can be joined and allowed more, and keeps the meaning of its config" {
	hold true
	local config
	config=$(saved_config)
	jq '.agentRunc |= del(.format, .shellExitCodes, .diesWithRuntime, .lockedUntilStarted, .ignoresServiceManager,
		.masksHostFiles, .gateway.reportsRefusals, .gateway.loopbackOnly)' "$config" >"$H/old.json"
	cat "$H/old.json" >"$config"
	run -127 jail --name work no-such-command
	sandbox allow work example.test

	# In today's format, the same keys mean that a missing command is the jail's own failure.
	jq '.agentRunc.format = 2' "$H/old.json" >"$config"
	run -125 jail --name work no-such-command
}
