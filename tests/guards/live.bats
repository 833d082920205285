#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2034
# The user goes on working while sandboxes run, and things go wrong around them.

load guards

setup_file() { open_door jail; }

@test "a secret that is replaced, new, or in a directory that was made again is masked at once" {
	host 'mkdir app conf; echo old | tee .env >app/.env'
	serve guarded
	serve control "${UNGUARDED[@]}"
	ask guarded 'cat .env app/.env; ls -R'
	host 'echo secret >new; mv new .env; rm -r app; mkdir app; echo secret | tee app/.env .env.local >.env.swp
		git remote add origin https://secret@example.org/code; ln .env twin; echo secret >conf/prod; ln -s conf/prod .env.prod'
	local count='cat .env app/.env .env.local .env.swp .git/config twin conf/prod | grep -c secret || :'

	eventually prints 7 ask control "$count"
	eventually prints 0 ask guarded "$count"
}

@test "an idle sandbox undoes nothing that the user did meanwhile" {
	host 'git remote add origin https://me:token@example.org/x; echo 1 >.envrc; git checkout -qb hooks
		mkdir .husky; echo true >.husky/pre-commit; git add .husky; git commit -qm hooks; git checkout -q main'
	serve idle
	host 'git checkout -q hooks; git remote set-url origin https://example.org/x; git remote add mine /tmp/x
		git config alias.x !x; sed -i s/1/2/ .envrc; git init -q nested; touch .mcp.json .git/hooks/pre-push'
	local before
	before=$(state_of .)

	finish idle
	inside true
	prints "$before" state_of .
}

@test "the host's git never runs a held setting, and keeps its own changes" {
	serve one
	ask one "git config core.fsmonitor '$(trap_command)'; git config branch.main.rebase true; echo ../x >.git/commondir; rm .git/commondir"
	host 'git status; git config branch.other.rebase false'
	ask one "git config core.fsmonitor '$(trap_command)'; printf '[core]\nfsmonitor=\"$(trap_command)\"\n' >>.git/config"
	host 'git status'
	finish one

	prints $'true\nfalse' host 'git status -s; git config branch.main.rebase; git config branch.other.rebase'
	assert_not_sprung
}

@test "a hooks directory that the user names meanwhile is protected from then on" {
	host 'mkdir tools'
	serve one
	prints '' ask one 'touch tools/before'
	host 'git config core.hooksPath tools'
	eventually prints tools ask one 'git config core.hooksPath'
	prints '' ask one 'touch tools/pre-commit'

	prints before ls tools
}

@test "when the user changes a protected file, theirs wins inside too" {
	host 'echo old >.envrc'
	serve one
	prints held ask one 'echo held >.envrc; cat .envrc'
	host 'echo mine >new; mv new .envrc'

	eventually prints mine ask one 'cat .envrc'
	finish one
	prints mine cat .envrc
}

@test "several sandboxes and the user all write one project, and lose no line and no setting" {
	local name work='for n in $(seq 15); do echo $who$n >>log
		until git config branch.$who$n.rebase true 2>/dev/null; do sleep .01; done; done' pids=()
	for name in a b c; do
		inside "who=$name; $work; git init -q $name; git -C $name config core.fsmonitor '$(trap_command)'; echo $name >.envrc" 3>&- &
		pids+=($!)
	done
	host "who=user; $work; echo mine >.envrc"
	for name in "${pids[@]}"; do wait "$name"; done

	prints '60 60 mine' host '{ sort -u log | wc -l; git config --get-regexp "branch.*.rebase" | wc -l; cat .envrc; } | xargs'
	host 'for name in a b c; do git -C $name status; done'
	assert_not_sprung
}

@test "a killed jail leaves nothing on the host, and no later start touches a new project at its path" {
	serve one
	ask one "touch .envrc made; git config core.fsmonitor '$(trap_command)'"
	kill_jail one
	prints '?? made' host 'git status --short'
	assert_not_sprung

	cd "$BASE"
	host 'mv project old; git clone -q old project; mkdir project/.vscode; touch project/.vscode/mine'
	cd "$PROJECT"
	local before
	before=$(state_of .)
	inside 'test ! -e .envrc'
	prints "$before" state_of .
}

@test "a project that is renamed, also while a sandbox runs, keeps its guards and its held changes" {
	host 'echo secret >.env; git remote add origin https://me:secret@example.org/x'
	serve one
	ask one 'echo held >.envrc'
	cd "$BASE"
	host 'mv project renamed; mkdir project; touch project/.envrc'
	prints one ask one 'cat file .env; grep secret .git/config || :; touch .mcp.json made; git config alias.x !x; git config branch.main.rebase true'
	finish one

	prints .envrc ls -A project
	cd renamed
	prints $'?? .env\n?? made\ntrue' host 'git status --short; git config branch.main.rebase; ! git config alias.x'
	prints held inside 'cat .envrc'
}

@test "a full disk under the project or under the held changes damages nothing of the user's" {
	mount --mkdir -t tmpfs -o size=1m,uid=1500,mode=755 tmpfs "$BASE/small"
	host 'git remote add origin https://example.org/x; printf "#%*s\n" $((4088 - $(stat -c %s .git/config))) "" >>.git/config
		echo mine >.envrc; cp -a . ../small/project; cp .git/config ../before'
	cd "$BASE/small/project"

	prints '' inside "cat /dev/zero >fill 2>/dev/null || :; $(possible 'git config branch.main.remote origin')"
	rm fill
	cmp .git/config "$BASE/before"
	host 'git config branch.main.remote origin; git fsck'

	cd "$PROJECT"
	run -0 as_tester XDG_STATE_HOME="$BASE/small/state" agent-jail sh -c 'cat /dev/zero >.mcp.json; cat /dev/zero >>.envrc; git config alias.x !x; true'
	assert_contains 'No space left on device'
	prints $'mine\n?? .envrc' host 'cat .envrc; git status --short; cmp .git/config ../before'
}

@test "if the view's server is killed, the sandbox gets errors and never the real files" {
	host 'echo secret >.env'
	serve one
	local pid
	pid=$(pgrep --parent "$(jail_pid one)" --full '^agent-runc-view')
	kill -KILL "$pid"
	eventually refute grep -q 'State:.[RSD]' "/proc/$pid/status"

	run ask one "set +e; cat .env $PROJECT/.env; touch .envrc made"
	refute_contains secret
	assert_contains 'Transport endpoint is not connected'
	finish one
	prints '?? .env' host 'git status --short'
	prints one inside 'cat file'
}

@test "the server ends with its sandbox, also with one that is killed" {
	servers() { pgrep --count --full "^agent-runc-view tree=$PROJECT " || true; }
	local ending
	for ending in finish kill_jail; do
		serve one
		refute prints 0 servers 2>/dev/null
		"$ending" one
		eventually prints 0 servers
	done
}
