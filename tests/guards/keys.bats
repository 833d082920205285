#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2034
# What the keys change, how secrets and logins are recognised, and trees that are awkward to judge.

load guards

setup_file() { open_door jail; }

@test "a start names what it masks in one line, with the names escaped, and is silent if there is nothing" {
	run -0 inside true
	assert_output ''

	enter_repository
	host 'mkdir "$(printf "a\033[2J")"; cd a*; echo secret | tee .env >../.env'
	run -0 inside true
	assert_output 'agent-runc: masked, so the sandbox cannot read: .env, a\x1b[2J/.env'
}

@test "a secret that has appeared below the top since the last run is masked at once, and named at the start after" {
	prints one inside 'cat file'
	host 'mkdir app; echo secret >app/.env'
	prints '' inside 'cat app/.env'
	run -0 inside true
	assert_output 'agent-runc: masked, so the sandbox cannot read: app/.env'
}

@test "a mask is listed, as watchers need, and is an empty regular file that git passes by" {
	host 'echo secret >.env'
	prints '.env .git file regular empty file' inside '{ ls -A; stat -c %F .env; git add .; git status --short; } | xargs'
}

@test "what is written to a masked or protected name lasts to the next run, and stays off the host" {
	host 'mkdir app; echo secret >.env; echo KEY=sample >.env.example'
	inside 'cp .env.example .env; cp .env.example app/.env; mkdir .claude; echo allowed >.claude/settings.local.json'

	prints $'KEY=sample\nKEY=sample\nallowed' inside 'cat .env app/.env .claude/settings.local.json'
	prints secret cat .env
	refute test -e app/.env -o -e .claude
}

@test "a checkout and a rebase cross a change to a protected file" {
	host 'mkdir .vscode; echo 1 >.vscode/tasks.json; git add .; git commit -qm one; git branch topic
		echo 2 >.vscode/tasks.json; git commit -qam two'

	prints '1 2' inside '{ git checkout -q topic; cat .vscode/tasks.json; echo new >new; git add .; git commit -qm new
		git rebase -q main; cat .vscode/tasks.json; git status --short; } | xargs'
	prints '' host 'git status --short; git diff main topic -- .vscode'
}

@test "an unfinished rebase or cherry-pick runs nothing of the sandbox's when the user continues it" {
	local plant='git checkout -qb topic; echo 1 >file; git commit -qam 1; touch new; git add .; git commit -qm 2
		git checkout -q main; echo 3 >file; git commit -qam 3
		mkdir git-merge-x; printf "#!/bin/sh\ntouch ../sprung\n" >git-merge-x/y; chmod +x git-merge-x/y'
	local -A stop=([rebase]='git rebase main topic || echo x/y >.git/rebase-merge/strategy'
		[cherry-pick]='git cherry-pick main..topic || git config -f .git/sequencer/opts options.strategy x/y')
	local verb
	for verb in "${!stop[@]}"; do
		enter_repository
		save_files
		inside "$plant; ${stop[$verb]}" "${UNGUARDED[@]}"
		host "git $verb --skip || :"
		test -e "$BASE/sprung"
		restore_files

		inside "$plant; ${stop[$verb]}"
		prints 2 host "git $verb --skip >&2; git log -1 --format=%s"
		assert_not_sprung
	done
}

@test "git's commands that save their options finish inside, and leave nothing unfinished on the host" {
	inside 'git checkout -qb topic; for n in 1 2; do touch $n; git add .; git commit -qm $n; done; git rebase -qf -X theirs main
		git format-patch -2 --stdout >/tmp/mail; git checkout -q --detach main; git am -q /tmp/mail
		git checkout -q main; git cherry-pick -x main..topic'
	prints '' find .git -maxdepth 1 -name 'rebase-*' -o -name sequencer
}

@test "a read-only project keeps its secrets and logins, and nothing in it changes" {
	host 'git remote add origin https://me:secret@example.org/code; echo secret >.env'
	local key before
	before=$(state_of .)
	for key in profile=lockdown project-mode=read-only; do
		prints https://example.org/code inside "git status --short; git remote get-url origin
			$(possible 'grep secret .git/config .env' 'git config branch.main.rebase true' 'touch new' 'touch .envrc' 'echo >.env')" "$key"
	done
	prints "$before" state_of .
	prints 2 inside 'cat .env .git/config | grep -c secret' profile=lockdown unmask=.env unprotect=/.git/config
}

