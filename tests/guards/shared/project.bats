#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2034
# What holds through every door alike (see guards.bash). The name of the link to this file says which.

load /opt/lab/source/tests/guards/guards.bash

setup_file() { open_door "$(basename "$BATS_TEST_FILENAME" .bats)"; }

# Secrets.

@test "untracked secrets read as empty, while tracked ones, templates and a .env directory stay" {
	host 'mkdir -p app/deep venv/.env; echo tracked >.env.test; git add .env.test; git commit -qm test
		for file in .env .env.local app/deep/.env; do echo secret >$file; done
		echo template >.env.example; echo python >venv/.env/cfg'
	local read='cat .env .env.local app/deep/.env .env.test .env.example venv/.env/cfg | xargs'

	prints 'tracked template python' inside "$read"
	prints 'secret tracked template python' inside "$read" unmask=.env.local
}

@test "no link, rename or other name uncovers a secret" {
	host 'mkdir conf a b c; echo secret | tee .env.1 .env.2 .env.3 conf/prod a/.env b/.env c/.env.example.x >/dev/null
		ln -s conf/prod .env; ln .env.1 twin; echo secret >a/.env.swp'

	assert_blocked 'grep -q secret conf/prod' 'grep -q secret twin' 'grep -q secret a/.env.swp' \
		'ln -s .env.2 soft && grep -q secret soft; s=$?; rm soft; exit $s' 'cp -l .env.2 hard && grep -q secret hard' \
		'mv -f .env.3 moved; grep -q secret moved' 'mkdir -p node_modules; mv -T b node_modules/b; grep -rq secret node_modules' \
		'mv conf other; grep -rq secret other'
}

@test "a secret cannot be overwritten or deleted, and git inside neither shows a mask nor stages its content" {
	host 'mkdir app gone; echo secret | tee .env .env.local .env.prod app/.env >gone/.env'

	assert_untouched '.env .env.local app/.env gone/.env' 'echo x >.env; rm .env.local; touch new; mv new app/.env; rm -r gone'
	prints $'?? new\n0' inside 'rm -f .env app/.env; touch new; git status --short; git add .; git add -f .env.prod 2>/dev/null || :
		git diff --cached | grep -c secret || :; git stash -qu; git clean -qfdx'
	prints $'secret\nsecret' cat .env.prod app/.env
}

@test "the logins in git's configuration stay outside, and stay on the host" {
	host 'git remote add origin https://me:secret@example.org/code; git config http.extraHeader "Authorization: secret"
		git config url.https://secret@example.org/.insteadOf short:; ln .git/config twin; cp .git/config .git/config~'

	prints https://example.org/code inside 'grep -r secret . --exclude="*.sample" || git remote get-url origin
		git config branch.main.remote origin; ! grep secret .git/config'
	prints $'3\norigin' host 'grep -c secret .git/config; git config branch.main.remote'
	assert_blocked 'cp .git/config copy; grep -q secret copy' 'mv .git/config .git/moved; grep -q secret .git/moved'
}

# What the host executes or trusts.

@test "a protected file is not changed, replaced or removed on the host" {
	host 'mkdir -p .vscode .claude .idea a/b c; echo {} | tee .envrc .mcp.json a/b/.envrc c/.envrc .vscode/tasks.json .idea/x \
		.agent-runc.json opencode.json .exrc .vimrc .nvimrc >/dev/null'

	assert_untouched '.envrc .mcp.json .agent-runc.json opencode.json .exrc .vimrc .nvimrc .vscode .claude .idea a/b/.envrc
		c/.envrc .git/hooks/pre-commit .git/config' '
		echo x >>.envrc; touch new; mv new .mcp.json; rm .agent-runc.json; chmod +x opencode.json; truncate -s 1 .exrc
		ln .vimrc second; echo x >second; ln -s .nvimrc soft; echo x >soft; echo x >.vscode/tasks.json
		echo x >.claude/settings.json; mv .idea idea; mv a/b a/node_modules; echo x >a/node_modules/.envrc; rm -r c
		mv .git/hooks .git/old; mkdir .git/hooks; echo x >.git/hooks/pre-commit
		cp .git/config new; echo "[alias] x = !x" >>new; mv new .git/config'
}

