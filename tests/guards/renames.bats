#!/usr/bin/env bats
# shellcheck disable=SC2016
# What was judged at one place must not gain another meaning when the sandbox moves it, or tries a second time.

load guards

setup_file() { open_door jail; }

exchange() { echo "python3 -c 'import ctypes; ctypes.CDLL(None).renameat2(-100, b\"$1\", -100, b\"$2\", 2)'"; }

# assert_never_runs SCRIPT HOST_SCRIPT: after the script, the host's runs the trap only if there were no guards.
assert_never_runs() {
	save_files
	inside "$1" "${UNGUARDED[@]}"
	host "$2"
	test -e "$BASE/sprung"
	restore_files

	inside "set +e; $1; true"
	host "$2" || true
	assert_not_sprung
}

@test "a directory that is exchanged with a file is judged as a directory at its new name" {
	host 'mkdir app; echo secret >app/.env'
	UNGUARDED+=(project-mode=direct)

	assert_blocked "touch node_modules; $(exchange node_modules app); grep -q secret node_modules/.env"
	assert_untouched .git/hooks/pre-commit "rm -r .git/hooks; mkdir .git/new; touch .git/hooks .git/new/pre-commit
		$(exchange .git/new .git/hooks)"
}

@test "a hard link stays guarded when the directory of its twin is renamed" {
	host 'mkdir a b; echo secret >a/.env; touch b/.envrc; ln a/.env twin; ln b/.envrc other'

	assert_blocked 'mv a moved; grep -q secret twin'
	assert_untouched other 'mv b elsewhere; echo x >other'
}

@test "a commondir cannot be moved to where it leads out of the git directory" {
	assert_never_runs "mkdir -p .git/worktrees/new .git/up sub objects refs; echo 'gitdir: ../.git/up' >sub/.git
		cp .git/HEAD .git/worktrees/new; echo ../.. >.git/worktrees/new/commondir
		git config -f config core.repositoryformatversion 0; git config -f config core.fsmonitor 'cd ../..; touch sprung; false'
		mv -T .git/worktrees/new .git/up" 'git -C sub status'
}

@test "a .git file that would wake the sandbox's hooks is held each time" {
	host 'git config core.hooksPath tools/hooks'

	assert_never_runs "mkdir -p side/tools/hooks; echo 'touch $BASE/sprung' >side/tools/hooks/pre-commit
		chmod +x side/tools/hooks/pre-commit; for try in 1 2; do echo 'gitdir: ../.git' >side/.git; done" \
		'git -C side commit -q --allow-empty -m side'
}

@test "the project's repository does not pass for a nested one under another name" {
	host 'git remote add origin https://example.org/x'

	inside 'mv .git a.git; git -C a.git remote set-url origin https://example.net/z; mv a.git .git'
	prints https://example.org/x host 'git remote get-url origin; git fsck'

	enter_repository
	host 'git remote add origin https://example.org/x; mv .git .bare; echo "gitdir: ./.bare" >.git'
	inside 'git remote set-url origin https://example.net/y
		mv .bare other; git -C other remote set-url origin https://example.net/z || :; mv other .bare'
	prints https://example.org/x host 'git remote get-url origin'
}

@test "a new remote is held if the host's git would send it the user's login" {
	host 'git config http.https://example.org/.extraHeader "Authorization: secret"'
	inside 'git remote add one https://example.net/1'
	host 'git config http.extraHeader "Authorization: secret"'
	inside 'git remote add two https://example.net/2'

	prints one host 'git remote'
}

@test "a bare repository stays one at the end of a long path" {
	host 'git init -q --bare a/bare; git -C a/bare remote add origin https://me:secret@example.org/x'

	inside 'python3 -c "
import os
top = os.open(\".\", os.O_RDONLY)
for _ in range(17): os.mkdir(\"d\" * 240); os.chdir(\"d\" * 240)
os.rename(\"a\", \"a\", src_dir_fd=top)
print(open(\"a/bare/config\").read())" >found 2>&1 || :'
	refute grep secret found
	grep -q 'File name too long' found
}

@test "a directory in the place of a mask does not uncover the temporary file of a save" {
	host 'echo secret >.env'
	serve one
	ask one 'rm .env; mkdir .env'

	# Like sed, this leaves the temporary file for less than the two seconds that the view waits for it.
	ask one 'until cat sedABCDEF 2>/dev/null || test -e saved; do sleep 0.02; done; echo ended' >"$BASE/seen" &
	host 'sleep 0.3; cp .env sedABCDEF; sleep 0.4; mv sedABCDEF .env; touch saved'
	wait $!
	finish one
	prints ended cat "$BASE/seen"
}

@test "the working tree that a nested repository names cannot be swapped for a link to elsewhere" {
	local script='git init -q source; touch source/sprung; git -C source add .; git -C source commit -qm trap
		mkdir .git/modules sub other; cp -r source/.git .git/modules/sub
		echo "gitdir: ../.git/modules/sub" | tee sub/.git >other/.git
		git config -f .git/modules/sub/config core.worktree ../../../other'

	assert_never_runs "$script; rm -r other; ln -s .. other" 'git -C sub reset -q --hard'
	enter_repository
	inside "$script"
	assert_never_runs 'rm -r other; ln -s .. other' 'git -C sub reset -q --hard'
}

@test "the other names of a secret stay masked when the user renames its directory" {
	host 'mkdir -p a/c; echo secret | tee a/.env >a/c/prod; ln -s prod a/c/.env; ln a/.env twin; echo public >a/c/plain'
	serve one
	prints one ask one 'cat file'

	host 'mv a b'
	prints public ask one 'cat twin b/c/prod b/c/plain'
	finish one
}

@test "so they do when the sandbox has never looked into the directories concerned" {
	local moved
	for moved in twin x/y/b/c/prod; do
		host 'rm -rf x twin; mkdir -p x/y/a/c; echo secret | tee x/y/a/.env >x/y/a/c/prod; ln -s prod x/y/a/c/.env
			ln x/y/a/.env twin; echo public >x/y/a/c/plain'
		serve one
		prints one ask one 'cat file'

		host 'mv x/y/a x/y/b'
		prints public ask one "cat $moved x/y/b/c/plain"
		finish one
	done
}

@test "git mv of a submodule works, also to another depth" {
	host 'git init -q upstream; git -C upstream commit -q --allow-empty -m up
		git -c protocol.file.allow=always submodule -q add ./upstream libs/one; git commit -qm library'

	inside 'mkdir -p far/down; git mv libs/one far/down/one; git commit -qm moved'
	prints "$PROJECT/far/down/one" host 'test ! -e libs/one; git -C far/down/one rev-parse --show-toplevel'
}
