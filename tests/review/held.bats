# shellcheck disable=SC2016
# A project's held changes, and what an apply must never destroy.
load review

@test "held changes are named at the exit, follow a renamed project, and need --protected" {
	run in_jail 'echo x >.envrc'
	assert_contains 'held back from the project: .envrc;'
	user mv "$PROJECT" "$H/renamed"
	cd "$H/renamed"
	run sandbox diff .envrc
	assert_line +x
	run sandbox apply
	assert_failure
	[[ ! -e .envrc ]]
	sandbox apply --protected
	prints x cat .envrc
	prints '[]' jq -c . <(sandbox list --format json)
}

@test "held changes can be applied and discarded while a sandbox runs" {
	hold 'mkdir .vscode; echo x | tee .envrc .vscode/tasks.json'
	sandbox apply --protected .envrc
	sandbox discard
	eventually in_jail 'test ! -e .vscode' --name work
	release
	prints .envrc ls -A
}

@test "a real masked file is replaced only when it is named" {
	put .env
	put dir/.env
	put dir/file
	review 'echo new >.env; rm -rf dir'
	run -0 sandbox apply --protected
	assert_contains 'left out'
	prints $'secret\nsecret' cat .env dir/.env
	[[ ! -e dir/file ]]
	sandbox apply --protected .env
	prints new cat .env
}

@test "a new link among git's submodules is protected" {
	git_project
	review 'mkdir .git/modules; ln -s ../../lib .git/modules/lib'
	run sandbox apply
	assert_failure
	assert_contains '.git/modules/lib [protected'
}

@test "when both have committed, --force loses nothing, and --branch keeps both histories" {
	git_project
	review 'git config core.fsmonitor "touch $HOME/ran; false"; echo theirs >README; touch gone; git add gone
		git commit -qam theirs; rm gone; echo late >"a file"; echo built >.gitignore; touch built'
	user git commit -q --allow-empty -m mine
	run sandbox apply --force --protected
	assert_failure
	assert_contains --branch
	sandbox apply --branch agent
	prints $'mine\nfirst' user git log --format=%s
	prints $'theirs\nfirst' user git log --format=%s agent~
	prints $'.gitignore\nREADME\na file\nsrc' user git ls-tree --name-only agent
	prints '' user git status --short
	user git fsck --strict
	[[ ! -e $H/ran ]]
}

@test "a commit that the sandbox has dropped and pruned survives the apply" {
	git_project
	local id
	id=$(user git commit-tree -m precious 'HEAD^{tree}')
	user git branch precious "$id"
	review 'git branch -qD precious; git gc -q --prune=now'
	sandbox apply
	user git gc -q --prune=now
	prints precious user git log -1 --format=%s "$id"
}

@test "ignored files are summed up, unless they are tracked or asked for" {
	git_project
	review 'printf "modules/\nREADME\n" >.gitignore; mkdir modules; echo noise | tee modules/{a,b}; echo new >README'
	run sandbox diff
	assert_contains '# 2 changes that git ignores, in modules'
	assert_contains 'the sandbox changed what is ignored, in .gitignore'
	assert_line +new
	refute_contains +noise
	run sandbox diff --ignored
	assert_line +noise
	run on_terminal -- "${USER_ENV[@]}" 'PAGER=sed s/^/paged:/' agent-runc sandbox diff modules
	assert_matches 'paged:.{0,8}\+noise'
}

@test "a sandbox that has lost its record does not start, and --force removes it" {
	review 'echo new >file'
	rm "$H/.local/state/agent-runc/sandboxes/work/sandbox.json"
	run in_jail 'echo real >file' --name work
	assert_refused 'sandbox.json is missing'
	sandbox remove work --force
	review 'echo new >file'
	: >"$H/.local/state/agent-runc/sandboxes/work/sandbox.json"
	sandbox remove work --force
	prints '' ls "$H/.local/state/agent-runc/sandboxes"
}

@test "without /dev/fuse the user's edit during the run wins, and their git status is no conflict" {
	git_project
	chmod 600 /dev/fuse
	hold 'echo new >README; touch added; git add added' || :
	chmod 666 /dev/fuse
	put README own
	user touch -d @1 src/main.c
	user git status --short
	release
	prints own cat README
	prints $' M README\nA  added' user git status --short
	grep -q 'held back from the project: README;' "$H/held.log"
}
