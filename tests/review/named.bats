# shellcheck disable=SC2016
load review

@test "a named sandbox keeps its home, and without review writes the project" {
	put "$H/.gitconfig" $'[user]\nname = Tester'
	run in_jail 'echo kept >~/note; git config --global user.name Other; echo real >file' --name work
	assert_output 'agent-runc: changed 1 file; see "agent-runc sandbox show", or take it back with "agent-runc sandbox undo"'
	prints $'kept\nOther' in_jail 'cat ~/note; git config user.name' --name work
	prints real cat file
	[[ ! -e $H/note ]]
	in_jail 'test ! -e ~/note' --name other
}

@test "its directory names it too, by any path" {
	in_jail 'echo new >file' --name work --review
	ln -s "$H/.local/state/agent-runc/sandboxes" "$H/link"
	run -0 user agent-runc sandbox diff "$H/link/work"
	assert_line +new
}

@test "it keeps its changes to a copy-on-write home too" {
	put "$H/docs/file" old
	put "$H/.bashrc" old
	in_jail 'echo new | tee ~/docs/file ~/.bashrc' --name work --home cow
	prints $'new\nnew' in_jail 'cat ~/docs/file ~/.bashrc' --name work --home cow
	prints $'old\nold' cat "$H/docs/file" "$H/.bashrc"
}

@test "a link that it leaves in its home steers no mount of the next run" {
	put "$H/data/file"
	in_jail 'ln -s /usr ~/data' --name work
	run in_jail true --name work --ro "$H/data"
	assert_refused 'has a link there'
}

@test "one that was in review mode stays so, and finds its project from anywhere" {
	put file old
	review 'echo new >file'
	cd /
	run in_jail 'cat file; echo newer >file' --name work
	assert_line new
	assert_contains "sandbox work works in $PROJECT"
	prints old cat "$PROJECT/file"

	user mkdir "$H/elsewhere"
	run in_jail true --name work --project "$H/elsewhere"
	assert_refused "belongs to the project $PROJECT"
}

@test "a second jail with its name joins it, unless it asks for other walls" {
	hold 'echo shared >/tmp/note; echo new >file' --review
	run -3 in_jail 'cat /tmp/note file; echo "$ONE"; grep CapEff /proc/self/status; exit 3' --name work --env ONE=1
	assert_output $'shared\nnew\n1\nCapEff:\t0000000000000000'
	run in_jail true --name work --mask file
	assert_refused 'is running without mask=file'
	sandbox allow work example.org
	release
}

@test "while it runs it can be listed and compared, but not applied, discarded or removed" {
	hold 'echo new >file' --review
	run sandbox list
	assert_matches "work +running +1 +[0-9.]+K +$PROJECT"
	run sandbox diff work
	assert_line +new
	for verb in apply discard 'remove --force'; do
		# shellcheck disable=SC2086
		run sandbox $verb work
		assert_refused 'is running'
	done
	release
	sandbox apply work
}

@test "the work of a jail that was killed is kept" {
	put file old
	hold 'echo new >file' --review
	kill -KILL "$(find "$STATE_ROOT" -name 'jail-*' -printf '%f' | cut -d- -f2)"
	eventually sandbox apply work
	prints new cat file
}

@test "several work on one project side by side, and the second to change a file has a conflict" {
	put shared old
	hold 'echo one | tee shared one' --review
	in_jail 'test ! -e one; echo two | tee shared two' --review --name second
	release
	sandbox apply work
	run sandbox apply second
	assert_contains 'M shared [conflict'
	sandbox discard second shared
	sandbox apply second
	prints $'one\none\ntwo' cat shared one two
}

@test "remove refuses unreviewed work without --force" {
	review 'mkdir -p closed/dir ~/closed/dir; chmod 0 closed ~/closed'
	run sandbox remove work
	assert_refused 'holds 1 change' --force
	run sandbox remove wrok
	assert_refused 'the nearest is "work"'
	sandbox remove work --force
	prints '' ls "$H/.local/state/agent-runc/sandboxes"
}

@test "a store that XDG_STATE_HOME names through a link is still one store" {
	review 'echo new >file'
	link .local/state "$H/state"
	user "XDG_STATE_HOME=$H/state" agent-runc sandbox apply work
}

@test "a sandbox stored in another format is refused, and left alone" {
	review 'echo new >file'
	sed -i 's/"format": 1/"format": 2/' "$H/.local/state/agent-runc/sandboxes/work/sandbox.json"
	run sandbox remove work --force
	assert_refused 'stored in format 2'
	run review true
	assert_refused 'stored in format 2'
	prints new cat "$(layer)/file"
}

@test "a dry run shows the layer, and makes none" {
	run jail --review --name work --dry-run
	assert_contains $'kept in the sandbox:\n'"  $H"$'\n'"  $PROJECT"
	[[ ! -e $H/.local/state/agent-runc/sandboxes ]]
}

@test "jails that start with one name at once end up in one sandbox" {
	local jobs=() script='meet() { touch "$1/$$"; until [ "$(ls "$1" | wc -l)" = 3 ]; do sleep .05; done; }
		meet /tmp; echo met; meet /var/tmp'
	for _ in 1 2 3; do
		in_jail "$script" --name work --timeout 90s >>"$H/said" 3>&- &
		jobs+=($!)
	done
	wait "${jobs[@]}" || true # the first one's end is that of the others
	prints $'met\nmet\nmet' cat "$H/said"
}
