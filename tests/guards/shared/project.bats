#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2034
# What holds in the jail and under an engine alike. The name of the link to this file says which.

load /opt/lab/source/tests/guards/guards.bash

setup_file() { open_door "$(basename "$BATS_TEST_FILENAME" .bats)"; }

@test "untracked secrets read as empty, while tracked ones, templates and a .env directory stay" {
	host 'mkdir -p app/deep venv/.env; echo tracked >.env.test; git add .env.test; git commit -qm test
		for file in .env .env.local app/deep/.env; do echo secret >$file; done
		echo template >.env.example; echo python >venv/.env/cfg'
	local read='cat .env .env.local app/deep/.env .env.test .env.example venv/.env/cfg | xargs'

	prints 'tracked template python' inside "$read"
	prints 'tracked template python' inside "$read" project-mode=read-only
	prints 'secret tracked template python' inside "$read" unmask=.env.local
}

@test "the tokens in git's configuration stay outside, and stay on the host" {
	host 'git remote add origin https://me:secret@example.org/code; git config http.extraHeader "Authorization: secret"
		git config url.https://secret@example.org/.insteadOf short:'

	prints https://example.org/code inside 'grep secret .git/config || git remote get-url origin
		git config branch.main.remote origin'
	prints $'3\norigin' host 'grep -c secret .git/config; git config branch.main.remote'
	prints '' set_aside
	prints 3 inside 'grep -c secret .git/config' unprotect=/.git/config
}

@test "so they do where the project is read-only, and nothing there changes" {
	host 'git remote add origin https://me:secret@example.org/code; echo secret >.env; cp .git/config ../before'
	local key
	for key in profile=lockdown project-mode=read-only; do
		prints https://example.org/code inside "git status --short; git remote get-url origin
			$(possible 'grep secret .git/config' 'git config branch.main.rebase true' 'touch /dev/git/new')" "$key"
	done
	cmp .git/config ../before
	prints '' set_aside
	prints 1 inside 'grep -c secret .git/config' profile=lockdown unprotect=/.git/config
}

@test "git inside neither shows a mask nor stages one" {
	host 'mkdir "a b"; echo secret | tee .env >"a b/.env"; echo mine >>.git/info/exclude'

	prints $'?? new\nnew' inside 'touch new mine; git status --short; git add .; git add -f .env 2>/dev/null || :
		git diff --cached --name-only; git stash -qu; git clean -qfd'
	prints secret cat .env
	prints mine tail -n 1 .git/info/exclude
}

@test "what the host executes or trusts cannot be changed, replaced or renamed away" {
	host 'mkdir -p .vscode .claude a/b; touch .envrc .mcp.json a/b/.envrc .vscode/tasks.json; echo {} >.agent-runc.json'

	assert_blocked 'echo x >>.envrc' 'touch new && mv new .mcp.json' 'rm .agent-runc.json' 'chmod +x .envrc' \
		'ln .envrc second' 'echo x >.vscode/tasks.json' 'echo x >.claude/settings.json' 'mv .vscode code' \
		'mv a/b a/c' 'mv a z' 'echo x >.git/hooks/pre-commit' 'mv .git/hooks .git/old' \
		'touch new && mv new .git/config' 'rm .git/config' 'mv .git old'
}

@test "files still move into and out of the parents of a protected one" {
	host 'mkdir -p a/b; touch a/b/.envrc a/code; git add .; git commit -qm more'

	inside 'git mv a/code code; git mv file a/b/file; ln code a/again'
	prints one cat a/b/file
}

@test "a link is guarded together with the way to its target" {
	host 'mkdir -p conf real/scripts; ln -s real via; touch real/env real/scripts/check; echo secret >conf/prod
		ln -s via/env .envrc; ln -s ../../real/scripts/check .git/hooks/pre-commit; ln -s conf/prod .env'

	assert_blocked 'grep -q secret conf/prod' 'echo x >real/env' 'echo x >real/scripts/check' 'rm .envrc' \
		'rm via' 'mv real/scripts real/other' 'mv conf other'
}

@test "an in-tree hooksPath, config includes and config.worktree are protected" {
	host 'mkdir -p tools/hooks; git config include.path ../shared.conf; touch .git/config.worktree
		git config -f shared.conf includeIf.onbranch:main.path inner.conf
		git config -f inner.conf core.hooksPath tools/hooks'

	assert_blocked 'echo >>shared.conf' 'echo >>inner.conf' 'echo >>.git/config.worktree' \
		'touch tools/hooks/pre-commit' 'mv tools other'
}

@test "commit, stash, rebase, worktree add and push -u work, and the host has their results" {
	host 'git init -q --bare origin.git; git remote add origin ./origin.git; echo origin.git >.git/info/exclude'

	inside 'git checkout -qb topic; echo two >other; git add .; git commit -qm second
		echo changed >file; git stash -q; git rebase -qf main; git stash pop -q; git commit -qam third
		git push -qu origin topic; git push -q; git worktree add -q side; git -C side commit -q --allow-empty -m side
		test "$(git config branch.topic.remote)" = origin'
	prints $'## topic...origin/topic\n?? side/' host 'git status --short --branch'
	prints side host 'git log -1 --format=%s side --'
	prints '' set_aside
	test -f side/.git
}

