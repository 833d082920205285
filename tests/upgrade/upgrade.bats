#!/usr/bin/env bats
# What version 0.1.0 stored opens whole. The script "store" made the archive with that version.
# shellcheck disable=SC2016,SC2034
load ../review/review

setup() {
	H=/home/old PROJECT=/home/old/project
	KEPT=$H/.local/state/agent-runc
	USER_ENV=("${AS_TESTER[@]}" "HOME=$H")
	rm -rf "$H" /run/old
	tar --extract --xattrs --file "$BATS_TEST_DIRNAME/0.1.0.tar.gz" --directory /
	cd "$PROJECT" || return
}

# No archive can restore inode numbers and ctimes, so the ledger is given those of the unpacked files. Their sizes and
# mtimes stay as they were stored, and still tell which file the user had changed.
adopt_ledger() {
	python3 - "$KEPT"/sandboxes/reviewed/*/ledger <<-'END'
		import os, pathlib, struct, sys
		ledger = pathlib.Path(sys.argv[1])
		data = bytearray(ledger.read_bytes())
		at = data.index(b"\n") + 1
		while at < len(data):
		    end = data.index(0, at + 56)
		    if any(data[at:at + 4]):
		        status = os.lstat(bytes(data[at + 56:end]))
		        struct.pack_into("Q", data, at + 16, status.st_ino)
		        struct.pack_into("q", data, at + 40, status.st_ctime_ns)
		    at = end + 1
		ledger.write_bytes(data)
	END
}

@test "both sandboxes are listed, and the named one resumes with its home" {
	prints '[["named","stopped",null],["reviewed","stopped",5]]' \
		jq -c 'map([.name, .state, .changes])' <(sandbox list --format json)
	prints remembered in_jail 'cat ~/note' --name named
	sandbox remove named
}

@test "a reviewed sandbox has all its changes and its one conflict, resumes, and applies" {
	adopt_ledger
	local changes='D deleted
A dir/added
M disputed [conflict: it was changed outside the sandbox meanwhile]
M edited
A link
5 changes (2 added, 2 modified, 1 deleted)'
	prints "$changes" sandbox diff reviewed --stat
	prints $'new\nnew' in_jail 'test ! -e deleted; cat link dir/added' --review --name reviewed
	prints "$changes" sandbox diff reviewed --stat

	refute sandbox apply reviewed
	sandbox discard reviewed disputed
	sandbox apply reviewed
	prints $'new\nnew\nnew\nmy own' cat edited link dir/added disputed
	[[ ! -e deleted ]]
}

@test "the project's file is still trusted" {
	prints yes in_jail 'echo "$TRUSTED"'
	rm "$KEPT"/trusted/*
	run in_jail 'echo "${TRUSTED-no}"'
	refute_contains yes
}

@test "the agent finds its state" {
	prints session in_jail 'cat ~/.claude/history' --profile claude
}

@test "every project gets the agent's login as it is now, and a new project gets nothing else" {
	put "$KEPT/agents/v1/claude/.claude/.credentials.json" '{"claudeAiOauth": 1}'
	user mkdir "$H/new"
	cd "$H/new"
	prints 1 in_jail 'cd ~/.claude; test ! -e history && jq .claudeAiOauth .credentials.json
		jq -n .claudeAiOauth=2 >.credentials.json' --profile claude
	cd "$PROJECT"
	prints $'session\n2' in_jail 'cd ~/.claude; cat history; jq .claudeAiOauth .credentials.json' --profile claude
}

@test "of a state that several projects shared, each gets its own transcripts, and the rest stays where it was" {
	local old=$KEPT/agents/v1/claude before
	put "$old/.claude/projects/-home-old-project/log" mine
	put "$old/.claude/projects/-home-old-other/log" theirs
	grep -hs agents/v1 "$KEPT"/audit/* | sed s,old/project,old/other,g | user tee "$KEPT/audit/2027-01-01T00:00:00.000000000Z_other.jsonl"
	before=$(fingerprint "$old")
	run -0 in_jail 'cd ~/.claude; test ! -e history; cat projects/*/log' --profile claude
	assert_contains "stays in $old"
	assert_line mine
	refute_contains theirs
	run -0 in_jail true --profile claude
	assert_output ''
	prints "$before" fingerprint "$old"
}

@test "the audit log reads back field for field, and the file that it names as set aside outlasts a run" {
	assert_equal "$(user agent-runc audit --format json | jq -cS .)" "$(jq -cS . "$KEPT"/audit/*.jsonl)"
	run -0 user agent-runc audit
	assert_contains "$PROJECT/.envrc"

	jail true
	prints planted cat "$(user agent-runc audit --format json | jq -r 'select(.action == "set-aside").kept')"
}

@test "a created container has its state, takes a signal, and runs its saved poststop hook" {
	local state=/run/old/created/state.json runtime=(agent-runc --root /run/old)
	rm /var/tmp/old-bundle/config.json
	prints 'stopped /var/tmp/old-bundle green' \
		jq -r '"\(.status) \(.bundle) \(.annotations.colour)"' <("${runtime[@]}" state created)

	# Its process cannot be stored, so another one stands in.
	start sleep 100
	jq -c ".pid = $STARTED | .startTime = $(cut -d' ' -f22 "/proc/$STARTED/stat")" "$state" >"$state.new"
	mv "$state.new" "$state"
	prints "$STARTED" jq '.[].pid' <("${runtime[@]}" list --format json)
	"${runtime[@]}" kill created TERM
	wait "$STARTED" || assert_equal $? 143

	"${runtime[@]}" delete created
	prints 'created green' jq -r '"\(.id) \(.annotations.colour)"' /var/tmp/poststop
	prints '' ls /run/old
}
