#!/usr/bin/env bats
# Presets, with a shell under each agent's name. real/agents.bats runs the agents themselves.
# shellcheck disable=SC2016

load agents

setup_file() {
	start_api
	local name
	for name in claude codex gemini mine; do
		# It drops the arguments that the preset puts first.
		printf '#!/bin/bash\nexec bash -c "${@: -1}"\n' >"/usr/local/bin/$name"
		chmod 755 "/usr/local/bin/$name"
	done
}

@test "every shipped preset loads, and says what is not confirmed" {
	local file name
	for file in /usr/local/share/agent-runc/presets/*.json; do
		name=$(basename "$file" .json)
		grep -q "Not confirmed" "$file"
		run -0 jail --profile "$name" --dry-run true
		assert_contains "agents/v2/$name"
	done
	assert_equal "$name" opencode
}

@test "the command's name opens the agent's own service and nothing else" {
	jail claude 'curl -fsS https://api.anthropic.com'
	run -6 jail claude 'curl -fsS https://api.openai.com'
	run -6 jail bash -c 'curl -fsS https://api.anthropic.com'
	jail --profile claude bash -c 'curl -fsS https://api.anthropic.com'
}

@test "a preset keeps the key outside if the host has one, and else sets no placeholder" {
	prints "[]" jail claude 'echo "[$ANTHROPIC_API_KEY$ANTHROPIC_BASE_URL]"'
	VARIABLES=("ANTHROPIC_API_KEY=$KEY")
	prints "" jail claude "curl -fsS -o /dev/null \$ANTHROPIC_BASE_URL; $(key_search)"
	prints "$KEY" api_header x-api-key
}

@test "a key that is meant for another host, or cannot stay outside, is not used" {
	VARIABLES=("ANTHROPIC_API_KEY=$KEY")
	run -0 jail --network open claude 'echo "[$ANTHROPIC_API_KEY]"'
	assert_line "[]"
	assert_contains "ANTHROPIC_API_KEY is not used"

	run -0 jail --env ANTHROPIC_BASE_URL=https://other.test claude 'echo "[$ANTHROPIC_API_KEY]"'
	assert_line "[]"

	VARIABLES+=(ANTHROPIC_BASE_URL=https://other.test)
	run -0 jail claude 'echo "[$ANTHROPIC_API_KEY]"'
	assert_line "[]"
	assert_contains "for another host"
	jail --secret ANTHROPIC_API_KEY=https://other.test claude 'curl -fsS $ANTHROPIC_BASE_URL'
	prints other.test api_header host
}

@test "of two keys for one URL variable, neither is inside, even if it is passed in" {
	VARIABLES=("ANTHROPIC_API_KEY=$KEY" "CLAUDE_CODE_OAUTH_TOKEN=$KEY-second")
	prints "" jail claude "$(key_search)"
	run -0 jail --env CLAUDE_CODE_OAUTH_TOKEN claude "curl -fsS -o /dev/null \$ANTHROPIC_BASE_URL; $(key_search)"
	assert_matches '^[^/]*CLAUDE_CODE_OAUTH_TOKEN is not used[^/]*$'
	prints "$KEY" api_header x-api-key
	run -0 jail --env CLAUDE_CODE_OAUTH_TOKEN --dry-run --format json claude true
	refute_contains "$KEY"
	run -0 jail --env CLAUDE_CODE_OAUTH_TOKEN bash -c "$(key_search)"
	assert_contains /environ
}

@test "state outlives a run and a rename, and stays out of the real directory and other agents' sight" {
	put "$USER_HOME/.claude/CLAUDE.md" mine
	jail claude 'echo first >~/.claude/history; echo changed >~/.claude/CLAUDE.md'
	mv "$PROJECT" "$PROJECT.moved"
	cd "$PROJECT.moved"
	prints first jail claude 'cat ~/.claude/history'
	prints CLAUDE.md ls -A "$USER_HOME/.claude"
	prints mine cat "$USER_HOME/.claude/CLAUDE.md"
	run -1 jail codex 'cat ~/.claude/history'
}

@test "another project gets the login, and no transcript, hook, MCP server or MCP token" {
	put "$USER_HOME/state.sh" "cd ~/.claude; mkdir projects; echo $KEY >projects/log
		echo '{\"claudeAiOauth\": \"token\", \"mcpOAuth\": \"$KEY\"}' >.credentials.json
		echo '{\"hooks\": \"$KEY\"}' >settings.json
		echo '{\"oauthAccount\": \"me\", \"mcpServers\": \"$KEY\"}' >.claude.json"
	jail claude bash <"$USER_HOME/state.sh"
	run -0 jail claude "$(key_search)"
	assert_contains projects/log

	cd "$(new_dir tester)"
	prints $'{"claudeAiOauth":"token"}\n{"oauthAccount":"me"}' jail claude 'cd ~/.claude; jq -c . .credentials.json .claude.json'
	prints '' jail claude "$(key_search)"

	jail claude 'cd ~/.claude; rm .credentials.json; echo {} >.claude.json'
	cd "$PROJECT"
	prints $'["mcpOAuth"]\n["mcpServers"]' jail claude 'cd ~/.claude; jq -c keys .credentials.json .claude.json'
}

@test "a token that is refreshed by a rename, or in place, reaches a sandbox that is running" {
	local await='await() { until grep -qs $1 ~/.codex/auth.json; do sleep .05; done; }; cd ~/.codex'
	jail codex "$await; echo first >auth.json; await second; echo third >auth.json; await fourth" 3>&- &
	cd "$(new_dir tester)"
	jail codex "$await; await first; echo second >new; mv new auth.json; await third; echo fourth >auth.json"
	wait $!
	eventually refute pgrep -u tester -f "$await"
}

@test "a link or a FIFO in place of the login fetches nothing, and does no harm to other projects" {
	put "$USER_HOME/private" "$KEY"
	jail codex 'echo token >~/.codex/auth.json'
	jail codex "ln -sf $USER_HOME/private ~/.codex/auth.json"
	jail codex 'cd ~/.codex; mkfifo new; mv new auth.json'
	cd "$(new_dir tester)"
	prints token jail codex 'cat ~/.codex/auth.json'
	refute_key_in "$STORE"
}

@test "worktrees share their repository's state, and a forged pointer does not" {
	as_user sh -c 'git init -q main && cd main && git -c user.name=a -c user.email=a@b commit -q --allow-empty -m. &&
		git worktree add -q ../linked && mkdir ../forged && cp ../linked/.git ../forged'
	(cd main && jail claude 'touch ~/.claude/history')
	(cd linked && jail claude 'test -e ~/.claude/history')
	cd forged
	run -1 jail claude 'test -e ~/.claude/history'
}

@test "an agent that is installed in its own directory is whole, read-only, and follows an upgrade" {
	local packages=$USER_HOME/.codex/packages/standalone version
	put "$USER_HOME/.codex/sessions/log" "$KEY"
	as_user mkdir -p "$USER_HOME/.local/bin"
	as_user ln -s "$packages/current/bin/codex" "$USER_HOME/.local/bin/codex"
	VARIABLES=("PATH=$USER_HOME/.local/bin:$PATH")
	for version in 1.0 2.0; do
		rm -rf "$packages"
		put "$packages/releases/$version/codex-path/rg" "rg $version"
		put "$packages/releases/$version/bin/codex" "#!/bin/sh
			cd $packages/current && ! touch new 2>/dev/null && cat codex-path/rg; $(key_search)"
		chmod +x "$packages/releases/$version/bin/codex"
		as_user ln -s "$packages/releases/$version" "$packages/current"
		prints "rg $version" jail codex
	done
}

@test "Codex and Gemini CLI prefer a login to a key, and Claude Code the key" {
	VARIABLES=("OPENAI_API_KEY=$KEY" "GEMINI_API_KEY=$KEY" "ANTHROPIC_API_KEY=$KEY")
	local show='echo "[$OPENAI_BASE_URL$GEMINI_API_KEY$ANTHROPIC_BASE_URL]"' row
	for row in codex:.codex/auth.json gemini:.gemini/oauth_creds.json; do
		run -0 jail "${row%:*}" "$show; echo token >~/${row#*:}"
		assert_matches '^\[.+\]$'
		run -0 jail "${row%:*}" "$show"
		assert_output '[]'
	done
	run -0 jail --secret OPENAI_API_KEY=https://api.openai.com codex "$show"
	assert_contains 127.0.0.1
	jail claude 'jq -n .claudeAiOauth=1 >~/.claude/.credentials.json'
	run -0 jail claude "$show"
	assert_contains 127.0.0.1

	rm -r "$STORE/agents"
	put "$USER_HOME/.codex/auth.json" "$KEY"
	run -0 jail codex "$show; $(key_search)"
	assert_matches $'^[^\n]*has a login on the host[^\n]*\n\\[\\]$'
}

@test "Claude Code has the placeholder approved, even after a No" {
	jail claude 'echo "{\"own\": 1, \"customApiKeyResponses\": {\"rejected\": [\"x\"]}}" >~/.claude/.claude.json'
	VARIABLES=("ANTHROPIC_API_KEY=$KEY")
	jail claude 'jq -e ".own == 1 and .customApiKeyResponses == {approved: [env.ANTHROPIC_API_KEY[-20:]], rejected: []}" \
		~/.claude/.claude.json'
}

@test "Gemini CLI learns the user's trust in this folder, and of no other" {
	put "$USER_HOME/.gemini/trustedFolders.json" \
		'{"/var/tmp": "TRUST_FOLDER", "/other": "TRUST_FOLDER", "'"$PROJECT"'": "DO_NOT_TRUST"}'
	prints '{"/var/tmp":"TRUST_FOLDER","'"$PROJECT"'":"DO_NOT_TRUST"}' jail gemini 'jq -c . ~/.gemini/trustedFolders.json'
}

@test "settings and instructions are seeded, and credentials are not" {
	put "$USER_HOME/.claude/.credentials.json" "$KEY"
	put "$USER_HOME/.claude/settings.json" $'\xef\xbb\xbf{"env": {"K": "'"$KEY"$'"},\r\n"permissions": {"allow": ["a\\"b"]}}'
	put "$USER_HOME/.claude/skills/one/SKILL.md" skill
	put "$USER_HOME/.claude/skills/one/.env" "$KEY"
	ln -s ../.credentials.json "$USER_HOME/.claude/skills/link"
	ln -s .credentials.json "$USER_HOME/.claude/CLAUDE.md"
	put "$USER_HOME/.codex/config.toml" $'model = "m"\r\ntoken = "'"$KEY"$'"\r\n[mcp_servers.a]\r\nmodel = "'"$KEY"'"'

	run -0 jail claude 'jq -c . ~/.claude/settings.json; cat ~/.claude/skills/one/SKILL.md'
	assert_line '{"permissions":{"allow":["a\"b"]}}'
	assert_line skill
	run -0 jail codex 'cat ~/.codex/config.toml'
	assert_line 'model = "m"'
	refute_key_in "$STORE"
}

@test "a newer setting of the user's is merged with the agent's own" {
	put "$USER_HOME/.claude/settings.json" '{"model": "old"}'
	jail claude 'echo "{\"model\": \"own\", \"added\": 1}" >~/.claude/settings.json'
	prints '{"model":"own","added":1}' jail claude 'jq -c . ~/.claude/settings.json'
	put "$USER_HOME/.claude/settings.json" '{"model": "new"}'
	prints '{"model":"new","added":1}' jail claude 'jq -c . ~/.claude/settings.json'

	jail claude 'echo "{\"half\": " >~/.claude/settings.json'
	put "$USER_HOME/.claude/settings.json" '{"model": "newer"}'
	run -0 jail claude 'cat ~/.claude/settings.json'
	assert_line '{"half": '
	assert_contains "mend or remove"
}

@test "TOML settings are seeded whatever their shape, and the agent's own stay" {
	put "$USER_HOME/.config/agent-runc/presets/codex.json" \
		'{"agent": {"seed": {".codex/more.toml": ["text", "list", "model", "a.b", "profiles"]}}}'
	jail codex 'printf "%s\n" "own = [" "1]" "model = 0" "[profiles.old]" "[kept]" "x = 1" >~/.codex/more.toml'
	put "$USER_HOME/.codex/more.toml" "$(
		cat <<-END
			private = """
			model = "$KEY"
			"""
			text = '''one
			[two]'''
			list = [
			  "]",
			]
			"model" = "m" # $KEY
			'a.b' = 1
			[profiles.fast]
			model = "f"
			[mcp_servers.a]
			model = "$KEY"
		END
	)"
	jail codex true
	prints '{"a.b":1,"kept":{"x":1},"list":["]"],"model":"m","own":[1],"profiles":{"fast":{"model":"f"}},"text":"one\n[two]"}' \
		toml -cS . < <(cat "$STORE"/agents/v2/codex/*/.codex/more.toml)
	refute_key_in "$STORE"

	put "$USER_HOME/.codex/config.toml" $'\nmodel = "open'
	run -0 jail codex true
	assert_contains "config.toml: line 2: a string lacks"
}

