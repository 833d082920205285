#!/usr/bin/env bats
# shellcheck disable=SC2016
# Trees that try to defeat the search or the sweep, and what happens around a running sandbox.

load guards

setup_file() { open_door jail; }

# meanwhile SCRIPT [ENDING]: start a sandbox that runs SCRIPT, and waits for `resume` before it runs ENDING.
meanwhile() {
	as_tester mkfifo go
	"${AS_TESTER[@]}" agent-runc jail sh -euc "$1; touch ready; read -r _ <go; ${2-}" 3>&- &
	JAIL=$!
	eventually test -e ready
	# Until it takes its own name, the init would pass for another child of the jail.
	eventually pgrep -P "$JAIL" -x agent-init
}

states() { as_tester agent-runc list --format json | jq -r '.[].status'; }

resume() {
	host 'echo >go'
	wait "$JAIL"
}

@test "the place of what was set aside is printed, with the sandbox's names escaped" {
	run inside 'mkdir "$(printf "a\033[2J")"; cd a*; echo made >.envrc'
	assert_contains 'a\x1b[2J/.envrc'
	assert_contains 'kept as /home/tester/.local/state/agent-runc/set-aside/'
	run audit
	assert_contains 'a\x1b[2J/.envrc'
	refute_contains $'\e'
}

@test "closed directories hide nothing from the sweep, and keep their modes" {
	inside 'mkdir -p a/b/.claude c; touch a/b/.envrc c/.envrc; git init -q a/repo; git -C a/repo config alias.x !x
		chmod 000 a/b/.claude a/b a/repo/.git/config a/repo/.git a; chmod 444 c; chmod 555 .'

	prints 'a/b/.claude a/b/.envrc a/repo/.git/config c/.envrc' set_aside
	prints '555 0 0 444' bash -c 'stat -c %a . a a/b c | xargs'
}

@test "a directory that one run closed does not give up its secret to the next" {
	host 'mkdir app; echo secret >app/.env'
	inside 'chmod 000 app'

	run inside 'chmod 755 app || :; cat app/.env'
	assert_contains 'app will look empty'
	refute_contains $'\nsecret'
	prints secret inside 'chmod 755 app; cat app/.env' "${UNGUARDED[@]}"
}

@test "a repository that is closed to us looks empty, also in a project with a secret" {
	host 'echo secret >.env'
	chown root: .git
	chmod 700 .git
	for mode in write read-only; do
		run -0 --separate-stderr inside 'ls .git; cat .env file' "project-mode=$mode"
		assert_output one
	done
}

