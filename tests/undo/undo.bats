#!/usr/bin/env bats
# sandbox log, show and undo.
# shellcheck disable=SC2016
load undo

@test "one command restores a project whose files and repository were all deleted" {
	git_project
	put .gitignore $'node_modules\nnotes\n.env'
	put .env TOKEN=1
	put notes mine
	put node_modules/left-pad/index.js pad
	put untracked draft
	put README edited
	put_program .git/hooks/pre-commit true
	link src/main.c shortcut
	user git gc -q
	local git_said tree
	git_said=$(user git status --short --ignored && user git fsck --full 2>&1)
	tree=$(state_of .)

	run in_jail 'git clean -qfdx; rm -rf .git .env *'
	assert_success
	assert_contains "files and git's data; see \"agent-runc sandbox show\""
	refute test -e README

	run sandbox undo
	assert_success
	assert_equal "$(state_of .)" "$tree"
	assert_equal "$(user git status --short --ignored && user git fsck --full 2>&1)" "$git_said"

	run in_jail 'git log --format=%s; git config core.bare; ls .git/hooks/pre-commit .env'
	assert_success
	assert_contains $'first\nfalse\n.env\n.git/hooks/pre-commit'
	run sandbox diff --stat
	refute_contains .git
}

@test "a repository that the sandbox has replaced with a new one comes back, also for the next sandbox" {
	git_project
	put_program .git/hooks/pre-commit true
	in_jail 'rm -rf .git; git init -q; git add .; git -c user.name=A -c user.email=a@example.org commit -qm other'
	sandbox undo
	prints first user git log --format=%s
	user git fsck --full
	run in_jail 'git log --format=%s; ls .git/hooks/pre-commit'
	assert_success
	assert_line first
}

@test "show prints a run's changes, also after a later run and after their undo" {
	put edited $'one\ntwo'
	put deleted gone
	put old/file same
	in_jail 'echo three >>edited; rm deleted; mv old new; echo hello >added; touch junk; rm junk
		mkdir node_modules; touch node_modules/a'

	run sandbox show --stat
	assert_output "A added
D deleted
M edited
R old -> new
# 1 more in installed packages; --ignored shows them
run $(run_number 1) changed 5 files"

	local patch first
	patch=$(sandbox show)
	first=$(run_number 1)
	[[ $patch == *$'+hello'*$'-gone'*$' two\n+three'* ]]
	in_jail 'echo four >edited'
	in_jail 'cat edited'
	run sandbox show
	assert_line +four
	assert_equal "$(sandbox show --run "$first")" "$patch"

	sandbox undo
	sandbox undo --run "${first:0:6}"
	prints $'one\ntwo' cat edited
	assert_equal "$(sandbox show --run "$first")" "$patch"
	run sandbox log
	assert_matches "$first .* undone +5 files +bash -euc echo three"
}

@test "a file that the user has changed since is left alone without --force, and is not lost with it" {
	put mine old
	put other old
	in_jail 'echo new >mine; echo new >other; mkdir made; touch made/theirs'
	put mine later
	put made/note later

	run sandbox undo
	assert_failure
	assert_line 'changed by you since: mine'
	prints $'later\nold\nlater' cat mine other made/note
	refute test -e made/theirs

	sandbox undo --force
	prints $'old\nlater' cat mine made/note
	sandbox undo --run "$(run_number 1)"
	prints later cat mine
}

@test "an undo works during a run, and goes back to what the user wrote between two of the sandbox's writes" {
	put file first
	start in_jail 'exec 3>>file; echo one >&3; until test -e go; do sleep .02; done; echo two >&3; sleep 100'
	eventually grep -q one file
	put file users
	put go
	eventually grep -q two file

	run sandbox log
	assert_contains running
	run sandbox undo
	assert_success
	assert_line 'put back as you had it during the run (--force goes to before the run): file'
	prints users cat file
	sandbox undo --force
	prints first cat file
	sandbox stop
	wait "$STARTED" || true
}

@test "a file that both sides keep writing is not kept at every turn" {
	put log first
	start in_jail 'for turn in 1 2 3 4 5; do
		until grep -q "user $turn" log; do sleep .02; done; echo "sandbox $turn" >>log; done'
	local turn
	for turn in 1 2 3 4 5; do
		echo "user $turn" >>log
		eventually grep -q "sandbox $turn" log
	done
	wait "$STARTED"
	assert_equal "$(old_states | wc -l)" 2
	sandbox undo
	prints 'user 5' tail -1 log
}

@test "the exit names its own run if another has started since" {
	start in_jail 'echo 1 >first; until test -e second; do sleep .02; done; until test -e go; do sleep .02; done'
	eventually test -e first
	in_jail 'echo 2 >second'
	put go
	wait "$STARTED"
	grep -q "sandbox undo --run $(run_number 2)" "$BATS_TEST_TMPDIR/started.log"
}

@test "paths choose what is undone, and a part of a git directory stands for all of it" {
	git_project
	in_jail 'echo new >README; echo new >src/main.c; git commit -qam second'
	(cd src && sandbox undo main.c)
	prints new cat README
	refute grep -q new src/main.c

	sandbox undo .git/refs
	prints first user git log --format=%s
	prints ' M README' user git status --short
	user git fsck --full
	sandbox undo
	prints '' user git status --short
	prints "run $(run_number 4) has nothing left to undo" sandbox undo
}