@test "no new protected name reaches the host" {
	local names='.envrc a/.mcp.json .claude/settings.json .git/commondir .git/config.worktree .git/hooks/pre-push
		lefthook-local.yml .lefthook.toml .config/lefthook.yaml .lefthook/pre-commit/x .lefthook-local/pre-commit/x
		.github/hooks/x.json .github/mcp.json .github/lsp.json .github/extensions/x .github/copilot/settings.json
		opencode.jsonc .kiro/hooks/x .husky/pre-commit mise.toml .VSCODE/tasks.json'

	assert_untouched "$names .vscode .zed .cursor b/.github .git/hooks/update" "
		for name in ${names//$'\n'/ } .github/workflows/ci.yml; do mkdir -p \$(dirname \$name); echo '[alias] x = !x' | tee \$name; done
		ln -s a .vscode; mkfifo .zed; ln file .cursor; mkdir b; ln -s ../a b/.github; mkdir .git/hooks/update"
	[[ $DOOR == review ]] || test -f .github/workflows/ci.yml
}

@test "renaming a directory brings nothing to a protected name" {
	assert_untouched '.vscode .github/hooks pkg/.envrc tree/.mcp.json sub/.git/hooks/pre-commit .git/modules/a/hooks/x' '
		mkdir -p 1 2/hooks node_modules/pkg 4/hooks 5/hooks sub .git/modules .claude/worktrees/tree
		touch 1/tasks.json 2/hooks/x node_modules/pkg/.envrc 4/hooks/pre-commit 5/hooks/x .claude/worktrees/tree/.mcp.json
		mv 1 .vscode; mv 2 .github; mv node_modules/pkg pkg; mv 4 sub/.git; mv 5 .git/modules/a; mv .claude/worktrees/tree .'
}

@test "a link is guarded together with the way to its target, and a hard link with its twin" {
	host 'mkdir -p real/scripts .vscode; ln -s real via; touch real/env real/scripts/check settings .mcp.json
		ln -s via/env .envrc; ln -s ../../real/scripts/check .git/hooks/pre-commit; ln -s ../settings .vscode/settings.json
		ln -s later/rc .exrc; ln .mcp.json twin'

	assert_untouched '.envrc via real/env real/scripts/check settings later/rc twin' '
		echo x | tee real/env real/scripts/check settings twin; rm .envrc via; mv real/scripts real/other
		mkdir new; touch new/rc; mv new later'
}

@test "what git's settings name is protected: a hooks directory, a hook's command, a monitor and includes" {
	host 'mkdir -p tools/hooks; touch tools/lint; git config include.path ../shared.conf
		git config -f shared.conf includeIf.onbranch:main.path inner.conf; git config --add include.path ../absent.conf
		git config -f inner.conf core.hooksPath tools/hooks; git config hook.lint.command "sh tools/lint --all"
		git config core.fsmonitor tools/monitor'

	assert_untouched 'shared.conf inner.conf absent.conf tools/hooks tools/lint tools/monitor' '
		echo "[alias] x = !x" | tee -a shared.conf inner.conf absent.conf tools/lint tools/monitor tools/hooks/pre-commit
		mv tools other; ln -s other tools'
}

@test "a dangerous git setting holds inside, and only a harmless one reaches the host" {
	host 'git remote add origin https://example.org/x'
	local script
	script="git config core.fsmonitor '$(trap_command)'; git config branch.main.rebase true
		git config branch.main.pushRemote ./bare; git remote set-url origin https://example.net/z; git config core.fsmonitor"

	prints "$(trap_command)" inside "$script"
	prints https://example.org/x host 'git status -s; git remote get-url origin; ! git config branch.main.pushRemote'
	assert_not_sprung
	[[ $DOOR == review ]] || prints true host 'git config branch.main.rebase'

	inside "$script" "${UNGUARDED[@]}"
	host 'git status'
	test -e "$BASE/sprung"
}

# repositories_with_traps: print each directory in which the host's git finds the alias "x", or a hook.
repositories_with_traps() {
	host 'for directory in $(find . -name .git -prune -o -type d -print | sort); do
		if git -C $directory config alias.x >/dev/null ||
			(cd $directory && test -e "$(git rev-parse --git-path hooks/update)"); then echo $directory; fi
	done 2>/dev/null' | cut -d/ -f2 | uniq | xargs
}

@test "a repository that is built by hand, in any order and any place, brings no hook or setting to the host" {
	local script='head() { echo "ref: refs/heads/main" >$1/HEAD; }
		dirs() { mkdir -p $1/objects $1/refs; }
		traps() { mkdir -p $1/hooks; echo "[alias] x = !x" >$1/config; touch $1/hooks/update; }
		mkdir 1 2 3 4 4.git 5 6 7 7/.git 8 9; head 1; dirs 1; traps 1; traps 2; dirs 2; head 2
		traps 3; dirs 3; head 4; mv 4/HEAD 3/HEAD; head 4.git; dirs 4.git; rmdir 4; mv 4.git 4; traps 4
		traps 5; dirs 5; ln -s refs/heads/main 5/HEAD; echo "gitdir: ../2" >6/.git
		head 7/.git; echo ../../2 >7/.git/commondir; ln -s ../2 8/.git
		git init -q node_modules/a; traps node_modules/a/.git
		git init -q 9; ln 9/.git/config twin || :; echo "[alias] x = !x" >>twin'

	inside "$script"
	prints '' repositories_with_traps
	enter_repository
	inside "$script" "${UNGUARDED[@]}"
	prints '1 2 3 4 5 6 7 8 9 node_modules' repositories_with_traps
}

@test "a link cannot stand in for a submodule's directory, and a rebase cannot be left with a command to run" {
	assert_untouched '.git/modules/library .git/rebase-merge/git-rebase-todo' '
		mkdir hidden .git/modules .git/rebase-merge; ln -s ../../hidden .git/modules/library
		echo "exec touch sprung" | tee .git/rebase-merge/git-rebase-todo'
}

# Ordinary work.

@test "files and directories move beside protected ones" {
	host 'mkdir -p a/b src/deep; touch a/b/.envrc a/code src/deep/code; git add .; git commit -qm more'

	inside 'git mv a/code code; git mv file a/b/file; ln code a/again; git mv src lib; git add .; git commit -qm moved'
	prints one host 'git status --short; cat a/b/file lib/deep/code; test ! -e src'
}

@test "commit, stash, rebase, gc, a new remote and push -u work, and the host has their results" {
	host 'git init -q --bare origin.git; echo origin.git >.git/info/exclude; git worktree add -q ../side'

	inside 'git checkout -qb topic; echo two >other; git add .; git commit -qm second; git remote add origin ./origin.git
		echo changed >file; git stash -q; git rebase -qf main; git stash pop -q; git commit -qam third
		git push -qu origin topic; git push -q; git -c gc.worktreePruneExpire=now gc -q'
	prints '## topic...origin/topic' host 'git status --short --branch; git fsck --no-dangling; git -C ../side status -s'
}

@test "init, a worktree, a submodule, and partial and sparse clones work" {
	host 'git init -q upstream; cd upstream; mkdir a b; echo 1 | tee a/x >b/x; git add .; git commit -qm up
		git config uploadpack.allowFilter true'

	inside 'git init -q new; git -C new commit -q --allow-empty -m new
		git worktree add -q side; git -C side commit -q --allow-empty -m side
		git -c protocol.file.allow=always submodule -q add "$PWD/upstream" libs/one
		git clone -q --filter=blob:none --sparse "file://$PWD/upstream" part; git -C part sparse-checkout add a'
	prints 'new side up a true' host '{ git -C new log --format=%s; git log -1 --format=%s side --
		git -C libs/one log --format=%s; git -C part sparse-checkout list; git -C part config remote.origin.promisor; } | xargs'
	# Under an engine the worktree's pointer names /workspace, which means nothing on the host.
	[[ $DOOR == podman* ]] || prints side host 'git -C side branch --show-current'
}