@test "a sandbox cannot hold off the user's later instructions with a date" {
	jail claude 'echo own >~/.claude/CLAUDE.md; touch -d 2099-01-01 ~/.claude/CLAUDE.md'
	put "$USER_HOME/.claude/CLAUDE.md" mine
	prints mine jail claude 'cat ~/.claude/CLAUDE.md'
}

@test "seeding neither writes nor reads through a link that a sandbox left" {
	local canary=$USER_HOME/canary
	put "$canary/file.json" '{"private": "'"$KEY"'"}'
	jail claude "cd ~/.claude; ln -s $canary skills; ln -s $canary/file.json CLAUDE.md; ln -s $canary/file.json settings.json"
	put "$USER_HOME/.claude/CLAUDE.md" mine
	put "$USER_HOME/.claude/settings.json" '{}'
	put "$USER_HOME/.claude/skills/a" skill

	run -0 jail claude 'cat ~/.claude/CLAUDE.md'
	assert_line mine
	assert_contains "skills is not copied"
	prints file.json ls "$canary"
	grep -q "$KEY" "$canary/file.json"
	refute_key_in "$STORE"
}

@test "a browser's callback arrives, a second run starts all the same, and after a login the port stays free" {
	# It reads the whole request, or closing would reset the reply, and it outlasts that reply's way out.
	local listen='socat TCP-LISTEN:1455,bind=127.0.0.1,fork,crlf SYSTEM:"sed /^$/q >~/.codex/auth.json; echo HTTP/1.0 200; echo"'
	jail codex "$listen & until [ -e done ]; do sleep .05; done" 3>&- &
	eventually bash -c 'ss -Hltn | grep -q :1455'
	jail codex true
	eventually curl -fsS 'http://localhost:1455/auth/callback?code=42'
	touch "done"
	wait $!
	grep -q code=42 "$STORE"/agents/v2/codex/*/.codex/auth.json
	run -0 jail --dry-run codex true
	refute_contains 1455
	run -0 jail --dry-run codex login
	assert_contains 1455
}

@test "users extend a preset, and write their own" {
	put "$USER_HOME/.config/agent-runc/presets/claude.json" '{"allow": ["other.test"]}'
	jail claude 'curl -fsS https://other.test https://api.anthropic.com'
	put "$USER_HOME/.config/agent-runc/presets/mine.json" '{"agent": {"state": [".config/mine"]}}'
	jail mine 'echo kept >~/.config/mine/file'
	prints kept jail mine 'cat ~/.config/mine/file'
	put "$USER_HOME/.config/agent-runc/presets/mine.json" '{"agent": {"state": ["../out"]}}'
	run -125 jail mine true
	assert_refused presets/mine.json "../out"
}

@test "an agent that is not installed gets one line" {
	VARIABLES=(PATH=/nonexistent)
	run -127 as_user /usr/local/bin/agent-jail claude
	assert_refused '"claude"' 'not found'
}

@test "a project cannot choose a preset, by a program's name or by its file" {
	local look='test -e ~/.claude/token'
	jail claude 'touch ~/.claude/token'
	jail claude "$look"

	cp /usr/local/bin/claude .
	run -1 jail ./claude "$look"
	assert_contains "--profile claude"
	ln -sf /usr/local/bin/claude claude
	VARIABLES=("PATH=$PROJECT:$PATH")
	run -1 jail claude "$look"

	put .agent-runc.json '{"extends": "claude"}'
	as_user agent-runc trust
	run -1 jail bash -c "$look"
	assert_contains "cannot choose the preset"
}

@test "under lockdown an agent has neither state, key nor network" {
	jail claude 'touch ~/.claude/token'
	VARIABLES=("ANTHROPIC_API_KEY=$KEY")
	jail --lockdown claude '! test -e ~/.claude/token && test -z "$ANTHROPIC_API_KEY" && ! curl -s https://api.anthropic.com'
}

@test "under Podman only the profile chooses a preset, and any user can write the state" {
	load ../engines/engines
	start_engine podman
	local podman=(engine --runtime agent-runc --runtime-flag profile=claude run --rm --env HOME=/home/u)
	"${podman[@]}" --user 1234 "$IMAGE" sh -c 'echo kept >~/.claude/token'
	prints kept "${podman[@]}" "$IMAGE" cat /home/u/.claude/token
	prints 0 stat -c %u /var/lib/agent-runc/agents/v2/claude/*/.claude/token

	make_bundle claude
	run -0 agent-runc explain
	refute_contains anthropic
}

