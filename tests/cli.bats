#!/usr/bin/env bats
# The command line itself: help, flags, logs, and the commands that need no container.

load helpers

setup() { cd "$(new_dir root)" || return; }

commands() { agent-runc --help | sed -n '/^Sandboxes:/,/^Global flags:/s/^  \([a-z]\+\) .*/\1/p'; }

@test "every command has help that fits a terminal" {
	(($(commands | wc -l) >= 19))
	for command in $(commands); do
		run -0 agent-runc help "$command"
		assert_matches "^Usage: agent-runc $command"
		assert_equal "$(grep -E '.{81}' <<<"$output")" ""
		assert_equal "$(agent-runc "$command" -h)" "$output"
	done
	assert_equal "$(agent-runc --help | grep -E '.{81}')" ""
}

@test "help sets paragraphs apart, and keeps an example's lines together" {
	run -0 agent-runc help spec
	assert_contains $'beside it:\n\n  mkdir rootfs\n  podman export'
}

@test "the version has the form that Docker reads" {
	run -0 agent-runc --version
	assert_matches $'^agent-runc version [0-9]+\.[0-9]+\.[0-9]+\nspec: 1\.3\.0\n'
	prints "$output" agent-jail --version
}

@test "a mistake on the command line gets one line that says what to do" {
	run -3 agent-runc strat x
	assert_refused 'did you mean "start"'
	run -1 agent-runc --profile '' list
	assert_refused '--profile "": expected a name'
	run -1 agent-runc --netwrok open list
	assert_refused "did you mean --network"
	run -125 agent-jail --secret FOO true
	assert_refused "expected VAR=https://"
	run -1 agent-runc state
	assert_refused "state needs ID"
	run -1 agent-runc state a b
	assert_refused 'unexpected argument "b"'
	run -1 agent-runc --cgroup-manager other list
	assert_refused "cgroupfs, systemd, disabled"
}

@test "checkpoint and restore say that they are not supported, whatever their flags" {
	run -1 agent-runc checkpoint --image-path x --leave-running id
	assert_refused "not supported"
	run -1 agent-runc restore --detach id
	assert_refused "not supported"
}

@test "an error is one entry in the JSON log, and is on standard error too" {
	run -1 agent-runc --log log.json --log-format json kill missing
	assert_refused "does not exist"
	assert_equal "$(jq -sc 'map([.level, (.msg | test("does not exist")), (.time | test("^20.*T.*Z$"))])' log.json)" \
		'[["error",true,true]]'
}

@test "a bad flag after --log still reaches the log" {
	run -1 agent-runc --log log.json --log-format=json --bogus list
	jq -e '.msg | test("unknown flag --bogus")' log.json
}

@test "a text log is appended to, and has debug lines only when asked" {
	agent-runc --log log list
	[[ ! -s log ]]
	run -1 agent-runc --log log state missing
	agent-runc --log log --debug list
	run cat log
	assert_matches $'^time="[-0-9T:.]+Z" level=error msg="[^\n]+"\ntime="[^"]+" level=debug msg='
}

@test "outside text in an error stays on one line and steers no terminal" {
	run -1 agent-runc --log log.json --log-format json explain --bundle $'a\nb\e[2J"\xff'
	assert_refused 'a\x0ab\x1b[2J"\xff'
	assert_equal "agent-runc: $(jq -r .msg log.json)" "$output"
}

@test "output that cannot be written is a failure" {
	run -1 sh -c 'agent-runc features >/dev/full'
	assert_refused "no space left on device"
}

@test "with standard output closed, the log does not take its place" {
	agent-runc --log log features <&- >&- 2>&-
	[[ -e log && ! -s log ]]
}

@test "features lists what the launcher knows" {
	agent-runc features | jq -e '.ociVersionMax == "1.3.0" and (.hooks | length) == 6 and
		(.mountOptions | index("rro")) and (.linux.namespaces | index("time")) and
		(.linux.capabilities | index("CAP_BPF")) and (.linux.seccomp.actions | index("SCMP_ACT_NOTIFY"))'
}

@test "spec never overwrites a config" {
	echo mine >config.json
	run -1 agent-runc spec
	assert_refused "config.json exists"
	assert_equal "$(<config.json)" mine
}

@test "the config from spec runs, for root and for an ordinary user, with and without the policy" {
	make_bundle
	rm config.json
	agent-runc spec
	edit_config '.process.terminal = false | .process.args = ["id", "-u"]'
	prints 0 agent-runc-oci run "$ID"
	prints 0 agent-runc run "$ID"

	rm config.json
	chown -hR tester: "$BUNDLE"
	as_tester agent-runc spec --rootless --bundle "$BUNDLE"
	edit_config '.process.terminal = false | .process.args = ["id", "-u"]'
	prints 0 as_tester agent-runc-oci run "$ID"
	prints 0 as_tester agent-runc run "$ID"
}

profile_of() { "$@" --format json | jq -r .config.agentRunc.profile; }

@test "the program's name picks the profile, and --profile wins over it" {
	make_bundle
	prints agent profile_of agent-runc explain
	prints lockdown profile_of agent-runc-lockdown explain
	prints compat profile_of agent-runc-lockdown --profile compat explain
	prints compat profile_of agent-runc explain --profile compat
	assert_equal "$(agent-runc-oci explain --format json | jq -c .changes)" '[]'
}

@test "--root is the policy key for its few words, and otherwise the state directory" {
	make_bundle
	agent-runc explain --format json | jq -e .config.root.readonly
	agent-runc --root writable explain --format json | jq -e '.config.root.readonly | not'
	run -1 agent-runc-compat --root readonly run "$ID"
	assert_refused "read-only" "./readonly"
	agent-runc-oci --root ./writable run --keep "$ID"
	prints "$ID" agent-runc --root "$BUNDLE/writable" list --quiet
	prints "" agent-runc list --quiet
	agent-runc --root ./writable delete "$ID"
}

@test "a broken or oversized config gets one line that names the field, and leaves nothing behind" {
	make_bundle
	edit_config '.process.user.uid = -1'
	run -1 agent-runc create "$ID"
	assert_refused "config.json: line " "process.user.uid must be a whole number"

	truncate -s 17M config.json
	run -1 agent-runc create "$ID"
	assert_refused "config.json is larger than the limit"
	prints "" agent-runc list --quiet
}

@test "a config saved with a byte order mark and CRLF runs, from --config too" {
	make_bundle echo hello
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' config.json; } >other.json
	rm config.json
	prints hello agent-runc-oci run --config other.json "$ID"
}

@test "a mistaken command is pointed to the right one" {
	run agent-runc sandbox dif box
	assert_refused 'use one of list, diff, apply'
	run agent-runc run make
	assert_refused 'use "agent-runc jail"'
}
