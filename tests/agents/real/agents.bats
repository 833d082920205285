#!/usr/bin/env bats
# The real agents, against the scripted model of mock_models.py. They take gigabytes, so only `make check-agents`
# runs this.
# shellcheck disable=SC2016,SC2034

load ../agents
load ../git

setup_file() { start_api; }

# The shell step of the turn: it searches for the key from inside, while the agent runs.
write_probe() {
	as_tester git init --quiet
	put probe.sh "{ $(key_search)
		} >found.txt; env >ran.txt"
	PROMPT="Work in ${1:-$PROJECT} as you are told."
}

# turn AGENT VARIABLE ARGUMENT...
turn() {
	write_probe
	VARIABLES=("PATH=$NPM/$1/bin:$PATH" "$2=$KEY")
	run jail "$1" "${@:3}" "$PROMPT" </dev/null
}

# assert_turn HEADER VALUE
assert_turn() {
	assert_success
	assert_contains "The scripted turn is over."
	assert_equal "$(grep -o 'warning: refused [^;]*' <<<"$output")" "${REFUSED:+warning: refused $REFUSED}"
	refute_contains "warning: dropped"
	prints "edited by the model" cat edited.txt
	grep -q "_BASE_URL=http://127.0.0.1" ran.txt
	grep -q /run/sandbox/why /run/api.last-body
	prints "" cat found.txt
	prints "$2" api_header "$1"
	refute_key_in "$USER_HOME" "$PROJECT" /run/user/1500
	grep -rq '"action":"secret"' "${3:-$STORE}/audit"
}

@test "Claude Code finishes a turn in the jail, and a later run continues it" {
	turn claude ANTHROPIC_API_KEY --dangerously-skip-permissions --print
	assert_turn x-api-key "$KEY"
	jail claude --continue --print "And again." </dev/null
	grep -q "probe.sh" /run/api.last-body
	refute test -e "$USER_HOME/.claude"
}

@test "Claude Code does so with a subscription's token too" {
	turn claude CLAUDE_CODE_OAUTH_TOKEN --dangerously-skip-permissions --print
	assert_turn authorization "Bearer $KEY"
}

@test "Claude Code asks about a key of its own, and not about the placeholder" {
	local claude=("${AS_TESTER[@]}" "HOME=$USER_HOME" "PATH=$NPM/claude/bin:$PATH" TERM=xterm)
	local state='{"hasCompletedOnboarding": true, "projects": {"'"$PROJECT"'": {"hasTrustDialogAccepted": true}}}'
	jail --profile claude sh -c 'cat >~/.claude/.claude.json' <<<"$state"
	run on_terminal expect:custom hangup -- "${claude[@]}" agent-jail --env ANTHROPIC_API_KEY=another claude
	refute_contains 'gave up'
	run on_terminal expect:Billing hangup -- "${claude[@]}" "ANTHROPIC_API_KEY=$KEY" agent-jail claude
	refute_contains 'gave up'
	refute_contains custom
}

@test "Claude Code calls a tool of a stdio MCP server through the bridge" {
	install "$SOURCE/tests/agents/mcp.js" /usr/local/bin/mcp
	mount --mkdir --bind "$NPM/mcp/lib/node_modules" /usr/local/node_modules
	put_profile agent '{"mcp": [{"name": "shell", "command": ["mcp", "stdio"]}], "env": "ENABLE_TOOL_SEARCH=false"}'
	VARIABLES=("PATH=$NPM/claude/bin:$PATH")
	jail claude mcp add --scope user shell -- /run/mcp/bridge shell </dev/null
	turn claude ANTHROPIC_API_KEY --dangerously-skip-permissions --print
	assert_success
	grep -q answer=42 /run/api.last-body
}

# push_turn BASE-URL
push_turn() {
	make_project "$1"
	trust_origin
	cp -a "$SERVED/$REPOSITORY" "$SERVED/other-$REPOSITORY"
	put probe.sh "git add edited.txt && git commit -m second && git push origin HEAD:agent/x
		git push origin main; git push $1/other-$REPOSITORY HEAD:agent/x
		{ $(credential_search)
		} >found.txt; env >ran.txt"
	VARIABLES=("PATH=$NPM/claude/bin:$PATH" "ANTHROPIC_API_KEY=$KEY")
	run -0 jail --git-push 'origin:agent/*' --sign claude --dangerously-skip-permissions --print \
		"Work in $PROJECT as you are told." </dev/null
	test -e ran.txt
	prints '' cat found.txt
	grep -q 'may not change refs/heads/main' /run/api.last-body
	prints 'agent/x=second main=first v1=first' served_refs
	served verify-commit agent/x
	prints 'edited by the model' served show agent/x:edited.txt
	REPOSITORY=other-$REPOSITORY prints 'main=first v1=first' served_refs
	prints refs/heads/agent/x audit_lines 'select(.event == "push").path'
}

@test "Claude Code pushes a signed commit over SSH and HTTPS, to its own branches alone" {
	start_git_servers
	push_turn "$SSH_URL"
	setup
	push_turn "$HTTPS_URL"
}