@test "under Podman a second key that the engine passes reaches neither run nor exec" {
	load ../engines/engines
	start_engine podman
	install -D <(echo first) /var/lib/agent-runc/keys/ANTHROPIC_API_KEY
	local show='echo "[$CLAUDE_CODE_OAUTH_TOKEN]"' profile expected
	for profile in claude:'[]' agent:"[$KEY]"; do
		expected=${profile#*:} profile=${profile%:*}
		engine --runtime agent-runc --runtime-flag "profile=$profile" run --detach --name "$profile" \
			--env "CLAUDE_CODE_OAUTH_TOKEN=$KEY" "$IMAGE" sh -c "$show >/tmp/seen; exec sleep 1000"
		eventually prints "$expected" engine exec "$profile" cat /tmp/seen
		prints "$expected" engine exec "$profile" sh -c "$show"
		engine rm --force --time 0 "$profile"
	done
}

@test "an agent is told once, after the user's own instructions and outside the project, how to ask why" {
	put "$USER_HOME/.codex/AGENTS.md" mine
	jail --profile codex true
	run -0 jail --profile codex sh -c 'cat ~/.codex/AGENTS.md'
	assert_equal "${lines[0]}" mine
	prints 1 grep -c /run/sandbox/why <<<"$output"
	prints mine cat "$USER_HOME/.codex/AGENTS.md"
	prints '' ls -A "$PROJECT"
}
