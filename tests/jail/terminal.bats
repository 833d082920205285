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

@test "Ctrl-C stops the calling script, unless the command handles it" {
	put sleeps 'echo waiting >&2; exec sleep 20'
	put reads 'stty -echo; echo waiting >&2; exec cat'
	put handles 'trap "exit 0" INT; stty -echo; echo waiting; read -r line'
	for script in 'bash sleeps' 'bash reads' 'sh reads' 'bash sleeps </dev/null'; do
		run on_terminal expect:waiting 'send:\x03' -- "${USER_ENV[@]}" "${script%% *}" -c \
			"agent-jail sh ${script#* }; touch next; true"
		assert_status 130
		refute test -e next
	done
	on_terminal expect:waiting 'send:\x03' -- "${USER_ENV[@]}" bash -c \
		'agent-jail sh handles; agent-jail sh -c "exit 130"; touch next'
	test -e next
}

@test "jails that overlap on a terminal leave its modes as they were, and the last one still gets single keys" {
	put first 'stty -icanon; echo first; until [ -e second-runs ]; do sleep .05; done'
	put second 'stty -icanon; echo second; touch second-runs; echo "key $(head -c 1)."'
	put both 'stty -g >before; agent-jail sh first </dev/tty & first=$!
		until [ "$(stty -g)" != "$(cat before)" ]; do sleep .05; done
		agent-jail sh second </dev/tty & wait $first; echo alone; wait; stty -g >after'
	run -0 on_terminal expect:alone send:x 'expect:key x.' -- "${USER_ENV[@]}" sh both
	cmp before after
}

@test "lines typed ahead reach the shell, unless the command reads them" {
	put busy 'echo waiting >&2; python3 -c "import os, select; select.select(os.pipe()[:1], [], [], .4)"'
	put one 'read -r line; echo "got $line"; sleep .2'
	at_prompt 'send:agent-jail true\necho $((6 * 7))\n' expect:42 \
		'send:agent-jail sh busy\n' expect:waiting 'send:echo $((6 * 8))\n' expect:48 \
		'send:agent-jail sh busy | cat\n' expect:waiting 'send:echo $((6 * 9))\n' expect:54 \
		'send:agent-jail sh one\nanswer\necho $((7 * 8))\n' 'expect:got answer' expect:56 "$LEAVE"
	assert_success
}

@test "a command that waits with select, poll or epoll gets its line" {
	put wait.py 'import selectors, sys
for kind in sys.argv[1:]:
    selector = getattr(selectors, kind + "Selector")()
    selector.register(open("/dev/tty") if kind == "Poll" else 0, selectors.EVENT_READ)
    print("waiting", flush=True)
    selector.select()
    print("got", input())'
	for kind in Select Poll Epoll; do
		run -0 on_terminal expect:waiting 'send:text\n' 'expect:got text' -- "${USER_ENV[@]}" agent-jail python3 wait.py $kind
	done
}

@test "a sequence that reads the clipboard or drives the terminal is dropped, and colours stay" {
	local text='a\033]52;c;?\007b\033P@kitty-cmd{}\033\\\033[31mc'
	run -0 on_terminal -- "${USER_ENV[@]}" agent-jail printf "$text"
	assert_output $'ab\033[31mc'
	run -0 jail printf "$text"
	assert_contains '52;c;?'
}
