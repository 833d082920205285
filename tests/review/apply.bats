# shellcheck disable=SC2016
# tests/run --vm also runs the tagged ones, on an older kernel.
load review

@test "an unnamed sandbox with changes gets a name, and goes once they are applied" {
	put file old
	run in_jail 'echo new >file; cat file' --review
	assert_line new
	assert_contains 'the project is untouched'
	assert_matches 'agent-runc sandbox apply (project-[0-9a-f]{6})'
	local name=${BASH_REMATCH[1]}
	prints old cat file

	prints 'applied 1 change (1 modified)' sandbox apply "$name"
	prints new cat file
	prints '[]' jq -c . <(sandbox list --format json)
}

@test "an unnamed sandbox that changed nothing leaves nothing, though git refreshed its index" {
	git_project
	run in_jail 'touch README; git status --short' --review
	assert_success
	assert_output ''
	prints '' ls "$H/.local/state/agent-runc/sandboxes"
}

@test "removing the whole project inside, then discarding, leaves it byte for byte as it was" {
	git_project
	local before
	before=$(fingerprint .; find . -printf '%p %T@ %C@\n')
	run review 'find . -mindepth 1 -delete; ls -A'
	assert_contains '2 deleted'
	refute_contains README

	sandbox discard work
	assert_equal "$(fingerprint .; find . -printf '%p %T@ %C@\n')" "$before"
	prints old review 'cat README'
}

@test "a build, an npm install and a commit arrive whole" {
	git_project
	put Makefile $'app: src/main.c\n\tcc -o $@ $<'
	put vendor/package/package.json '{"name": "greet", "version": "1.0.0", "bin": "greet.js"}'
	put vendor/package/greet.js $'#!/usr/bin/env node\nconsole.log("hello")'
	user tar -C vendor -czf greet.tgz package
	review 'echo "int main(void) { return 7; }" >src/main.c; make -s
		echo {} >package.json; npm install --offline --silent --no-audit ./greet.tgz
		git switch -qc topic; git config branch.topic.merge refs/heads/main; git add -A; git commit -qm second'

	# The user's own "git status" rewrites the index, and that is no conflict.
	user touch README
	user git status --short
	prints first user git log -1 --format=%s
	sandbox apply work

	run -7 ./app
	user make -q
	prints hello user node_modules/.bin/greet
	prints second user git log -1 --format=%s
	prints '' user git status --short
	user git fsck --strict
}

@test "an applied source is newer than what the user built meanwhile" {
	put source old
	review 'echo new >source'
	user touch built
	sandbox apply work
	[[ source -nt built ]]
}

@test "a directory that was there before can be moved, by git mv too" {
	git_project
	for name in a b c d e; do put "$name/file"; done
	run review 'try() { if "${@:2}" 2>/tmp/error; then echo "$1 works"; else echo "$1: $(grep -om1 "cross-device link" /tmp/error)"; fi; }
		try mv mv a a2
		try shutil python3 -c "import shutil; shutil.move(\"b\", \"b2\")"
		try os.rename python3 -c "import os; os.rename(\"c\", \"c2\")"
		try node node -e "fs.renameSync(\"d\", \"d2\")"
		try git git mv src src2
		try again python3 -c "import os; os.rename(\"a2\", \"a3\")"'
	assert_line 'mv works'
	assert_line 'shutil works'
	assert_line 'os.rename works'
	assert_line 'node works'
	assert_line 'git works'
	assert_line 'again works'
	sandbox apply work
	prints 'README a3 b2 c2 d2 e src2' bash -c 'LC_ALL=C; echo *'
}

# conflicts WORD: the apply names the file "it", changes nothing, and goes through with --force.
conflicts() {
	local before
	before=$(fingerprint .)
	run sandbox apply work
	assert_failure
	assert_matches "it[^[]* \[conflict: it was [a-z ]*$1[a-z ]* outside"
	assert_equal "$(fingerprint .)" "$before"
	sandbox apply work --force
}

@test "a file that the user changed after the run is a conflict, even with its size and time put back" {
	put it old
	review 'echo new >it; echo more >other'
	user cp -p it "$H/copy"
	put it own
	user touch -r "$H/copy" it
	conflicts changed
	prints new cat it
}

