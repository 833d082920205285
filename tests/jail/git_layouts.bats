#!/usr/bin/env bats
# Which directory is the project, for each of git's layouts.
# shellcheck disable=SC2016

load jail

setup() {
	enter_new_project
	put "$H/.gitconfig" $'[user]\nname = A\nemail = a@example.test\n[init]\ndefaultBranch = main'
}

# repository DIR [OPTION...]: a repository with one commit, and the directory a/b.
repository() {
	put "$1/a/b/file" text
	user git init -q "${@:2}" "$1"
	user git -C "$1" add .
	user git -C "$1" commit -qm first
}

assert_commits_from() {
	cd "$1" || return
	prints "$PWD" in_jail 'echo more >>file; git commit -qam second; pwd' 2>&1
	prints second user git log -1 --format=%s
}

@test "the project is the top of the working tree, with its masks, and the command starts where the user stood" {
	repository "$PROJECT"
	put .env
	assert_commits_from a/b
	prints '' jail cat ../../.env
}

@test "git works below the top of a worktree of a bare repository" {
	repository "$PROJECT"
	user git clone -q --bare . ../bare.git
	user git -C ../bare.git worktree add -q ../tree main
	put ../neighbour/file
	assert_commits_from ../tree/a/b
	assert_absent "$H/src/neighbour" "$PROJECT"
}

@test "git works below the top of a submodule, which is the project" {
	repository "$PROJECT"
	repository "$H/library"
	user git -c protocol.file.allow=always submodule -q add "$H/library" library
	assert_commits_from library/a/b
	assert_absent "$PROJECT/a"
}

@test "a separate git directory comes along once it names the working tree" {
	repository "$PROJECT" --separate-git-dir "$H/store.git"
	run -128 jail git log
	assert_contains core.worktree
	user git config core.worktree "$PROJECT"
	assert_commits_from a/b
}

@test "a home that is a repository is not the project, nor is the top above a policy file" {
	user git init -q "$H"
	put "$H/notes"
	assert_absent "$H/notes"

	repository "$PROJECT"
	put a/.agent-runc.json '{"mask": ["notes"]}'
	put a/notes
	cd a
	prints '' jail cat notes
}

@test "a repository that a jail has made does not widen a later run, until the user names it" {
	put one/two/three/file
	put one/neighbour
	for top in "$PROJECT" "$PROJECT/one"; do
		jail --project "$PROJECT" git init -q "$top"
		cd "$PROJECT/one/two/three"
		run -1 jail test -e ../../neighbour
		assert_contains "may have made the repository in $top;"
	done
	jail --project "$PROJECT/one" true
	prints secret jail cat ../../neighbour 2>&1
}

@test "nor does one that a jail has made in a path that --rw lists" {
	put "$H/shared/neighbour"
	user mkdir "$H/shared/work"
	jail --rw "$H/shared" git init -q "$H/shared"
	cd "$H/shared/work"
	run -1 jail test -e ../neighbour
}