@test "a repository stays as it is once the user has committed on top, but git status is no obstacle" {
	git_project
	in_jail 'echo new >README; git commit -qam second'
	user touch src/main.c
	user git status --short
	user git branch keep
	sandbox undo
	prints first user git log --format=%s
	prints new user git show keep:README

	in_jail 'echo newer >README; git commit -qam third'
	user git commit -q --allow-empty -m mine
	run sandbox undo
	assert_failure
	assert_line 'changed by you since: .git/refs/heads/main'
	prints $'mine\nthird\nfirst' user git log --format=%s
	user git fsck --full
}

@test "a link that has taken a directory's place is not followed" {
	put directory/file old
	put "$H/outside/file" outside
	in_jail 'rm directory/file'
	user rmdir directory
	link "$H/outside" directory
	run sandbox undo --force
	assert_failure
	prints outside cat "$H/outside/file"
}

@test "a run that changes nothing stores and says nothing, and what a run has made needs no old state" {
	put file old
	run in_jail 'cat file'
	assert_output old
	run sandbox undo
	assert_refused 'no run has changed'

	in_jail 'for i in 1 2 3; do echo $i >new; echo $i >>new; ln new link; mv new other; rm link other; done'
	prints '' old_states
	local inode
	inode=$(stat -c %i file)
	in_jail 'rm file'
	prints "$inode" stat -c %i "$(old_states)"
}

@test "above the cap, build output goes first and then a sandbox's junk, but never the user's file" {
	put .gitignore $'target\ndata'
	put precious only
	user mkdir target data
	user truncate -s 3G target/output
	in_jail 'rm precious'
	in_jail 'truncate -s 3G junk'
	in_jail 'rm junk target/output'
	prints only cat "$(old_states)"
	run sandbox undo
	assert_line 'failed: junk: its old state is no longer kept'

	user truncate -s 3G data/ignored disguised
	in_jail 'mkdir node_modules; mv disguised node_modules'
	in_jail 'rm -r data node_modules'
	assert_equal "$(old_states | wc -l)" 3
}

@test "above the cap, a file of the user's stays although a sandbox has given it a further name" {
	put precious only
	user truncate -s 3G large
	in_jail 'ln precious alias'
	in_jail 'rm precious alias large'
	sandbox undo
	prints only cat precious
}

@test "above the cap, a file of the user's stays although it has a hard link among the packages" {
	put precious only
	user mkdir node_modules
	user ln precious node_modules/alias
	user truncate -s 3G large
	in_jail 'echo junk >precious; rm node_modules/alias large'
	sandbox undo
	prints only cat precious
}

@test "above the cap, a file of the user's stays although a later sandbox has made git ignore it" {
	put build/script only
	user truncate -s 3G large
	in_jail 'rm build/script'
	in_jail 'echo build >.gitignore; rm large'
	sandbox undo --run "$(run_number 2)"
	prints only cat build/script
}

@test "a file that is emptied through the descriptor of a deleted name comes back under its other name too" {
	put first only
	user ln first second
	in_jail 'exec 3<first; rm first; : >/proc/self/fd/3; test ! -s second'
	sandbox undo
	prints $'only\nonly' cat first second
}

@test "a deleted package file comes back as a hard link, without what the run wrote through its other name" {
	put src/file old
	user mkdir node_modules
	user ln src/file node_modules/file
	local change
	for change in 'echo junk >src/file' 'echo junk >src/file; rm src/file' true; do
		in_jail "rm -r node_modules; $change"
		sandbox undo
		prints old cat node_modules/file
		test src/file -ef node_modules/file
	done
}

# interrupt_undo: the limit on file sizes kills it while it writes a large file. Then a slow write is simulated.
interrupt_undo() {
	refute user prlimit --core=0 --fsize=200000 agent-runc sandbox undo
	sleep .05
	user touch second
}

@test "an undo that was killed while it rewrote a file with two names goes on, unless the user has written to that" {
	user dd if=/dev/urandom of=first bs=1M count=1 status=none
	user ln first second
	local tree change
	tree=$(state_of .)
	for change in 'echo junk >first' 'echo junk >first; rm first'; do
		in_jail "$change"
		interrupt_undo
		prints 200000 stat -c %s second
		sandbox undo
		assert_equal "$(state_of .)" "$tree"
		test first -ef second
	done

	in_jail 'echo junk >first'
	interrupt_undo
	put first mine
	refute sandbox undo
	prints mine cat first
}

@test "a run is forgotten after 14 days" {
	put old 1
	put recent 1
	in_jail 'rm old'
	touch -d '15 days ago' "$H"/.local/state/agent-runc/projects/*/*-state/runs/*/journal
	in_jail 'rm recent'
	assert_equal "$(old_states | wc -l)" 1
}

@test "a write fails if the old state cannot be kept, and the store may be on another file system" {
	user mkdir -p "$H/.local/state"
	mount -t tmpfs -o size=1m,uid=1500,mode=700 state "$H/.local/state"
	put small old
	link small shortcut
	user dd if=/dev/urandom of=large bs=1M count=2 status=none
	local tree
	tree=$(state_of .)

	run in_jail 'echo >large || echo >>large || rm large || mv small large || rm small shortcut'
	assert_success
	assert_contains 'No space left on device'
	refute test -e small
	sandbox undo
	assert_equal "$(state_of .)" "$tree"
	umount -l "$H/.local/state"
}