@test "a dangerous git setting holds inside and never reaches the host" {
	local script
	script="git config core.fsmonitor '$(trap_command)'; git config branch.main.rebase true; git config core.fsmonitor"

	prints "$(trap_command)" inside "$script"
	host 'git status'
	assert_not_sprung
	prints true host 'git config branch.main.rebase'
	grep -q fsmonitor "$(kept .git/config)"

	inside "$script" "${UNGUARDED[@]}"
	host 'git status'
	test -e "$BASE/sprung"
}

@test "protected names that the sandbox creates are set aside, kept and audited" {
	host 'git config core.hooksPath tools/hooks; git config include.path ../local.conf'
	local script='mkdir -p .claude sub tools/hooks; echo made | tee .envrc .claude/settings.json sub/.mcp.json \
		tools/hooks/pre-commit tools/plain .git/config.worktree >/dev/null; touch local.conf; ln -s sub .vscode'

	inside "$script; echo ../sub >.git/commondir"
	prints '.claude .envrc .git/commondir .git/config.worktree .vscode local.conf sub/.mcp.json tools/hooks' set_aside
	prints '?? tools/plain' host 'git status --short -uall'
	prints made cat "$(kept .claude)/settings.json"

	inside "$script" "${UNGUARDED[@]}"
	test -e .envrc
}

@test "a new nested repository keeps its history, and loses its hooks and dangerous settings" {
	inside "git init -q clean; git init -q node_modules/nested; cd node_modules/nested; git commit -q --allow-empty -m inner
		git remote add origin https://example.org/x; git config core.fsmonitor '$(trap_command)'
		touch .git/hooks/post-commit; cd ../..; git add node_modules/nested 2>/dev/null"

	prints 'node_modules/nested/.git/config node_modules/nested/.git/hooks' set_aside
	host 'git status; git -C clean status'
	prints $'inner\norigin' host 'cd node_modules/nested; git status -s; git log --format=%s; git remote'
	assert_not_sprung
}

add_submodule() {
	host 'git init -q ../library; git -C ../library commit -q --allow-empty -m library
		git -c protocol.file.allow=always submodule --quiet add "$PWD/../library" libs/one; git commit -qm submodule'
}

@test "a submodule works, while its pointer, hooks and directories are protected" {
	add_submodule

	inside 'git -C libs/one commit -q --allow-empty -m inside; git commit -qam update'
	assert_blocked 'echo >>libs/one/.git' 'touch .git/modules/libs/one/hooks/pre-commit' \
		'rm .git/modules/libs/one/config' 'mv .git/modules .git/other' 'mv libs other'
}

@test "a project that is a submodule gets its own git directory, guarded, and not its parent's" {
	add_submodule
	cd libs/one

	prints '' inside "git commit -q --allow-empty -m inside; $(possible 'touch "$(git rev-parse --git-dir)/hooks/x"' \
		'cat ../../.git/HEAD' 'echo >>.git')"
	prints inside host 'git log -1 --format=%s'
}

@test "a project that is a worktree gets its git directories, guarded" {
	host 'git worktree add -q ../side; git worktree add -q ../third; echo secret >../side/.env'
	cd ../side

	prints '' inside "echo two >file; git add .; git commit -qm inside; git config branch.side.rebase true
		$(possible "touch $PROJECT/.git/hooks/x" "echo >>$PROJECT/.git/worktrees/side/commondir" 'echo >>.git' \
			"rm $PROJECT/.git/worktrees/third/HEAD" "cat $PROJECT/file")
		touch $PROJECT/.git/worktrees/side/config.worktree"
	prints $'inside\ntrue' host 'git log -1 --format=%s; git config branch.side.rebase'
	prints .git/worktrees/side/config.worktree set_aside
}

@test "a pointer to a repository that does not point back brings nothing into the sandbox" {
	host 'git worktree add -q ../side; mkdir ../forged; cp ../side/.git ../forged'

	cd ../side
	inside "test -e $PROJECT/.git/HEAD"
	cd ../forged
	inside "test ! -e $PROJECT/.git"
	host "echo 'gitdir: $PROJECT/.git' >.git"
	inside "test ! -e $PROJECT/.git"
}

@test "the guards hold through a second bind of the project, or of its parent" {
	host 'echo secret >.env; touch .envrc; chmod -R a+w ..' # only the project's own bind is id-mapped
	local attempts keys=()
	attempts=$(possible "grep -q secret $PROJECT/.env" "echo >>$PROJECT/.envrc" "mv $PROJECT/.git $PROJECT/old")
	VOLUMES=("$BASE:$BASE")
	[[ $DOOR != jail ]] || keys=("rw=$BASE")

	prints '' inside "touch $BASE/reachable; $attempts" "${keys[@]}"
	run inside "$attempts" "${keys[@]}" "${UNGUARDED[@]}"
	assert_equal "${#lines[@]}" 3
}

@test "the audit log has each start with its changes and each exit, and no value of a variable" {
	inside 'true hunter2-value; exit 3' env=TOKEN=hunter2-value || :

	run audit --format json
	refute_contains hunter2
	local id
	id=$(jq -r .id <<<"${lines[-1]}")
	prints $'start\nexit' jq -r .event <(audit "$id" --format json)
	run audit "$id"
	assert_contains "the project is $PROJECT"
	assert_contains 'true $TOKEN; exit 3'
}