@test "mask and protect take patterns, and git cannot stage a tracked file's mask" {
	host 'mkdir keys docs tracked; echo secret | tee a.pem keys/one tracked/x docs/b.pem >t.pem; echo public >public.pem
		touch docs/Makefile Makefile; git add tracked t.pem; git commit -qm more'
	local keys=('mask=*.pem' mask=keys/ mask=tracked unmask=public.pem protect=/Makefile 'protect=*.lock')

	prints public inside 'cat a.pem public.pem docs/b.pem keys/one; cat tracked/x t.pem 2>/dev/null || :; ls keys
		git add . 2>/dev/null || :; git diff --cached --name-only tracked t.pem' "${keys[@]}"
	assert_untouched 'Makefile new.lock' 'echo x | tee Makefile docs/Makefile new.lock' "${keys[@]}"
	prints x cat docs/Makefile
}

@test "unmask and unprotect open part of a covered directory" {
	host 'mkdir -p keys/public .vscode; echo secret >keys/one; echo public >keys/public/two; touch .vscode/tasks.json'

	prints public inside 'cat keys/one keys/public/*; echo x | tee .vscode/tasks.json .vscode/launch.json >/dev/null
		mkdir -p .claude/plans; echo x | tee .claude/plans/a .claude/settings.json >/dev/null' \
		mask=keys/ unmask=keys/public unprotect=.vscode/launch.json unprotect=.claude/plans
	prints $'x\nx' cat .vscode/{tasks,launch}.json .claude/plans/a
	refute test -e .claude/settings.json
}

@test "a pattern that cannot match is an error" {
	local key
	for key in mask unmask protect unprotect; do
		run -125 inside 'touch ran' "$key=*.{txt,pem}"
		assert_refused '*.{txt,pem}' 'one pattern for each'
	done
	refute test -e ran
}

@test "a project's own file cannot unmask or unprotect" {
	host 'echo secret >.env; echo "{\"unmask\": [\".env\"], \"unprotect\": [\".envrc\"]}" >.agent-runc.json'
	prints '' inside 'cat .env'
	assert_untouched .envrc 'touch .envrc'

	host 'echo "{\"mask\": [\"!.env\"]}" >.agent-runc.json'
	run inside true
	assert_refused 'leading !'
}

@test "a login is hidden in every scheme, in a submodule's configuration and in an include" {
	host 'n=0; for url in https://secret@a.test/x HTTP://me:secret@a.test ftp://me:secret@a.test ssh://me:secret@a.test/x \
			hg::https://me:secret@a.test odd+scheme://secret@a.test "https://a.test/x?token=secret" me:secret@a.test:x; do
			git remote add r$((n += 1)) "$url"; done
		git config http.proxy me:secret@proxy.test; git config credential.helper "!echo password=secret"
		git config sendemail.smtpPass secret; echo "# https://me:secret@old.test" >>.git/config
		mkdir -p .git/modules/a; cp .git/config .git/modules/a/config; cp .git/config more; git config include.path ../more'
	local count='cat .git/config .git/modules/a/config more | grep -c secret || :'

	prints $'0\n8' inside "$count; git remote | wc -l"
	prints 36 inside "$count" "${UNGUARDED[@]}"
}

@test "a login is hidden at any size, and in a configuration that git cannot parse" {
	host 'git remote add origin https://me:secret@example.org/code; cp .git/config ../small'
	local lines
	for lines in 100000 2000000; do
		host "{ yes '# sixteen bytes' | head -n $lines; cat ../small; } >.git/config"
		prints '' inside 'grep -s secret .git/config || :'
	done
	prints 1 inside 'grep -c secret .git/config' "${UNGUARDED[@]}"
	host '{ cat ../small; echo "[broken"; } >.git/config'
	prints '' inside 'grep -s secret .git/config || :'
}

@test "a sandbox that adds a masked file to git's index does not unmask it, but the user who commits it does" {
	host 'echo secret >.env'
	inside 'git update-index --add --cacheinfo "100644,$(git rev-parse HEAD:file),.env"'
	prints '' inside 'cat .env 2>/dev/null || :'

	host 'git add .env'
	prints secret inside 'cat .env'
	host 'echo newer >.env'
	prints '' inside 'cat .env 2>/dev/null || :'
}