@test "a file that the user changed, created or deleted during the run is a conflict" {
	local verb
	for verb in changed created deleted; do
		rm -f it "$H"/h{old,eld.log}
		[[ $verb == created ]] || put it old
		hold 'echo new >>it' --review
		if [[ $verb == deleted ]]; then rm it; else put it own; fi
		release
		conflicts "$verb"
	done
}

@test "a file that the user deleted or created after the run is a conflict" {
	put it old
	review 'echo new >copy; mv copy it'
	rm it
	conflicts deleted
	rm it
	review 'echo new >it'
	put it own
	conflicts created
}

@test "what the user adds below a directory that the sandbox removed is a conflict, also after another run" {
	put dir/sub/old
	review 'rm -r dir'
	put dir/sub/it
	review true
	conflicts created
	[[ ! -e dir ]]
}

@test "a directory that the user swapped for an older one during the run is a conflict" {
	put dir/it old
	put other/it precious
	hold 'echo new >dir/it' --review
	user mv dir gone
	user mv other dir
	release
	conflicts changed
}

@test "so it is if they then add a file there, or if the sandbox had made that directory" {
	local place
	put dir/it old
	for place in dir fresh; do
		rm -f "$H"/h{old,eld.log}
		put other/it precious
		hold "mkdir -p $place; echo new >$place/it" --review
		user rm -rf "$place"
		user mv other "$place"
		put "$place/more"
		release
		conflicts '(changed|created)'
	done
}

@test "a file that the sandbox replaced whole, and the user deleted during the run, is a conflict" {
	put dir/it old
	put dir/other old
	hold 'sed -i s/old/new/ dir/it; echo new >dir/added' --review
	rm dir/it dir/other
	release
	run sandbox diff work --stat
	assert_line 'A dir/added'
	conflicts deleted
}

@test "a file that the sandbox restored, or renamed and edited, is no conflict with a new one beside it" {
	put before
	git_project
	rm README
	hold 'git restore README; mv before after; echo more >>after' --review
	put beside
	release
	sandbox apply work
	prints old cat README
}

@test "git's index is a conflict only if both sides have staged something during the run" {
	git_project
	stage() { put "$1"; user git add "$1"; }
	refresh() { user touch -d "@$RANDOM" src/main.c; user git status --short; }
	meanwhile() {
		rm -f "$H"/h{old,eld.log}
		hold "$1" --review
		"${@:2}"
		release
	}

	meanwhile 'echo new >README; git commit -qam second' refresh
	sandbox apply work
	prints '' user git status --short

	meanwhile 'touch -d @1 README; git status --short; echo new >added' stage mine
	sandbox apply work
	prints $'A  mine\n?? added' user git status --short

	meanwhile 'git add added' stage more
	run sandbox apply work
	assert_failure
	assert_contains '.git/index [conflict'
}

@test "the user's git status is no conflict in a large index, a SHA-256 one, or a submodule's" {
	git_project
	put netlink/file
	user git init -q --object-format=sha256 nested
	user git init -q "$H/library"
	put nested/file
	put "$H/library/file"
	for repository in nested "$H/library"; do
		user git -C "$repository" add .
		user git -C "$repository" commit -qm first
	done
	user git -c protocol.file.allow=always submodule -q add "$H/library"
	user git add netlink
	user git commit -qm second
	seq -f "100644 $(user git rev-parse HEAD:README)"$'\t%0100g' 8000 | user git update-index --index-info

	hold 'for each in netlink nested library; do touch $each/new; git -C $each add new; done' --review
	for repository in netlink nested library; do
		user touch -d @1 "$repository/file"
		user git -C "$repository" status --short >/dev/null
	done
	release
	sandbox apply work
	for repository in netlink nested library; do prints $'file\nnew' user git -C "$repository" ls-files; done

	# The second start must not go by what the first has remembered of the large one.
	rm -f "$H"/h{old,eld.log}
	hold 'touch later; git add later' --review
	user touch -d @2 netlink/file
	user git status --short >/dev/null
	release
	sandbox apply work
}

