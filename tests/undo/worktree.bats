#!/usr/bin/env bats
# jail --worktree, and worktrees that are made inside.
# shellcheck disable=SC2016
load undo

@test "--worktree makes a worktree beside the project and resumes it, and each has its own undo" {
	git_project
	run in_jail 'pwd; echo new >README; git commit -qam second; echo draft >draft' --worktree fix/it
	assert_success
	assert_line "$PROJECT-fix-it"
	prints old cat README
	prints new user git show fix/it:README
	(cd src && prints $'draft\nfix/it' in_jail 'cat draft; git branch --show-current' --worktree fix/it)

	user git commit -q --allow-empty -m mine
	cd "$PROJECT-fix-it"
	sandbox undo
	prints '' user git status --short
	prints first user git log --format=%s
	prints $'mine\nfirst' user git log --format=%s main
	user git fsck --full
}

@test "--worktree refuses what it cannot use, in one line" {
	run jail --worktree one true
	assert_refused 'needs a git repository'
	git_project
	run jail --worktree 'two words' true
	assert_refused 'the name of a branch'
	run jail --worktree one --project . true
	assert_refused 'choose one'
	run jail --worktree one --dry-run true
	assert_refused 'a dry run makes no worktree'
	put "$PROJECT-taken/file"
	run jail --worktree taken true
	assert_refused 'is no worktree of this repository'
	prints main user git branch --format='%(refname:short)'
}

@test "making a worktree runs no hook, monitor or filter" {
	git_project
	put_program tool "echo \"\$0\" >>$H/ran; cat"
	put .gitattributes 'README filter=tool'
	user git add . && user git commit -qm tools
	put_program .git/hooks/post-checkout "echo hook >>$H/ran"
	user git config filter.tool.smudge "$PROJECT/tool"
	user git config filter.tool.required true
	user git config filter.tool.clean cat
	user git config core.fsmonitor "echo monitor >>$H/ran"

	jail --worktree safe true
	prints old cat "$PROJECT-safe/README"
	refute test -e "$H/ran"
	user git worktree add -q ../control
	prints 3 sh -c 'sort -u "$1" | wc -l' sh "$H/ran"
}

@test "worktrees inherit trust, and run side by side although the project publishes a port" {
	git_project
	put .agent-runc.json '{"publish": "18400"}'
	user agent-runc trust
	local name pids=()
	for name in one two; do
		put "$H/$name.log" ''
		in_jail "echo $name >index.html; python3 -m http.server 18400 &
			until test -e stop; do sleep .05; done" --worktree "$name" &>"$H/$name.log" 3>&- &
		pids+=($!)
		eventually test -e "$PROJECT-$name/index.html"
	done
	eventually prints one curl -s http://127.0.0.1:18400/
	eventually prints two curl -s http://127.0.0.1:18401/
	grep -q "18400 is taken.*18401" "$H/two.log"
	touch "$PROJECT"-{one,two}/stop
	wait "${pids[@]}"

	put "$PROJECT-one/.agent-runc.json" '{"publish": "18402"}'
	run jail --worktree one true
	assert_contains 'agent-runc trust'
}

@test "a worktree that is added inside lasts or fails" {
	git_project
	run in_jail 'git worktree add ../beside'
	assert_failure
	assert_contains 'Read-only file system'
	prints 1 sh -c 'git -c safe.directory="*" worktree list | wc -l'

	user mkdir ../shared
	in_jail 'git worktree add -q inside; git worktree add -q ../shared/one; git worktree add -q /tmp/x' --rw ../shared
	prints $'old\nold' cat inside/README ../shared/one/README
}
