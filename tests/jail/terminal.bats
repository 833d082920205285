#!/usr/bin/env bats
# The jail on a real terminal, started from an interactive shell.
# shellcheck disable=SC2016

load jail

# at_prompt STEP...: what is expected must differ from what is typed, which the terminal echoes.
at_prompt() {
	run on_terminal 'expect:host>' "$@" -- "${USER_ENV[@]}" 'PS1=host>' bash --norc --noediting
}

LEAVE='send:exit 0\n'

@test "the jail has a terminal of its own, and the host's is on none of its descriptors" {
	put devices 'for fd in /proc/$$/fd/[012]; do if [ -c $fd ]; then stat -Lc device=%d $fd | cat >>seen; fi; done'
	at_prompt 'send:sh devices; mv seen host; agent-jail sh devices; : | agent-jail sh devices; ' \
		'send:agent-jail sh devices | cat; agent-jail sh devices >out 2>&1; exit\n'
	assert_success
	prints 3 grep -c device= host
	(($(grep -c device= seen) >= 5))
	refute grep -Fxf host seen
}

@test "typing cannot be faked" {
	put fake.py 'import fcntl, termios; fcntl.ioctl(0, termios.TIOCSTI, b"x")'
	run on_terminal -- "${USER_ENV[@]}" agent-jail python3 fake.py
	assert_contains 'Operation not permitted'
}

@test "the size is the terminal's, and follows it" {
	put size 'trap "stty size; exit" WINCH; stty size; sleep 20 & wait'
	run on_terminal 'expect:24 80' resize:30x100 'expect:30 100' -- "${USER_ENV[@]}" agent-jail bash size
	refute_contains 'gave up'
}

@test "Ctrl-C ends the command, in a pipeline too" {
	put wait 'echo waiting >&2; exec sleep 20'
	for tail in '' '| cat' '</dev/null'; do
		at_prompt "send:agent-jail sh wait $tail\n" expect:waiting 'send:\x03' 'expect:host>' \
			'send:echo status=$?\n' expect:status=130 "$LEAVE"
		assert_success
	done
}

@test "Ctrl-Z returns to the host's shell with its modes, and fg resumes" {
	put echo 'echo waiting >&2; read -r line; echo "got $line" >&2'
	for tail in '' '| cat'; do
		at_prompt "send:stty -g >before; agent-jail sh echo $tail\n" expect:waiting 'send:\x1a' expect:Stopped \
			'expect:host>' 'send:stty -g >during; fg\n' 'expect:agent-jail sh echo' 'send:text\n' \
			'expect:got text' 'expect:host>' "$LEAVE"
		assert_success
		cmp before during
	done
}

@test "a shell inside has job control of its own" {
	put wait 'echo waiting; exec sleep 20'
	at_prompt 'send:agent-jail --env PS1=in\\> bash --norc\n' 'expect:in>' 'send:sh wait\n' expect:waiting \
		'send:\x1a' expect:Stopped 'send:disown %1; echo jail=$AGENT_RUNC_JAIL\n' expect:jail=1 \
		'send:exit\n' 'expect:host>' "$LEAVE"
	assert_success
}

@test "the terminal's modes are the user's inside, and are restored whatever the command did" {
	at_prompt 'send:stty erase ^H; stty -g >before; agent-jail sh -c "stty -g >inside; stty raw; kill -9 \\$\\$"; ' \
		'send:stty -g >after; exit\n'
	cmp before inside
	cmp before after
}

@test "closing the terminal ends the jail, and leaves nothing" {
	put wait 'setsid --fork sleep 1005; echo waiting; sleep 1005'
	at_prompt 'send:agent-jail sh wait\n' expect:waiting hangup
	eventually refute pgrep -fx 'sleep 1005'
	eventually prints 0 jails_left
}

@test "a jail in the background runs on, and leaves the keyboard to the shell until fg" {
	put echo 'echo waiting; read -r line; echo "got $line"'

	# The shell names the job before it hands the terminal over, and sends a running one no signal.
	put watch 'until ps -o stat= -p "$1" | grep -qF +; do sleep .05; done; echo "in front"'
	at_prompt 'send:agent-jail sh echo &\n' expect:waiting 'send:echo $((6 * 7)); jobs\n' expect:42 expect:Running \
		'expect:host>' 'send:(sh watch $! &); fg\n' 'expect:in front' 'send:text\n' 'expect:got text' \
		'expect:host>' "$LEAVE"
	assert_success
}

@test "a pager after the jail gets its keys while the command still runs" {
	put produce 'seq 100; while [ ! -e finish ]; do sleep .05; done'
	at_prompt 'send:agent-jail sh produce | less -X\n' expect:23 'send: ' expect:46 'send:!touch finish\n' \
		expect:done 'send:\nq' 'expect:host>' "$LEAVE"
	assert_success
}

@test "a pager inside reads a pipe and the keyboard" {
	at_prompt 'send:seq 100 | agent-jail less -X\n' expect:23 'send: ' expect:46 send:q 'expect:host>' "$LEAVE"
	assert_success
}

@test "with output redirected, typed lines are echoed once and Ctrl-D ends them" {
	put copy 'echo waiting >&2; exec cat'
	at_prompt 'send:agent-jail sh copy >out\n' expect:waiting 'send:first linx\x7fe\n' 'send:\x04' 'expect:host>' "$LEAVE"
	assert_success
	prints 'first line' cat out
	(($(grep -c first <<<"$output") <= 2))
}

@test "a password prompt in a pipeline is not echoed" {
	put ask 'stty -echo; echo asking >&2; read -r word; stty echo; echo "${#word} letters"'
	at_prompt 'send:agent-jail sh ask | cat\n' expect:asking 'send:swordfish\n' 'expect:9 letters' 'expect:host>' "$LEAVE"
	assert_success
	refute_contains swordfish
}
