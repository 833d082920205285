#!/usr/bin/env bats
# Real work, with real tools and default settings.
# shellcheck disable=SC2016

load jail

make_repository() {
	user git config --global user.name 'A "Q" Tester'
	user git config --global user.email tester@home.example
	user git init -q -b main
	put file one
	user git add .
	user git commit -qm first
}

@test "make and gcc build a program, gdb debugs it, and git shows only that" {
	put main.c 'int answer = 42; int main(void) { return 0; }'
	make_repository
	run in_jail 'make -s CFLAGS=-g main; ./main; gdb -q -batch -ex "break main" -ex run -ex "print answer" ./main'
	assert_line '$1 = 42'
	prints '?? main' user git status --porcelain --ignored
}

@test "npm installs a local package and runs the tests" {
	put library/package.json '{"name": "library", "version": "1.0.0"}'
	put library/index.js 'module.exports = 42'
	put package.json '{"scripts": {"test": "node test.js"}}'
	put test.js 'require("os").userInfo(); require("os").networkInterfaces(); console.log(require("library"))'
	run in_jail 'npm install --offline ./library; npm test' --env npm_config_update_notifier=false
	assert_success
	assert_line 42
}

@test "a Python virtual environment is made, and works in the next jail and on the host" {
	in_jail 'python3 -m venv .venv'
	run jail .venv/bin/pip --version
	assert_contains "$PROJECT/.venv"
	prints "$PROJECT/.venv" user .venv/bin/python -c 'import sys; print(sys.prefix)'
}

@test "git commits, stashes, rebases and adds a worktree, as the user" {
	make_repository
	run in_jail 'git switch -qc topic; echo two >topic; git add .; git commit -qm topic
		git switch -q main; echo three >file; git stash -q; git stash pop -q; git commit -qam main
		git rebase -q main topic
		git worktree add -q tree main; git -C tree commit -q --allow-empty -m tree; git worktree remove tree'
	assert_success
	assert_matches $'^agent-runc: changed 2 files[^\n]*$'
	prints $'topic\nmain\nfirst' user git log --format=%s topic --
	prints 'A "Q" Tester tester@home.example' user git log -1 --format='%an %ae' main
	prints '' user git status --porcelain --ignored
}

@test "git has the identity for this directory and the user's ignore file, but nothing that logs in" {
	make_repository
	user git config --global credential.helper '!echo secret'
	user git config --global url.https://secret@host.example/.insteadOf https://host.example/
	user git config --global 'includeIf.gitdir:~/src/.path' .work
	user git config --global 'includeIf.gitdir:~/play/.path' .play
	put "$H/.work" $'\xef\xbb\xbf[User]\r\n\tEmail = tester@work.example # at work\r'
	put "$H/.play" '[user] email = tester@play.example'
	put "$H/.config/git/ignore" '*.private'
	git config --system http.extraHeader secret
	put notes.private
	run in_jail 'git config --list; git status --porcelain'
	refute_contains secret
	refute_contains private
	prints tester@work.example user git config user.email
	prints tester@work.example jail git config user.email
}

@test "the identity is the host's in a worktree elsewhere, behind a link, and from GIT_CONFIG_GLOBAL" {
	make_repository
	user git config --global 'includeIf.gitdir:~/src/.path' .work
	user git config --global 'includeIf.gitdir:~/linked/.path' .linked
	for name in work linked chosen; do put "$H/.$name" "[user] email = $name@example.test"; done
	user git worktree add -q "$H/tree"
	link src "$H/linked"

	# is NAME [VARIABLE=VALUE]
	is() {
		prints "$1@example.test" user "${@:2}" git config user.email
		prints "$1@example.test" user "${@:2}" agent-jail git config user.email
	}
	cd "$H/tree"
	is work
	cd "$H/linked/project"
	is linked
	is chosen "GIT_CONFIG_GLOBAL=$H/.chosen"
	is chosen GIT_CONFIG_GLOBAL=../../.chosen
}

@test "with dotfiles as the project the identity holds, but they cannot name a file to bring in" {
	put gitconfig $'[user]\nname = Linked'
	link "$PROJECT/gitconfig" "$H/.gitconfig"
	put "$H/diary"
	in_jail 'git config --file gitconfig core.excludesFile ~/diary'
	prints Linked in_jail 'git config user.name; cat ~/.config/git/ignore 2>/dev/null || true'
}

@test "this project builds" {
	[[ ${SLOW-} ]] || skip "takes a minute: set SLOW=1"
	user cp -r "$SOURCE/." .
	in_jail './autogen.sh && mkdir /tmp/build && cd /tmp/build && "$OLDPWD/configure" CFLAGS=-O0 && make -j2 &&
		./agent-runc --version'
}
