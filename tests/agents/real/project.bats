#!/usr/bin/env bats
# Real programs that watch or write guarded names, in a jail with no flags.
# shellcheck disable=SC2016,SC2034

load ../agents

setup_file() { start_api; }

commit_all() {
	as_user sh -ec 'git config --global user.name Tester; git config --global user.email t@example.org
		git init -qb main; git add .; git commit -qm first'
}

@test "Vite reloads a module on an edit from either side, and does not restart over a masked .env" {
	put .env VITE_KEY=secret
	put main.js 'export const key = import.meta.env.VITE_KEY; import.meta.hot.accept() // first'
	as_tester cp -r "$NPM/vite/lib/node_modules" .
	put session.sh '
		await() { until "$@" >/dev/null 2>&1; do sleep .1; done; }
		serves() { busybox wget -qO /tmp/module http://127.0.0.1:5173/main.js && grep "$1" /tmp/module; }
		updates() { test "$(grep -c "hmr update /main.js" /tmp/log)" -ge "$1"; }
		NO_COLOR=1 node node_modules/vite/bin/vite.js --host 127.0.0.1 >/tmp/log 2>&1 &
		await serves first
		sed -i s/first/inside/ main.js
		await updates 1; await serves inside; sleep .5; touch edit-now
		await updates 2; await serves host
		sleep 1; cat /tmp/log /tmp/module'
	{ PATIENCE=90 eventually test -e edit-now && as_tester sed -i s/inside/host/ main.js; } 3>&- &

	run -0 jail sh session.sh
	assert_contains '// host'
	refute_contains restart
	refute_contains secret
}

@test "npm installs husky, whose hooks run inside and do not reach the host" {
	tar -czf husky.tgz -C "$NPM/husky/lib/node_modules" husky
	put package.json '{"name": "shop", "scripts": {"prepare": "husky"}, "devDependencies": {"husky": "file:husky.tgz"}}'
	put .husky/pre-commit 'echo the hook has run'
	put .gitignore node_modules
	commit_all
	local install=(npm install --offline --no-audit --no-fund --no-update-notifier)

	jail "${install[@]}"
	run -0 jail git commit --allow-empty -m inside
	assert_contains 'the hook has run'
	refute test -e .husky/_
	refute as_user git config core.hooksPath

	as_user "${install[@]}"
	test -e .husky/_/pre-commit
	jail "${install[@]}"
}

use_claude() {
	VARIABLES=("PATH=$NPM/claude/bin:$PATH" "ANTHROPIC_API_KEY=$KEY")
	put probe.sh 'pwd >>ran.txt'
	commit_all
}

@test "claude --worktree works in a worktree that the host can use" {
	use_claude
	local tree=$PROJECT/.claude/worktrees/topic

	run -0 jail claude --worktree topic --dangerously-skip-permissions --print "Work in $tree as you are told." </dev/null
	prints "$tree" cat "$tree/ran.txt"
	prints $'?? edited.txt\n?? ran.txt' as_user git -C "$tree" status --short
}

# Plays a user who answers each question about Bash with "yes, and don't ask again". It prints the tool of each question.
answer_questions() {
	local line
	jq -nc --arg text "Work in $PROJECT as you are told." '{type: "user", message: {role: "user", content: $text}}' >&4
	while read -r line && [[ $(jq -r .type <<<"$line") != result ]]; do
		jq -r '.request.tool_name // empty' <<<"$line"
		jq -c 'select(.type == "control_request") | {type: "control_response", response: {subtype: "success", request_id,
			response: {behavior: "allow", updatedInput: .request.input,
				updatedPermissions: [.request.permission_suggestions[]? | select(.destination == "localSettings")]}}}' <<<"$line" >&4
	done
}

questions_in_a_turn() {
	local answers=$BATS_TEST_TMPDIR/answers
	[[ -p $answers ]] || mkfifo "$answers"
	# shellcheck disable=SC2094
	jail claude --print --verbose --permission-mode acceptEdits --permission-prompt-tool stdio --input-format stream-json \
		--output-format stream-json <"$answers" | answer_questions 4>"$answers"
}

@test "Claude Code's \"don't ask again\" lasts to the next run, and stays off the host" {
	use_claude

	prints Bash questions_in_a_turn
	prints '' questions_in_a_turn
	prints "$PROJECT"$'\n'"$PROJECT" cat ran.txt
	refute test -e .claude/settings.local.json
}