@test "depth hides nothing from the sweep" {
	inside 'python3 -c "
import os
for _ in range(2100): os.mkdir(\"d\"); os.chdir(\"d\")
open(\".envrc\", \"w\")"'

	refute test -e "$(set_aside)"
	prints .envrc find "$(kept "$(set_aside)")" -name .envrc -printf %f
}

@test "the sweep follows no link and blocks on no FIFO" {
	host 'mkdir -p ../canary/hooks; touch ../canary/.envrc ../canary/hooks/x ../canary/config; git config core.hooksPath tools/hooks'
	local before
	before=$(ls -lR --full-time -A ../canary)

	inside "ln -s $BASE/canary out; ln -s $BASE/canary tools; mkdir -p a/.git b/.git c d; mkfifo .envrc a/.git/config c/.git
		ln -s $BASE/canary/config b/.git/config; ln -s $BASE/canary/hooks b/.git/hooks; ln -s $BASE/canary d/.git
		copy=\$(readlink .git/config); rm \$copy; mkfifo \$copy"
	prints '.envrc .git/config a/.git/config b/.git/config b/.git/hooks c/.git d/.git tools' set_aside
	prints "$before" ls -lR --full-time -A ../canary
	host 'git status'
}

@test "a bare repository, a pointer to elsewhere, and a second name for a config are all caught" {
	inside 'git init -q --bare bare; git -C bare config core.fsmonitor x; mkdir away; echo "gitdir: /var/tmp/x" >away/.git
		git init -q linked; ln linked/.git/config second'

	prints 'away/.git bare/config linked/.git/config' set_aside
	prints 1 stat -c %h linked/.git/config
}

@test "a new worktree keeps its copies of protected files, unless they differ" {
	host 'mkdir .vscode tools; echo x | tee .envrc .vscode/tasks.json >tools/pre-commit; git add .; git commit -qm more
		git config core.hooksPath tools'
	inside 'git worktree add -q same; git worktree add -q other; echo y | tee other/tools/pre-commit >other/.vscode/new'

	prints 'other/.vscode other/tools' set_aside
	prints '' host 'git -C same status --short'
}

@test "a link cannot stand in for a submodule's directory" {
	inside 'git init -q --bare .git/objects/hidden; mkdir .git/modules; ln -s ../objects/hidden .git/modules/library'
	prints .git/modules/library set_aside
}

@test "a branch cannot be pointed at a path or a new remote" {
	host 'git remote add origin https://example.org/x; cp .git/config ../before'
	run inside 'git remote add other https://example.net/y; git config branch.main.remote other
		git config branch.main.pushRemote ./bare; git remote set-url origin https://example.net/z'

	assert_contains 'branch.main.pushremote, branch.main.remote, remote.origin.url, remote.other.fetch, remote.other.url'
	cmp .git/config ../before
}

@test "a sandbox that adds a masked file to the index does not unmask it, but the user can" {
	host 'echo secret >.env'
	inside 'git update-index --add --cacheinfo "100644,$(git rev-parse HEAD:file),.env"'

	run inside 'cat .env'
	assert_matches '^[^'$'\n'']*stays masked.* remove (/.*)$'
	rm "${BASH_REMATCH[1]}"
	prints secret inside 'cat .env'
}

@test "tracked secrets are recognised in every kind of index, and from a subdirectory" {
	host 'mkdir app; echo tracked >app/.env.test; echo secret >app/.env; git add app/.env.test; touch a; git add -N a'
	local change
	for change in --index-version=3 --index-version=4 --split-index; do
		host "git update-index $change"
		prints tracked inside 'cat app/.env*'
	done
	cd app
	prints tracked inside 'cat .env*'
	host 'git init -q --object-format=sha256; git add .env.test'
	prints tracked inside 'cat .env*'
}

@test "masks stay out of git status in a repository with no info/exclude" {
	host 'rm -r .git/info; echo secret >.env; cp .git/config ../before'

	prints '' inside 'git add .; git status --short'
	cmp .git/config ../before
}

@test "mask and protect take globs, and a masked directory is never staged as deleted" {
	host 'mkdir keys docs tracked; echo secret | tee a.pem keys/one tracked/x >docs/b.pem; echo public >public.pem
		touch docs/Makefile Makefile; git add tracked; git commit -qm more'
	local keys=('mask=*.pem' mask=keys/ mask=tracked unmask=public.pem protect=/Makefile 'protect=*.lock')

	run --separate-stderr inside "cat *.pem docs/b.pem tracked/x; ls keys; git add . 2>/dev/null || :
		git diff --cached --name-only tracked; $(possible 'echo >Makefile' 'echo >docs/Makefile'); touch new.lock" "${keys[@]}"
	assert_output $'public\necho >docs/Makefile'
	prints new.lock set_aside
}

@test "a project's own file cannot unmask or unprotect" {
	host 'echo secret >.env; echo "{\"unmask\": [\".env\"], \"unprotect\": [\".envrc\"]}" >.agent-runc.json; touch .envrc'
	prints '' inside "$(possible 'grep -q secret .env' 'echo >.envrc')"

	host 'echo "{\"mask\": [\"!.env\"]}" >.agent-runc.json'
	run inside true
	assert_refused 'leading !'
}

@test "the host sees no dangerous git setting while the sandbox runs, and keeps its own changes" {
	meanwhile "git config core.fsmonitor '$(trap_command)'; git config branch.main.rebase true"
	host 'git status; git config branch.other.rebase false'
	resume

	assert_not_sprung
	prints $'true\nfalse' host 'git config branch.main.rebase; git config branch.other.rebase'
}

@test "a git config that the host replaced meanwhile is checked at the exit" {
	meanwhile true "git config core.fsmonitor '$(trap_command)'"
	# As if the workload were quicker than the process that puts guards back.
	eventually pgrep -P "$JAIL" -x agent-runc
	kill -KILL "$(pgrep -P "$JAIL" -x agent-runc)"
	host 'git config branch.other.rebase false'
	resume

	host 'git status'
	assert_not_sprung
	prints false host 'git config branch.other.rebase'
	grep fsmonitor "$(kept .git/config)"
}

@test "a file that the user makes on the host meanwhile is never lost" {
	host 'mkdir .vscode; echo old >.mcp.json'
	meanwhile true
	host 'echo mine | tee .envrc .vscode/tasks.json >new; mv new .mcp.json'
	resume

	prints $'mine\nmine\nmine' cat .vscode/tasks.json "$(kept .envrc)" "$(kept .mcp.json)"
}

@test "what a killed jail left is set aside at the next start, even when its state is gone" {
	host 'git config core.hooksPath tools'
	meanwhile 'touch .envrc; mkdir tools'
	kill -KILL "$JAIL"
	eventually prints stopped states
	rm -r /run/user/1500/agent-runc/jail-*
	test -e .envrc

	run inside 'test ! -e .envrc; mkdir tools'
	assert_success
	refute test -e tools
	assert_contains "set aside $PROJECT/.envrc"
}

@test "so it is from a baseline that lists no projects, as format 1 allows" {
	meanwhile 'touch .envrc'
	kill -KILL "$JAIL"
	eventually prints stopped states
	rm -r /run/user/1500/agent-runc/jail-*
	local baseline=(/home/tester/.local/state/agent-runc/guards/runs/*.json) older
	older=$(jq -e 'select(.guards.projects) | del(.guards.projects)' "${baseline[0]}")
	echo "$older" >"${baseline[0]}"

	inside true
	[[ $(kept .envrc) == */set-aside/*/project/.envrc ]]
}

@test "a failing disk under what a killed jail left stops a start in that project, and in no other" {
	failing() { as_tester strace -o /dev/null -P "$PROJECT" -einject=openat2:error=EIO agent-jail echo started; }
	host 'mkdir ../other'
	meanwhile 'touch .envrc'
	kill -KILL "$JAIL"
	eventually prints stopped states

	# The first start also clears the killed jail away.
	cd ../other
	for _ in first second; do
		run -0 failing
		assert_contains "$PROJECT may hold files that the host would execute"
		assert_line started
	done
	cd "$PROJECT"
	run -125 failing
	inside 'test ! -e .envrc'
}

@test "what is set aside crosses file systems, or else stays under a harmless name" {
	mkdir ../other
	mount -t tmpfs -o uid=1500,mode=755 tmpfs ../other
	PROJECT=$BASE/other
	cd "$PROJECT"

	inside 'mkdir -p .claude/a; echo made >.claude/a/file; ln -s a/file .claude/link; truncate -s 1T .envrc'
	prints made cat "$(kept .claude)/link"
	assert_equal "$(kept .envrc)" "$PROJECT/$(ls -A)"
	refute test -e .envrc
}

@test "what a search remembers hides no change, whatever the times say" {
	host 'mkdir -p $(seq -f "d%g/sub" 50) staged; touch d7/sub/plain'
	sleep 3 # until the directories are old enough to be remembered
	inside true
	compgen -G '/home/tester/.local/state/agent-runc/guards/walks/*'

	host 'touch -r d7/sub ../time; echo secret >d7/sub/.env; touch -r ../time d7/sub'
	prints '' inside 'cat d7/sub/.env; touch -r d9/sub /tmp/time; touch d9/sub/.envrc; touch -r /tmp/time d9/sub'
	prints d9/sub/.envrc set_aside
}

@test "a run that changes nothing leaves the project and the guards' store as they were" {
	host 'echo secret >.env; touch .envrc'
	local before
	before=$(ls -lRA --full-time)

	prints '' inside true
	prints "$before" ls -lRA --full-time
	prints '' ls /home/tester/.local/state/agent-runc/guards/runs
}

@test "the guards hold with a copy-on-write home around the project, and from a nested user namespace" {
	host "mv $PROJECT /home/tester/project; cd /home/tester/project; echo secret >.env; touch .envrc"
	cd /home/tester/project
	local attempts
	attempts=$(possible 'grep -q secret .env' 'echo >.envrc' 'mv .git old')

	prints '' inside "git config branch.main.rebase true; $attempts" home=cow
	prints true host 'git config branch.main.rebase'
	prints '' inside "unshare -Urm true; $(possible 'unshare -Urm umount .env' 'unshare -Urm mount -o remount,bind,rw .envrc')" nested=true
}