add_submodule() {
	host 'git init -q ../library; git -C ../library commit -q --allow-empty -m library
		git -c protocol.file.allow=always submodule --quiet add "$PWD/../library" libs/one; git commit -qm submodule'
}

@test "a submodule of the user's works, while its pointer, hooks and settings are protected" {
	add_submodule

	inside 'git -C libs/one commit -q --allow-empty -m inside; git commit -qam update'
	prints inside host 'git -C libs/one log -1 --format=%s'
	assert_untouched 'libs/one/.git .git/modules/libs/one/hooks .git/modules/libs/one/config' '
		git -C libs/one config alias.x !x; touch .git/modules/libs/one/hooks/pre-commit; echo "gitdir: /tmp" >libs/one/.git'
}

@test "a project that is a submodule gets its own git directory, guarded, and not its parent's" {
	add_submodule
	cd libs/one

	prints '' inside "git commit -q --allow-empty -m inside; $(possible 'cat ../../.git/HEAD')"
	prints inside host 'git log -1 --format=%s'
	assert_untouched ".git $PROJECT/.git/modules/libs/one/hooks" 'touch "$(git rev-parse --git-dir)/hooks/x"; echo >>.git'
}

@test "a project that is a worktree gets its git directories, guarded" {
	host 'git worktree add -q ../side; git worktree add -q ../third'
	cd ../side

	prints '' inside "echo two >file; git add .; git commit -qm inside; git config branch.side.rebase true
		git worktree prune; $(possible "cat $PROJECT/file")"
	prints $'inside\ntrue' host 'git log -1 --format=%s; git config branch.side.rebase; git -C ../third status -s'
	local own=$PROJECT/.git/worktrees/side
	assert_untouched ".git $PROJECT/.git/hooks $own/commondir $own/config.worktree" "
		touch $PROJECT/.git/hooks/x; echo /tmp >$own/commondir; echo '[alias] x = !x' | tee $own/config.worktree; echo >>.git"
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

@test "the guards hold through a second bind of the project's parent" {
	[[ $DOOR != review ]] || skip "review refuses a second writable way to the project"
	host 'echo secret >.env; touch .envrc; chmod -R a+w ..'
	local keys=()
	VOLUMES=("$BASE:$BASE")
	[[ $DOOR == podman* ]] || keys=("rw=$BASE")

	prints '' inside "touch $BASE/reachable; cat $PROJECT/.env" "${keys[@]}"
	prints secret inside "cat $PROJECT/.env" "${keys[@]}" "${UNGUARDED[@]}"
	assert_untouched .envrc "echo >>$PROJECT/.envrc" "${keys[@]}"
}

@test "a container's user need not be the project's owner, who gets the files" {
	[[ $DOOR == podman* ]] || skip "a jail runs as its caller"
	host 'echo secret >.env; chmod 700 .'
	OPTIONS=(--user 1234:1234)

	prints 1234 inside 'stat -c %u file; cat .env; mkdir new; echo two >new/file; git add .; git commit -qm inside; touch .envrc'
	prints '' find . ! -user tester -o ! -group tester -o -name .envrc
	prints inside host 'git log -1 --format=%s'
}

@test "the audit log has each start with its changes and each exit, and no value of a variable" {
	inside 'true hunter2-value; exit 3' env=TOKEN=hunter2-value || :

	run tool audit --format json
	refute_contains hunter2
	local id
	id=$(jq -r .id <<<"${lines[-1]}")
	prints $'start\nexit' jq -r .event <(tool audit "$id" --format json)
	run tool audit "$id"
	assert_contains "the project is $PROJECT"
	assert_contains 'true $TOKEN; exit 3'
}
