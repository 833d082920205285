#!/usr/bin/env bats
# --image: the same policy through an engine.
# shellcheck disable=SC2016

load ../engines/engines

setup() { cd "$(new_dir tester)" || return; }

# hide PROGRAM...: until the end of the test, these are not installed.
hide() {
	mapfile -t HIDDEN < <(type -aP "$@" | xargs realpath | sort -u)
	for program in "${HIDDEN[@]}"; do mount --bind /dev/null "$program"; done
}

teardown() { ((${#HIDDEN[@]} == 0)) || umount "${HIDDEN[@]}"; }

# follows_policy JAIL...
follows_policy() {
	local project=$PWD
	run -7 "$@" --image "$IMAGE" --env GREETING=hello sh -c 'cat >made; echo "$GREETING $PWD"; exit 7' <<<piped
	assert_output "hello $project"
	prints 'tester piped' bash -c 'echo "$(stat -c %U made) $(<made)"'

	run "$@" --image "$IMAGE" sh -c "touch /file; wget -qO- http://$OUTSIDE4/"
	assert_contains 'Read-only file system'
	refute_contains outside
	run "$@" --image "$IMAGE" --lockdown rm made
	assert_contains 'Read-only file system'
}

PROXY=http://me:secret@proxy.test

# hides_proxy JAIL...
hides_proxy() {
	run -0 "$@" --image "$IMAGE" env
	refute_contains secret
	run -0 "$@" --image "$IMAGE" --env http_proxy env
	assert_line "http_proxy=$PROXY"
}

@test "rootless Podman runs the image under the policy and its flags" {
	(start_engine podman-rootless)
	follows_policy as_tester agent-jail
	prints outside as_tester agent-jail --image "$IMAGE" --network open wget -qO- "http://$OUTSIDE4/"
	hides_proxy as_tester "http_proxy=$PROXY" agent-jail
	run -125 as_tester agent-jail --image "$IMAGE" --home cow true
	assert_refused --home --image
	prints '' as_tester podman ps --all --quiet
}

@test "Docker does where there is no Podman" {
	(start_engine docker)
	hide podman
	local jail=(agent-jail)
	follows_policy "${jail[@]}"
	echo "{\"proxies\": {\"default\": {\"httpProxy\": \"$PROXY\"}}}" >"$BATS_TEST_TMPDIR/config.json"
	export DOCKER_CONFIG=$BATS_TEST_TMPDIR
	prints "$PROXY" docker run --rm "$IMAGE" sh -c 'echo $http_proxy'
	hides_proxy env "http_proxy=$PROXY" "${jail[@]}"
}

@test "with neither, one line says so" {
	hide podman docker
	run -125 as_tester agent-jail --image "$IMAGE" true
	assert_refused Podman Docker
}

@test "a dry run prints a command that a shell reads back word for word" {
	run -0 as_tester agent-jail --dry-run --image "$IMAGE" sh -c "echo 'a  b' \$HOME" ''
	eval "set -- $output"
	assert_equal "$(printf '[%s]' "${@: -4}")" "[sh][-c][echo 'a  b' \$HOME][]"
}
