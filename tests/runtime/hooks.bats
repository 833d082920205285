#!/usr/bin/env bats
# shellcheck disable=SC2016

load runtime

# add_hook KIND SCRIPT [TIMEOUT]
add_hook() {
	edit_config '.hooks[$kind] += [{path: "/bin/sh", args: ["sh", "-c", $script], timeout: $timeout}]' \
		--arg kind "$1" --arg script "$2" --argjson timeout "${3:-null}"
}

@test "the six hooks run in order, each in its place and with its state" {
	local kind report='echo $(sed "s/.*\"status\":\"\([a-z]*\).*/\1/") $(hostname | grep -x box)'
	for kind in prestart createRuntime createContainer poststart poststop; do
		add_hook $kind "echo $kind \$($report) >>$BUNDLE/rootfs/tmp/order"
	done
	add_hook startContainer "echo startContainer \$($report) >>/tmp/order"
	oci run "$ID"
	assert_equal "$(cat rootfs/tmp/order)" "prestart created
createRuntime created
createContainer created box
startContainer created box
poststart running
poststop stopped"
}

@test "a creation hook finds the mounts in place, and the root not yet read-only" {
	edit_config '.root.readonly = true'
	add_hook createRuntime "root=/proc/\$(jq .pid)/root$BUNDLE/rootfs; test -c \$root/dev/null && echo hooked >\$root/file"
	inside 'cat /file; touch /file'
	assert_line hooked
	assert_contains "Read-only"
}

@test "a hook gets its own environment and arguments" {
	edit_config '.hooks.poststop = [{path: "/bin/sh", args: ["sh", "-c", "echo $0 $ONE $HOME >seen", "zero"], env: ["ONE=1"]}]'
	oci run "$ID"
	assert_equal "$(cat seen)" "zero 1"
}

@test "a failing hook stops the start and is quoted, and poststop still runs" {
	set_script 'touch /tmp/ran'
	add_hook poststop "echo >>$BUNDLE/stopped"
	cp config.json good.json
	for kind in prestart createRuntime createContainer startContainer; do
		cp good.json config.json
		add_hook $kind 'printf "two\nlines" >&2; exit 3'
		run oci run "$ID"
		assert_refused "$kind hook #0" "status 3: two; lines"
		assert_no_trace
	done
	refute test -e rootfs/tmp/ran
	assert_equal "$(wc -l <stopped)" 4
}

@test "when a hook fails in start, the container is destroyed and poststop runs" {
	set_command sleep 300
	add_hook poststop "echo >>$BUNDLE/stopped"
	cp config.json good.json
	for kind in startContainer poststart; do
		cp good.json config.json
		add_hook $kind false
		detached create
		run oci start "$ID"
		assert_refused "$kind"
		assert_no_trace
	done
	assert_equal "$(wc -l <stopped)" 2
}

@test "a failing poststop hook only warns" {
	add_hook poststop false
	detached create
	run oci delete "$ID"
	assert_success
	assert_contains poststop
	assert_no_trace
}

@test "a hook that overstays its timeout is killed" {
	add_hook createRuntime 'exec sleep 300' 1
	run oci run "$ID"
	assert_refused "did not finish within 1 s"
}