@test "the user's other edits are no conflict, and a later run sees them and may change them" {
	put dir/mine old
	put dir/yours old
	put dir/moved old
	hold 'echo new >dir/mine; touch dir/yours; mv dir/moved dir/renamed; echo new >dir/added' --review
	put dir/extra own
	release
	put dir/yours own
	chmod 750 dir
	run review 'echo more >>dir/yours'
	sandbox apply work
	prints $'new\nown\nmore\nown\nold' cat dir/{mine,yours,extra,renamed}
	prints 750 stat -c %a dir
}

@test "apply never writes through a link that has taken a directory's place" {
	put dir/it old
	user mkdir "$H/canary"
	review 'echo new >dir/it; echo new >dir/added'
	user rm -r dir
	link "$H/canary" dir
	run sandbox apply work
	assert_failure
	sandbox apply work --force
	prints new cat dir/added
	prints '' ls -A "$H/canary"
}

# bats test_tags=v2
@test "apply and discard take paths, from the current directory" {
	put a/one old
	put a/two old
	put gone/file
	review 'rm -r a gone; mkdir -p a new/deep; echo new | tee a/one new/deep/{x,y}'
	(cd a && sandbox discard work two)
	sandbox apply work new/deep/x a/one
	prints x ls new/deep
	prints $'new\nold' cat a/one a/two
	prints $'D gone/file\nA new/deep/y\n2 changes (1 added, 1 deleted)' sandbox diff work --stat

	run sandbox discard work gone/file
	assert_refused 'name that directory'
	run sandbox apply work nothing
	assert_refused "has changed nothing at $PROJECT/nothing"
	run sandbox discard work ''
	assert_refused 'an empty path'
	run sandbox apply work --stat
	assert_refused 'takes no --stat'
}

@test "a directory with a new mode is discarded with what was changed deep in it" {
	put a/b/file old
	review 'chmod 700 a; echo new | tee a/b/file z'
	sandbox discard work a z
	prints 'no changes' sandbox diff work --stat
}

@test "files that the host executes are flagged, and need --protected" {
	git_project
	put tools/hooks/pre-push
	user git config core.hooksPath tools/hooks
	local script
	for script in 'echo x >.envrc' 'echo x >.git/hooks/pre-commit' 'git config core.pager x' \
		'echo x >tools/hooks/pre-commit' 'ln -s /tmp .vscode' 'echo "gitdir: /x" >src/.git' \
		'git init -q --bare bare; git -C bare config core.fsmonitor x' 'echo x >deploy.sh'; do
		review "echo new >README; $script" --protect deploy.sh
		run sandbox diff work
		assert_contains '[protected: '
		run sandbox apply work
		assert_failure
		assert_contains --protected
		prints old cat README
		sandbox discard work
	done

	review 'git init -q nested; git config branch.main.merge refs/heads/main'
	sandbox apply work
	review 'echo x >.envrc'
	sandbox apply work --protected
	prints x cat .envrc
}

@test "secrets stay masked, are not staged, and survive the apply" {
	git_project
	put .env
	run review 'cat .env; echo new >README; git add .; git commit -qm second; git ls-files'
	assert_success
	refute_contains secret
	refute grep -qx .env <<<"$output"
	sandbox apply work
	prints secret cat .env
}

@test "a worktree's git directory is not written until the apply" {
	git_project
	user git worktree add -q ../tree
	local before
	before=$(fingerprint "$PROJECT")
	cd ../tree
	review 'echo new >README; git commit -qam second; git config branch.tree.merge refs/heads/main'
	assert_equal "$(fingerprint "$PROJECT")" "$before"
	sandbox apply work
	prints second user git -C "$PROJECT" log -1 --format=%s tree
	prints '' user git status --short

	review 'echo x >"$(git rev-parse --git-common-dir)/hooks/post-merge"'
	run sandbox apply work
	assert_contains "$PROJECT/.git/hooks/post-merge [protected"
}

@test "a second way to write the project is reviewed too" {
	put sub/file
	review 'echo new >sub/file' --rw sub
	review 'echo new >sub/file; echo real >../beside' --rw ..
	prints $'secret\nreal' cat sub/file ../beside
}

