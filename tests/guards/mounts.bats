#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2034
# The two cases with no view, where the guards are mounts: project-mode=direct, and a host without /dev/fuse.

load guards

setup_file() { open_door jail; }

setup() {
	enter_repository
	host 'mkdir app .vscode; echo secret | tee .env >app/.env; echo mine | tee .envrc >.vscode/tasks.json
		git remote add origin https://me:secret@example.org/code'
}

TYPE='stat -f -c %T .'

# without_fuse CMD...: in this lab, only root can open the device meanwhile.
without_fuse() {
	local status=0
	chmod 600 /dev/fuse
	"$@" || status=$?
	chmod 666 /dev/fuse
	return $status
}

@test "project-mode=direct binds the real project, and guards the files that exist" {
	prints fuseblk inside "$TYPE"
	prints "$(sh -c "$TYPE")" inside "$TYPE" project-mode=direct

	prints '' inside 'cat .env app/.env; grep secret .git/config || :; git add .; git commit -qm inside' project-mode=direct
	prints $'.envrc\n.vscode/tasks.json\nfile' host 'git ls-files'
	assert_untouched '.env .envrc .vscode .git/hooks .git/config' '
		echo x | tee .env .envrc .vscode/new .git/hooks/pre-commit; git config alias.x !x; rm .envrc; mv .git old' project-mode=direct
}

@test "the profile compat uses it, unless the key says otherwise" {
	prints "$(sh -c "$TYPE")" inside "$TYPE; cat .env" profile=compat
	prints fuseblk inside "$TYPE" profile=compat project-mode=write
}

@test "without /dev/fuse a run says so, and its ordinary changes reach the project at the exit" {
	run -0 --separate-stderr without_fuse inside "cat .env app/.env; grep secret .git/config || :
		echo two >file; git commit -qam inside; echo held | tee .envrc .mcp.json .git/hooks/pre-commit >/dev/null"
	assert_output ''
	[[ $stderr == *'/dev/fuse cannot be opened'* ]]

	prints $'two\ninside\nmine\nsecret' host 'cat file; git log -1 --format=%s; cat .envrc .env'
	refute test -e .mcp.json -o -e .git/hooks/pre-commit
}

@test "without /dev/fuse and with nothing to mask, a jail says so on a terminal and in a dry run, and not to a script" {
	host 'rm .env app/.env'
	prints '' without_fuse host 'agent-jail true 2>&1'
	run -0 without_fuse host 'script -qec "agent-jail true" /dev/null </dev/null'
	assert_contains '/dev/fuse cannot be opened'
	run -0 without_fuse host 'agent-jail --dry-run true 2>&1'
	assert_contains '/dev/fuse cannot be opened'
}

@test "without /dev/fuse nothing new that the host executes reaches it" {
	without_fuse assert_untouched '.git/commondir .git/modules/a lefthook-local.yml bare/HEAD sub/.git/hooks/x' '
		echo ../x | tee .git/commondir lefthook-local.yml; mkdir .git/modules; ln -s ../../app .git/modules/a
		mkdir bare; echo "ref: refs/heads/main" >bare/HEAD; git init -q sub; touch sub/.git/hooks/x'
}

@test "without /dev/fuse a read-only project keeps its secrets" {
	prints one without_fuse inside "cat file .env; $(possible 'grep secret .git/config' 'touch new')" project-mode=read-only
}

@test "doctor tests the view, and says what is lost without /dev/fuse" {
	run -0 as_tester agent-runc doctor
	assert_matches 'ok +FUSE +the project view works'
	run -0 without_fuse as_tester agent-runc doctor
	assert_matches 'note +FUSE +open /dev/fuse: permission denied.*modprobe fuse'
	assert_matches 'ok +hooks'
}
