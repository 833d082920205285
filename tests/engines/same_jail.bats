#!/usr/bin/env bats
# One table of behaviours, which holds in the plain jail, and with --image under rootless Podman and under Docker.
# shellcheck disable=SC2016

load ../agents/agents
load engines

setup_file() {
	local archive
	archive=$(people_image)
	printf '#!/bin/sh\nexec sh -c "$1"\n' | install -m 755 /dev/stdin /usr/local/bin/claude
	start_api
	(start_engine podman-rootless && load_image "$archive")
	(start_engine docker && load_image "$archive")
	admit_tester
}

# Rootless Podman keeps its images in the home, so all tests share tester's.
setup() {
	VARIABLES=()
	rm -f /home/tester/.gitconfig
	: >"$API_LOG"
}

# jail FLAG... CMD...: as tester, in the way that $DOOR names. Docker is used only where there is no Podman.
jail() {
	local command=("${AS_TESTER[@]}" "${VARIABLES[@]}" timeout 100 agent-jail)
	case $DOOR in
	plain) "${command[@]}" "$@" ;;
	podman) "${command[@]}" --image "$PEOPLE" "$@" ;;
	docker) unshare --mount sh -c 'mount --bind /dev/null /usr/bin/podman && exec "$@"' - \
		"${command[@]}" --image "$PEOPLE" "$@" ;;
	esac
}

# everywhere FUNCTION: once in each way, each time in a new project.
everywhere() {
	for DOOR in plain podman docker; do
		echo "in: $DOOR"
		cd "$(new_dir tester)" || return
		"$1"
	done
}

agent_works() {
	: >"$API_LOG"
	put /home/tester/.gitconfig $'[user]\nname = Tester\n[credential]\nhelper = store'
	VARIABLES=("ANTHROPIC_API_KEY=$KEY")
	run -0 jail claude 'echo $IS_SANDBOX $ANTHROPIC_API_KEY; cat ~/.gitconfig; echo kept >~/.claude/note
		busybox wget -qO/dev/null $ANTHROPIC_BASE_URL/x; '"$(key_search | sed 's/-rlas/-rls/')"
	assert_line '1 agent-runc-keeps-this-key-outside'
	assert_contains Tester
	refute_contains helper
	refute_contains environ
	prints "$KEY" api_header x-api-key
	prints kept jail claude 'cat ~/.claude/note; rm ~/.claude/note'
	eventually prints '' find /run/user/1500/agent-runc -maxdepth 1 -name '@image-*'
}

@test "an agent gets its preset, its state and the git identity, and its key stays outside" { everywhere agent_works; }

identity_is_under_compat() {
	put /home/tester/.gitconfig $'[user]\nname = Tester'
	run -0 jail --profile compat sh -c 'cat ~/.gitconfig'
	assert_contains Tester
}

@test "the git identity is there under compat too, where an image's home is no scratch space" {
	everywhere identity_is_under_compat
}

project_program_gets_nothing() {
	install -m 755 /usr/local/bin/claude claude
	VARIABLES=("ANTHROPIC_API_KEY=$KEY")
	run -0 jail ./claude 'echo "[$IS_SANDBOX$ANTHROPIC_BASE_URL]"'
	assert_line '[]'
}

@test "a program of the project gets no preset by its name" { everywhere project_program_gets_nothing; }

flags_hold() {
	local extra
	extra=$(new_dir tester)
	put "$extra/file" listed
	put .env secret
	put notes private
	VARIABLES=(PASSED=yes OTHER=no)
	run -7 jail --ro "$extra" --mask notes --env PASSED --allow "$OUTSIDE4:80" sh -c "echo made >made
		echo \$PASSED\$OTHER \$(cat $extra/file .env notes) \$(busybox wget -qO- http://$OUTSIDE4/); exit 7"
	assert_line 'yes listed outside'
	prints tester stat -c %U made
	run jail sh -c "cat notes; busybox wget -qO- http://$OUTSIDE4/"
	assert_line private
	refute_contains outside
}

@test "flags hold, the project is guarded and written as its owner, and the exit code passes" { everywhere flags_hold; }

port_is_published() {
	jail --publish 8765:8080 sh -c 'echo inside >index.html; busybox httpd -p 127.0.0.1:8080
		until [ -e done ]; do sleep .1; done' 3>&- &
	PATIENCE=60 eventually prints inside curl -fsS http://127.0.0.1:8765/ || { touch ./done && false; }
	touch ./done
	wait $!
	eventually refute curl -fsS http://127.0.0.1:8765/
}

@test "--publish reaches a server on the sandbox's loopback" { everywhere port_is_published; }

trust_counts() {
	put .agent-runc.json '{"env": ["TRUSTED=yes"]}'
	run -0 jail sh -c 'echo "[$TRUSTED]"'
	assert_line '[]'
	as_tester agent-runc trust
	prints yes jail sh -c 'echo $TRUSTED'
}

@test "the owner's trust counts" { everywhere trust_counts; }