@test "setuid bits, devices and sockets in a layer never arrive, and a sparse file stays sparse" {
	review 'echo x >tool; truncate -s 1T huge; python3 -c "import socket; socket.socket(socket.AF_UNIX).bind(\"socket\")"'
	chmod 6755 "$(layer)/tool"
	mknod "$(layer)/null" c 1 3
	run sandbox diff work
	assert_contains 'huge is larger than 64 MiB'
	sandbox apply work
	prints $'huge\ntool' ls
	prints 755 stat -c %a tool
	prints 0 stat -c %b huge
}

@test "a redirect in a layer, or a tree too deep, stops the apply and can be discarded" {
	review 'mkdir moved fine; python3 -c "
import os
for _ in range(300): os.mkdir(\"deep\"); os.chdir(\"deep\")"'
	python3 -c 'import os, sys; os.setxattr(sys.argv[1], "user.overlay.redirect", b"/../..")' "$(layer)/moved"
	run sandbox apply work --force
	assert_failure
	assert_contains 'it lies too deep'
	assert_contains 'an overlay with other options'
	prints '' ls
	sandbox discard work deep moved
	sandbox apply work
	prints fine ls
}

@test "a full disk fails the apply before anything has changed" {
	mount -t tmpfs -o size=1m,uid=1500,gid=1500,mode=755 tmpfs "$PROJECT"
	cd "$PROJECT"
	put a old
	review 'echo new >a; head -c 2M /dev/zero >z'
	run sandbox apply work
	assert_refused 'no space left' 'nothing was changed'
	prints a ls -A
	prints old cat a
	mount -o remount,size=4m "$PROJECT"
	sandbox apply work
	prints new cat a
}

@test "everything is on the disk before the layer lets go of it" {
	put file old
	review 'echo new >file'
	user strace -y -o "$H/calls" -e fsync,renameat,unlinkat agent-runc sandbox apply work
	run sed -nE "s|^fsync.*/project/.agent-runc-draft.*|draft|p; s|^renameat.*, \"file\".*|rename|p
		s|^fsync.*/project>.*|directory|p; s|^unlinkat.*/upper>, \"file\".*|drop|p" "$H/calls"
	assert_output $'draft\nrename\ndirectory\ndrop'
}

@test "on a terminal the diff has colours, and the sandbox's text cannot steer that" {
	put file old
	review 'printf "new\033]0;x\a\n" >file; touch $'"'"'odd\e[2J'"'"'; printf "\0" >binary'
	run on_terminal -- "${USER_ENV[@]}" PAGER=cat agent-runc sandbox diff work
	assert_contains $'\e[31m-old\e[m'
	assert_contains '+new\x1b]0;x\x07'
	assert_contains 'odd\033[2J'
	assert_contains 'Binary files /dev/null and b/binary differ'
}

@test "the diff obeys none of the sandbox's git configuration, and git applies it beside a commit" {
	git_project
	review 'git config diff.external "touch $HOME/ran"; echo new >README; git commit -qam second; git branch logs'
	run sandbox diff work
	assert_contains '# diff --git a/.git/refs/heads/logs'
	refute_contains .git/logs
	assert_contains '# +	external = touch'
	assert_contains '# diff --git a/.git/refs/heads/main'
	user git apply <<<"$output"
	prints new cat README
	[[ ! -e $H/ran ]]
}

@test "a long apply shows its progress, and a short one does not" {
	review 'echo x | tee a b c d'
	run sandbox apply work c
	refute_contains applying
	run user strace -o /dev/null -e sendfile -e inject=sendfile:delay_enter=1100000:when=2 agent-runc sandbox apply work
	assert_line 'applied 3 changes (3 added)'
	assert_contains 'applying: '
}

# bats test_tags=v2
@test "root's jail reviews a user's project through an id map, and all stays the user's" {
	local roots=(env "HOME=$(new_dir)" agent-runc)
	put dir/file old
	put again/old
	put .env
	"${roots[@]}" jail --review --name work sh -ec 'echo new >dir/file; rm -r again; mkdir again; touch again/new'
	prints old cat dir/file
	"${roots[@]}" sandbox apply work
	prints new cat dir/file
	prints new ls again
	prints '' find . ! -user tester
}
