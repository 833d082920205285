#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2034

load agents
load git

setup_file() { start_git_servers; }

# This is shown only if a test fails.
teardown() {
	echo "${output-}"
	as_user agent-runc audit | grep git- || true
}

COMMIT='git commit -q --allow-empty -m second'
EXIT_LINE="agent-runc: changed git's data; see \"agent-runc sandbox show\", or take it back with \"agent-runc sandbox undo\""

push_jail() { jail --git-push 'origin:agent/*' "$@" </dev/null; }

# creation_of REF COMMIT: what git sends, up to the pack.
creation_of() { printf '001dgit-receive-pack /origin/%04x%040d %s %s0000' $((86 + ${#1})) 0 "$2" "$1"; }

# The control for the search is a jail that is given the files.
pushes_and_fetches() {
	make_project "$1"
	trust_origin
	served branch upstream main
	run -0 push_jail --sign sh -ec "git fetch -q; git rev-parse -q --verify origin/upstream
		seq 99999 >data; git add data; $COMMIT; git push -q origin HEAD:agent/x; set +e; { $(credential_search)
		} >found"
	prints 'agent/x=second main=first upstream=first v1=first' served_refs
	served verify-commit agent/x
	prints '' cat found
	prints "origin $1/$REPOSITORY refs/heads/agent/x null $(served rev-parse agent/x)" \
		audit_lines 'select(.event == "push") | "\(.host) \(.address) \(.path) \(.old) \(.new)"'
	prints 'commit second' audit_lines 'select(.event == "sign") | "\(.action) \(.reason)"'
	refute_key_in "$STORE"

	as_tester cp "$USER_HOME/.git-credentials" /home/tester/.ssh/id_ed25519 .
	as_tester mv id_ed25519 one
	as_tester mv .git-credentials two
	prints $'./two\n./one' jail sh -c "$(credential_search)"
	run -128 jail git push origin HEAD:agent/y
}

@test "git fetches and pushes a signed commit over SSH, and no credential is inside" { pushes_and_fetches "$SSH_URL"; }

@test "and over HTTPS" { pushes_and_fetches "$HTTPS_URL"; }

@test "only matching branches change, and no other repository is reached" {
	make_project "$HTTPS_URL"
	trust_origin
	served branch other main
	cp -a "$SERVED/$REPOSITORY" "$SERVED/$REPOSITORY-2"
	run -0 push_jail sh -c "$COMMIT"'
		for refspec in main :other +HEAD:refs/tags/v1 HEAD:refs/tags/agent/x HEAD:refs/notes/x "HEAD:agent/x main"; do
			git push origin $refspec && echo "pushed $refspec"
		done
		git push --atomic origin HEAD:agent/x || git push -o option origin HEAD:agent/x
		git push "$(git config remote.origin.url)-2" HEAD:agent/x; git push '"$HTTPS_URL/./$REPOSITORY-2"' HEAD:agent/x
		git push -q origin HEAD:agent/kept HEAD:agent/gone HEAD:agent/back && git push -q origin :agent/gone +v1:refs/heads/agent/back'
	refute_contains pushed
	assert_contains 'may not change refs/heads/main: git-push permits only branches that match agent/*'
	assert_contains 'no such repository'
	prints 'agent/back=first agent/kept=second main=first other=first v1=first' served_refs
	REPOSITORY=$REPOSITORY-2 prints 'main=first other=first v1=first' served_refs
	audit_lines 'select(.event == "git-refused").path' | grep -qx refs/tags/v1

	jail --git-push origin git push -q origin main
	prints second served log -1 --format=%s main
}

@test "a branch cannot stand for a tag of the same name" {
	make_project "$HTTPS_URL"
	trust_origin
	served tag refs/heads/agent/x main
	creation_of refs/heads/agent/x "$(served rev-parse main)" >request
	run -0 push_jail sh -c '/run/git/bridge <request | tr -d "\0"'
	assert_contains 'ng refs/heads/agent/x refs/heads/agent/x is ambiguous'
}

@test "a pack that is damaged, or lacks an object, goes no further" {
	make_project "$HTTPS_URL"
	trust_origin
	as_user sh -c "echo text >file && git add file && $COMMIT"
	as_user git pack-objects -q --stdout <<<"$(as_user git rev-parse HEAD)" >lacking
	as_user git pack-objects -q --stdout --revs <<<HEAD >whole
	head -c -1 whole >damaged
	creation_of refs/heads/agent/x "$(as_user git rev-parse HEAD)" >request
	run -0 push_jail sh -c 'for pack in lacking damaged whole; do
		cat request $pack | /run/git/bridge | grep -aoE "(ok|ng) refs/heads/agent/x( the pack)?"; done'
	assert_output $'ng refs/heads/agent/x the pack\nng refs/heads/agent/x the pack\nok refs/heads/agent/x'
}

@test "a project does not borrow another's trust, nor supply git's settings" {
	make_project "$HTTPS_URL"
	trust_origin
	as_user git config include.path ../included
	put included $'[remote "origin"]\npushurl = https://other.test/x.git'
	run -0 push_jail --dry-run true
	assert_contains "ignore $PROJECT/.git/../included"
	refute_contains other.test
	as_user git config --unset include.path

	as_user git worktree add -q "$USER_HOME/tree"
	push_jail --project "$USER_HOME/tree" --dry-run true
	put "$USER_HOME/forged/.git" "gitdir: $PROJECT/.git"
	run push_jail --project "$USER_HOME/forged" true
	assert_failure
	assert_contains 'not the top of a git repository'
}

@test "a large refused push gets its reason, a shallow clone pushes, and the remote's answer is shown" {
	make_project "$HTTPS_URL"
	trust_origin
	mkdir -p "$SERVED/$REPOSITORY/hooks"
	install <(echo $'#!/bin/sh\necho "Hello from the hook"; [ "$1" != refs/heads/agent/no ]') "$SERVED/$REPOSITORY/hooks/update"
	run -0 push_jail sh -c "git clone -q --depth 1 $HTTPS_URL/$REPOSITORY /tmp/clone && cd /tmp/clone &&
		head -c 2000000 /dev/urandom >data && git add data && $COMMIT
		git push origin main; git push origin HEAD:agent/no; git push origin HEAD:agent/x"
	assert_contains 'may not change refs/heads/main'
	assert_contains 'remote: Hello from the hook'
	assert_contains '(hook declined)'
	prints 'agent/x=second main=first v1=first' served_refs
}

@test "a remote that a sandbox added, or that has changed, is not used until it is trusted" {
	make_project "$HTTPS_URL"
	as_user git config remote.origin.url "$HTTPS_URL/elsewhere.git"
	run push_jail true
	assert_refused "$HTTPS_URL/elsewhere.git" 'agent-runc trust --remote origin'

	local change
	for change in "remote.origin.pushurl $HTTPS_URL/a.git" "url.$HTTPS_URL/b.insteadOf $HTTPS_URL/a" \
		'http.curloptResolve a:1:127.0.0.1'; do
		trust_origin
		push_jail true
		# shellcheck disable=SC2086
		as_user git config $change
		run push_jail true
		assert_refused 'agent-runc trust --remote origin'
	done
	trust_origin
	run -0 push_jail --dry-run true
	assert_contains "origin at $HTTPS_URL/b.git (fetching from $HTTPS_URL/elsewhere.git)"
}

@test "a local path, a remote helper and a program in the project are refused" {
	make_project "$HTTPS_URL"
	trust_origin
	as_user git config --global credential.helper "!$PROJECT/helper"
	run push_jail true
	assert_refused "credential.helper uses $PROJECT/helper, which the sandbox can write"

	local url
	for url in ../other "$SERVED/$REPOSITORY" "file://$SERVED/$REPOSITORY" 'ext::sh -c true'; do
		as_user git config remote.origin.url "$url"
		run as_user agent-runc trust --remote origin
		assert_refused "$url is not an SSH or HTTPS URL"
	done
	run jail --git-push upstream true
	assert_refused 'no remote called upstream'
	run jail --git-push origin:refs/heads/x true
	assert_refused 'leave out refs/heads/'
}

@test "the host uses the settings of the start, and none of the project's hooks" {
	make_project "$SSH_URL"
	trust_origin
	push_jail sh -c "touch up; until [ -e go ]; do sleep .05; done
		git -c core.hooksPath=/dev/null push -q $SSH_URL/$REPOSITORY main:agent/x" 3>&- &
	eventually test -e up
	as_user git config core.sshCommand "touch $USER_HOME/ran; ssh"
	as_user git config --global "url.$SSH_URL/nothing.insteadOf" "$SSH_URL/"
	put .git/hooks/pre-push "touch $USER_HOME/ran"
	chmod +x .git/hooks/pre-push
	touch go
	wait $!
	prints 'agent/x=first main=first v1=first' served_refs
	refute test -e "$USER_HOME/ran"
	as_user git push -q origin main || true
	test -e "$USER_HOME/ran"
}

@test "what the audit log has no room for is not pushed" {
	make_project "$HTTPS_URL"
	trust_origin
	push_jail sh -c 'touch up; until [ -e go ]; do sleep .05; done; git push origin main:agent/x 2>errors' 3>&- &
	eventually test -e up
	yes '{"format": 1, "time": "", "id": "", "event": "filler", "reason": "'"$(printf %01000d 0)"'"}' |
		head -n 7000 >>"$(echo "$STORE"/audit/*.jsonl)"
	touch go
	refute wait $!
	grep -q 'the audit log is full' errors
	prints 'main=first v1=first' served_refs
}

@test "a login in the URL works and stays outside, also when the remote fails" {
	make_project "${HTTPS_URL/\/\////me:$KEY@}"
	rm "$USER_HOME/.git-credentials"
	trust_origin
	run -0 push_jail sh -c "git push -q origin main:agent/x; $(key_search)"
	assert_output "$EXIT_LINE"
	prints 'agent/x=first main=first v1=first' served_refs
	run -0 push_jail --dry-run --format json true
	refute_contains "$KEY"

	as_user git config remote.origin.url "https://$KEY@$OUTSIDE4:9443/$REPOSITORY"
	trust_origin
	run -128 push_jail git fetch
	assert_contains 'the host could not reach origin; run "agent-runc audit"'
	refute_contains "$KEY"
	audit_lines 'select(.event == "git-failed").reason' | grep -q 'could not read Password'
	refute_key_in "$STORE"
}

@test "a GPG key signs commits and tags, and nothing else" {
	make_project "$HTTPS_URL"
	as_user gpg -q --batch --passphrase '' --quick-generate-key me@mine.test ed25519 3>&-
	as_user git config --global --unset gpg.format
	as_user git config --global --unset user.signingKey
	jail --sign sh -c "$COMMIT && git tag -s -m text v2"
	as_user git verify-commit HEAD
	as_user git verify-tag v2

	run jail --sign sh -c 'echo "I owe you." | /run/git/sign -bsau key'
	assert_refused 'only git commits and tags are signed'
	trust_origin
	run push_jail sh -c 'git cat-file commit v1 | /run/git/sign -bsau key'
	assert_refused 'start it with --sign'
	as_user gpgconf --kill gpg-agent
}

@test "a key in ssh-agent signs" {
	make_project "$SSH_URL"
	trust_origin
	as_user ssh-keygen -q -t ed25519 -N '' -f "$USER_HOME/key"
	echo "me@mine.test $(cat "$USER_HOME/key.pub")" >>/run/allowed_signers
	as_user git config user.signingKey "key::$(cat "$USER_HOME/key.pub")"
	run -128 jail --sign sh -c "$COMMIT"
	as_user ssh-agent sh -c "ssh-add -q ~/key && agent-jail --sign --git-push origin sh -c '$COMMIT && git push -q origin main'" 3>&-
	served verify-commit main
}

@test "without sign, a user who signs is told once" {
	make_project "$HTTPS_URL"
	run -0 jail sh -c "$COMMIT"
	assert_output "$EXIT_LINE"
	as_user git config --global commit.gpgSign true
	run -0 jail sh -c "$COMMIT && $COMMIT"
	assert_output 'agent-runc: commits made in the sandbox will be unsigned; --sign signs them on the host'$'\n'"$EXIT_LINE"
	run -0 jail --sign sh -c "$COMMIT"
	assert_output "$EXIT_LINE"
}

# With no registry to pull from, the container gets the lab's git.
container_pushes() {
	run -0 engine run --runtime agent-runc --rm --volume /usr:/usr:ro --volume /usr/lib:/lib:ro \
		--volume /usr/lib64:/lib64:ro --env PATH=/usr/bin --volume "$PROJECT:/workspace" --workdir /workspace "$IMAGE" \
		sh -ec "git config --global safe.directory /workspace; git fetch -q
		git -c user.name=Me -c user.email=me@mine.test ${COMMIT#git}
		git push -q origin HEAD:agent/x; ! git push -q origin main"
	assert_contains 'may not change refs/heads/main'
	prints 'agent/x=second main=first v1=first' served_refs
	served verify-commit agent/x
	eventually refute grep -q 'git\.sock' /proc/net/unix
}

@test "a container under rootless Podman pushes and signs as the user, and the server ends with it" {
	[[ -z ${SANITIZE-} ]] || skip "an image needs the static bridge"
	load ../engines/engines
	start_engine podman-rootless
	cd "$PROJECT"
	USER_HOME=/home/tester
	make_project "$SSH_URL"
	put_profile agent '{"git-push": "origin:agent/*", "sign": true}'
	put /home/tester/.ssh/config 'ConnectTimeout 60'
	echo 'ServerAliveInterval 60' >/etc/ssh/ssh_config.d/of-the-distribution.conf
	trust_origin
	container_pushes
}

@test "a container under Docker pushes and signs as root" {
	[[ ${SLOW-} && -z ${SANITIZE-} ]] || skip "needs SLOW=1, and the static bridge"
	load ../engines/engines
	start_engine docker
	cd "$PROJECT"
	make_project "$HTTPS_URL"
	cp "$USER_HOME"/.git{config,-credentials} /root
	install -D -m 644 /dev/stdin /etc/agent-runc/profiles/agent.json <<<'{"git-push": "origin:agent/*", "sign": true}'
	agent-runc trust --remote origin
	container_pushes
}