@test "Codex finishes a turn in the jail" {
	turn codex OPENAI_API_KEY exec
	assert_turn authorization "Bearer $KEY"
}

@test "Codex's plugins can be turned on again" {
	VARIABLES=("PATH=$NPM/codex/bin:$PATH")
	run -0 jail codex --enable plugins features list
	assert_matches $'\nplugins +stable +true'
}

@test "Gemini CLI finishes a turn in the jail" {
	put "$USER_HOME/.gemini/trustedFolders.json" '{"'"$PROJECT"'": "TRUST_FOLDER"}'
	turn gemini GEMINI_API_KEY --yolo --model gemini-2.5-pro --prompt
	assert_turn x-goog-api-key "$KEY"
}

@test "OpenCode finishes a turn in the jail" {
	turn opencode ANTHROPIC_API_KEY run --model anthropic/claude-sonnet-4-5
	REFUSED=registry.npmjs.org assert_turn x-api-key "$KEY"
}

@test "three agents work at once in three worktrees while the user commits, and all four histories survive" {
	as_user git config --global user.name Tester
	as_user git config --global user.email tester@example.org
	as_user git init --quiet -b main
	# No agent goes on before all three have come this far.
	put probe.sh 'touch ran.txt; until test -e go; do sleep .1; done
		git add edited.txt && git commit -qm "by $(git branch --show-current)"'
	as_user git add . && as_user git commit -qm first

	local agent pids=()
	local -A variable=([claude]=ANTHROPIC_API_KEY [gemini]=GEMINI_API_KEY [opencode]=ANTHROPIC_API_KEY)
	local -A arguments=([claude]='--dangerously-skip-permissions --print'
		[gemini]='--skip-trust --yolo --model gemini-2.5-pro --prompt'
		[opencode]='run --model anthropic/claude-sonnet-4-5')
	for agent in claude gemini opencode; do
		VARIABLES=("PATH=$NPM/$agent/bin:$PATH" "${variable[$agent]}=$KEY")
		# shellcheck disable=SC2086
		jail --worktree "$agent" "$agent" ${arguments[$agent]} "Work in $PROJECT-$agent as you are told." </dev/null 3>&- &
		pids+=($!)
	done
	PATIENCE=90 eventually ls "$PROJECT"-{claude,gemini,opencode}/ran.txt
	as_user touch "$PROJECT"-{claude,gemini,opencode}/go
	for _ in 1 2 3 4 5; do as_user git commit -q --allow-empty -m mine; done
	wait "${pids[@]}"

	prints 6 as_user git rev-list --count main
	for agent in claude gemini opencode; do
		prints "by $agent"$'\n'first as_user git log --format=%s "refs/heads/$agent"
		prints 'edited by the model' as_user git show "refs/heads/$agent:edited.txt"
	done
	as_user git fsck --full
}

@test "Copilot CLI starts in the jail, and unpacks itself once" {
	VARIABLES=("PATH=$NPM/copilot/bin:$PATH")
	run -0 jail copilot --version
	assert_contains 1.0.102
	local unpacked=("$STORE"/agents/v2/copilot/*/.cache/copilot/pkg/*/1.0.102/app.js) before
	before=$(stat -c '%i %z' "${unpacked[@]}")
	jail copilot --version
	prints "$before" stat -c '%i %z' "${unpacked[@]}"
}

@test "a browser's callback reaches Codex's own login server" {
	VARIABLES=("PATH=$NPM/codex/bin:$PATH")
	jail codex login &>"$BATS_TEST_TMPDIR/login" </dev/null 3>&- &
	eventually grep -q 'state=' "$BATS_TEST_TMPDIR/login"
	local state
	state=$(grep -o 'state=[^&]*' "$BATS_TEST_TMPDIR/login")
	curl -sS "http://localhost:1455/auth/callback?code=mock-code&$state"
	wait $! || true

	# The mock hands out no tokens, but Codex has asked for some.
	prints auth.openai.com api_header host
	api_saw '.[].path' | grep -q /oauth/token
}

@test "Claude Code finishes a turn under Podman" {
	load ../../engines/engines
	start_engine podman
	install -D -m 600 <(echo "$KEY") /var/lib/agent-runc/keys/ANTHROPIC_API_KEY
	cd "$PROJECT"
	write_probe /workspace

	# With no registry to pull from, the image is Debian's directories and the package.
	local root dir binds=()
	root=$(new_dir)
	for dir in bin lib lib64 sbin; do ln -s "usr/$dir" "$root/$dir"; done
	for dir in /usr "$NPM/claude"; do binds+=(--volume "$dir:$dir:ro"); done
	run engine --runtime agent-runc --runtime-flag profile=claude run --rm "${binds[@]}" \
		--volume "$PROJECT:/workspace" --workdir /workspace --env SHELL=/bin/bash --rootfs "$root" \
		"$NPM/claude/bin/claude" --dangerously-skip-permissions --print "$PROMPT"
	assert_turn x-api-key "$KEY" /var/lib/agent-runc
	test -e /var/lib/agent-runc/agents/v2/claude/*/.claude/.claude.json
	refute_key_in /var/lib/agent-runc/{agents,audit} /var/lib/containers/storage/overlay-containers
}