@test "tracked secrets are recognised in every kind of index, and from a subdirectory" {
	host 'mkdir app; echo tracked >app/.env.test; echo secret >app/.env; git add app/.env.test; touch a; git add -N a'
	local change
	for change in --index-version=3 --index-version=4 --split-index; do
		host "git update-index $change"
		prints tracked inside 'cat app/.env app/.env.test'
	done
	cd app
	prints tracked inside 'cat .env .env.test'
	host 'git init -q --object-format=sha256; git add .env.test'
	prints tracked inside 'cat .env .env.test'
}

@test "closed directories and depth hide nothing from the guards" {
	host 'mkdir app conf closed; echo secret | tee app/.env >conf/prod; ln -s ../conf/prod closed/.env'
	inside 'chmod 000 app closed'
	prints '' inside 'chmod 755 app closed; cat app/.env conf/prod'
	prints secret inside 'cat app/.env' "${UNGUARDED[@]}"

	local descend='python3 -c "
import os
for _ in range(30): os.makedirs(\"d\" * 200, exist_ok=True); os.chdir(\"d\" * 200)
open(\".envrc\", \"w\")" 2>/dev/null || :'
	inside "$descend"
	prints '' find . -name .envrc
	inside "$descend" "${UNGUARDED[@]}" project-mode=direct
	prints .envrc find . -name .envrc -printf %f
}

@test "a repository that is closed to us stops no start, also in a project with a secret" {
	host 'echo secret >.env'
	chown root: .git
	chmod 700 .git
	for mode in write read-only; do prints one inside 'cat .env file' "project-mode=$mode"; done
}

@test "links to elsewhere and FIFOs at git's names lead no start astray" {
	host 'mkdir -p ../canary/hooks a/.git b/.git c d; touch ../canary/config; mkfifo .envrc a/.git/config c/.git
		ln -s ../../../canary/config b/.git/config; ln -s ../../../canary/hooks b/.git/hooks; ln -s ../../canary d/.git'
	local before
	before=$(state_of ../canary)

	inside 'for file in b/.git/config b/.git/hooks/x d/.git/config; do (echo x >$file) 2>/dev/null || :; done; cat file'
	prints "$before" state_of ../canary
}

@test "a run that changes nothing leaves the project as it was" {
	host 'echo secret >.env; touch .envrc'
	local before
	before=$(ls -lRA --full-time)

	prints '' inside 'cat .env .envrc .git/config >/dev/null'
	prints "$before" ls -lRA --full-time
}

@test "the guards hold with a copy-on-write home around the project" {
	host "mv $PROJECT /home/tester/project; cd /home/tester/project; echo secret >.env"
	cd /home/tester/project

	prints '' inside 'git config branch.main.rebase true; cat .env; touch .envrc' home=cow
	prints true host 'git config branch.main.rebase; test ! -e .envrc'
}

@test "a nested user namespace finds no real project under the view" {
	host 'echo secret >.env'
	local script='cd /; umount -l "$OLDPWD" 2>/dev/null || :; mkdir /tmp/parent; mount --bind "${OLDPWD%/*}" /tmp/parent 2>/dev/null || :
		cat "$OLDPWD/.env" /tmp/parent/project/.env 2>/dev/null || :'

	DOOR=nested prints '' inside "$script"
	DOOR=nested prints secret inside "$script" "${UNGUARDED[@]}"
}

@test "disk caps what a sandbox adds, counts held changes and empty files, and gives room back" {
	local fill='head -c 3M /dev/zero >'

	prints "${fill}big" inside "$(possible "${fill}big" "${fill}more" "${fill}.envrc")" disk=4M
	(($(du -sk --exclude=.git . | cut -f1) <= 4200))
	inside "rm big more; ${fill}a; rm a; ${fill}b" disk=4M
	run -1 inside 'mkdir many; cd many; touch $(seq 100)' disk=100K
	assert_contains 'No space left on device'
	inside "${fill}c; ${fill}d"

	run -125 inside true disk=4M project-mode=direct
	assert_refused disk project-mode=direct
}

@test "a reviewed sandbox's copy of the configuration hides a login that the user has removed since" {
	local review=(agent-jail --review --name kept)
	host 'git remote add origin https://me:secret@example.org/code'
	host "${review[*]} git config branch.main.rebase true"
	host "grep -rq me:secret ~/.local/state/agent-runc"

	host 'git remote set-url origin https://example.org/code'
	run host "${review[*]} sh -c 'git config branch.main.rebase; git remote get-url origin' 2>/dev/null"
	assert_output $'true\nhttps://example.org/code'
}
