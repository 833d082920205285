#!/usr/bin/env bats
# Jails that outlive their terminal, and what can be done to a running sandbox.
# shellcheck disable=SC2016

load jail

sandbox() { user agent-runc sandbox "$@"; }
state_of() { sandbox list --format json | jq -r --arg name "$1" '.[] | select(.name == $name) | .state'; }
attach() { run on_terminal "$@" -- "${USER_ENV[@]}" agent-runc sandbox attach; }

DETACH='send:\x1c'

teardown() {
	local name
	for name in $(sandbox list --format json | jq -r '.[] | select(.state == "running") | .name'); do
		sandbox stop "$name"
	done
}

@test "a detached jail survives its terminal, where an ordinary one ends" {
	put agent 'echo "$1" >started; while read -r line; do echo "got $line"; done; sleep 60'
	run on_terminal 'expect:host>' 'send:agent-jail --detach sh agent one; agent-jail sh -c "echo up\\$?; sleep 60"\n' \
		'expect:sandbox attach jail-' expect:up0 hangup -- "${USER_ENV[@]}" 'PS1=host>' bash --norc --noediting
	refute_contains 'gave up'
	eventually prints 1 jails_left

	attach expect:detaches 'send:first\n' 'expect:got first' "$DETACH"
	assert_success
	assert_contains 'keeps running'
	attach 'expect:got first' 'send:second\n' 'expect:got second' hangup
	refute_contains 'gave up'
	attach 'expect:got second' 'send:\x03'
	assert_status 130
	prints 0 jails_left
}

@test "a full-screen program is put back in its modes and redraws, and a detach takes the terminal out of them" {
	put screen.py 'import os, signal
last = os.get_terminal_size()
def redraw(*_):
    global last
    if os.get_terminal_size() != last:
        last = os.get_terminal_size()
        os.write(1, b"drawn %dx%d." % (last.lines, last.columns))
signal.signal(signal.SIGWINCH, redraw)
os.write(1, b"before\n\033[6n\033[?1049h\033[?2004h\033[>1ufirst frame")
open("ready", "w").close()
while True: signal.pause()'
	jail --detach python3 screen.py
	eventually test -e ready
	attach expect:before $'expect:\e[?1049h\e[?2004h\e[>1u' 'expect:drawn 24x80.' resize:30x100 \
		'expect:drawn 30x100.' 'send:\x1b[92;5u' $'expect:\e[<u\e[?1049l\e[?2004l'
	assert_success
	refute_contains 'first frame'
	refute_contains $'\e[6n'
}

@test "an attached terminal gets no request for its clipboard, live or from the history" {
	put agent 'while printf "\033]52;c;?\007\033[31mred\n"; read -r _; do :; done'
	jail --detach sh agent
	attach $'expect:\e[31mred' 'send:\n' $'expect:\e[31mred' "$DETACH"
	assert_success
	refute_contains $'\e]52'
	run on_terminal $'expect:\e]52;c;?' 'send:\x04' -- sh agent
	refute_contains 'gave up'
}

@test "a second terminal takes over from the first" {
	jail --detach tee typed
	on_terminal expect:detaches 'send:one\n' 'expect:another terminal has attached' -- \
		"${USER_ENV[@]}" agent-runc sandbox attach >"$BATS_TEST_TMPDIR/first" 3>&- &
	eventually prints one cat typed
	attach expect:detaches 'send:two\n' expect:two "$DETACH"
	assert_success
	wait $!
}

@test "a detached jail that cannot start says why at once, and one that ends unseen keeps its output for attach" {
	run jail --detach --ro /missing true
	assert_status 125
	assert_contains /missing

	jail --detach --name night sh -c 'until test -e go; do sleep .05; done; echo all done; exit 3'
	prints running state_of night
	put go
	eventually prints exited state_of night
	run sandbox attach
	assert_status 3
	assert_contains 'all done'
	prints stopped state_of night
	run sandbox attach night
	assert_refused 'no running sandbox'

	rm go
	jail --detach --name night sh -c 'until test -e go; do sleep .05; done'
	put go
	eventually prints exited state_of night
	sandbox remove night
	prints '' state_of night
}

@test "list shows an unnamed jail, its id joins it, and stop ends it" {
	id=$(jail --detach sh -c 'echo here >/tmp/mark; exec bash')
	prints running state_of "$id"
	eventually prints here jail --name "$id" cat /tmp/mark
	(cd / && prints "$PROJECT" jail --name "$id" pwd 2>/dev/null)
	prints 1 jails_left
	run jail --name "$id" --allow good.test true
	assert_refused 'is running without allow=good.test'
	run jail --name "$id" --detach true
	assert_contains 'leave out --detach'
	run user agent-runc complete agent-runc sandbox stop ''
	assert_line "$id"$'\t'

	sandbox stop
	prints 0 jails_left
	prints '' state_of "$id"
	run jail --name "$id" true
	assert_refused "no jail with the id $id"
}

@test "with several jails in a project a verb needs a name, and stop also ends one in the foreground" {
	start "${USER_ENV[@]}" agent-jail --name front sleep 60
	eventually prints running state_of front
	run sandbox attach
	assert_refused 'not started with --detach'
	jail --detach --name back sleep 60
	run sandbox stop
	assert_refused front back
	sandbox stop front
	wait "$STARTED" || (($? == 143))
	prints running state_of back
}

@test "publish leads a port into a running jail until that ends" {
	jail --detach socat TCP-LISTEN:3000,fork,bind=127.0.0.1 'SYSTEM:echo inside'
	refute socat -u TCP:127.0.0.1:3001 -
	sandbox publish 3001:3000
	eventually prints inside socat -u TCP:127.0.0.1:3001 -
	run sandbox publish 3001
	assert_refused 'address already in use'
	sandbox stop
	eventually refute socat -u TCP:127.0.0.1:3001 -

	jail --detach --lockdown sleep 60
	run sandbox publish 3000
	assert_refused lockdown
}

@test "give hands over a read-only copy of one file, but not what a link in the project leads to" {
	put "$H/Pictures/my shot.png" pixels
	put "$H/key"
	id=$(jail --detach sh -c "ln -s $H/key shot.png; sleep 60")
	run jail --name "$id" cat "$H/Pictures/my shot.png"
	assert_failure

	path=$(umask 077 && sandbox give "$H/Pictures/my shot.png")
	prints pixels jail --name "$id" cat "$path"
	run jail --name "$id" sh -c 'chmod u+w "$0"; echo changed >"$0" || rm -f "$0"' "$path"
	assert_contains 'Read-only file system'
	prints pixels jail --name "$id" cat "$path"

	eventually test -L shot.png
	run sandbox give shot.png
	assert_refused "$H/key"
	run sandbox give "$H/Pictures"
	assert_refused Pictures
	prints 'my shot.png' jail --name "$id" ls /run/sandbox/files
}

@test "completion offers the names of profiles and presets" {
	put "$H/.config/agent-runc/profiles/mine.json" '{}'
	run user agent-runc complete agent-jail --profile ''
	for name in mine lockdown claude; do assert_line "$name"$'\t'; done
}
