#!/usr/bin/env bats
# Ordinary work in a guest.
# shellcheck disable=SC2016,SC2154

load ../vm

echoes() { prints hello socat -t 30 - "TCP:127.0.0.1:$1" <<<hello; }

@test "a named sandbox keeps a package, its home and no /tmp, and cannot be joined" {
	put package/DEBIAN/control $'Package: made\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: made'
	put_program package/DEBIAN/postinst 'useradd --system made'
	put_program package/usr/bin/made 'echo installed'
	user dpkg-deb --root-owner-group --build package made.deb

	start in_jail 'dpkg --install made.deb; touch ~/kept /tmp/dropped ready; until [[ -e finish ]]; do sleep 1; done' \
		--name own
	eventually test -e ready || fail "$(<"$BATS_TEST_TMPDIR/started.log")"
	for isolation in vm namespaces; do
		run jail --name own --isolation "$isolation" touch joined
		assert_refused 'sandbox own is running'
	done
	touch finish
	wait "$STARTED"

	run -0 --separate-stderr in_jail 'made; id -un made; ls ~ /tmp' --name own
	assert_output $'installed\nmade\n'"$H"$':\nkept\nsrc\n\n/tmp:'
	refute test -e /usr/bin/made

	[[ -f $KEPT/sandboxes/own/disk-1 ]]
	user agent-runc sandbox remove own
	refute test -e "$KEPT/sandboxes/own"
}

@test "limits size the guest, its clock is right, and an ro path is read-only" {
	put "$H/shown/file" shown
	run -0 --separate-stderr in_jail '
		nproc
		awk "/MemTotal/ { print (\$2 > 200000 && \$2 < 262144) }" /proc/meminfo
		cat /sys/fs/cgroup/job/pids.max /sys/block/vda/size ~/shown/file
		touch ~/shown/new 2>/dev/null || echo read-only
		sleep 5; touch now; echo $(((EPOCHSECONDS - $(stat -c %Y now)) / 3))' \
		--cpus 2 --memory 256M --pids 50 --vm-disk-size 64M --ro "$H/shown"
	assert_output $'2\n1\n50\n131072\nshown\nread-only\n0'
}

@test "what the guest is given has none of the jail's /proc" {
	start "${USER_ENV[@]}" agent-jail sleep 999
	eventually qemu_pid
	local root
	root=/proc/$(qemu_pid)/root
	[[ -e $root/proc/1 && -d $root/.vm/root/$PROJECT ]]
	prints '' find "$root"/.vm/root/{proc,sys,dev/pts} -mindepth 1
	stop_started
}

@test "published ports reach both loopbacks, and a host-port gets the last word" {
	background host socat -u TCP-LISTEN:7001,bind=127.0.0.1 "CREATE:$H/heard"
	start in_jail '
		socat TCP4-LISTEN:8001,bind=127.0.0.1,fork EXEC:cat &
		socat "TCP6-LISTEN:8002,bind=[::1],fork" EXEC:cat &
		until [[ -e finish ]]; do sleep 1; done
		echo goodbye >/dev/tcp/127.0.0.1/7001' --publish 9001:8001 --publish 8002 --host-port 7001

	eventually echoes 9001
	eventually echoes 8002
	touch finish
	wait "$STARTED"
	eventually prints goodbye cat "$H/heard"
}

@test "a port below 1024 can be published, and so is a preset's for its login" {
	start in_jail '
		for port in 80 1455; do socat "TCP4-LISTEN:$port,bind=127.0.0.1,fork" EXEC:cat & done
		until [[ -e finish ]]; do sleep 1; done' --profile codex --isolation vm --vm-kernel "$KERNEL" --publish 9080:80

	eventually echoes 9080 || fail "$(<"$BATS_TEST_TMPDIR/started.log")"
	eventually echoes 1455
	touch finish
	wait "$STARTED"
}

@test "output and errors keep their order, and a closed pipe ends the writer" {
	run -0 bash -c '"$@" 2>&1 | head -n 201 | tail -n 200; echo "${PIPESTATUS[0]}"' bash "${USER_ENV[@]}" \
		agent-jail sh -c 'for n in $(seq 1 2 199); do echo $n; echo $((n + 1)) >&2; done; exec yes'
	assert_output "$(seq 200)"$'\n141'
}

@test "output that cannot be written is a failure" {
	run -125 bash -c '"$@" >/dev/full' bash "${USER_ENV[@]}" agent-jail echo lost
	assert_contains 'write the output of the command: no space left'
}

@test "git commits, a secret stays outside, and what is dropped from the home is told" {
	user git init -q
	put file text
	# shellcheck source=/dev/null
	(source "$SOURCE/tests/agents/agents.bash" && start_api)
	USER_ENV+=(MY_KEY=dummy-value)
	run -0 in_jail 'git add file; git -c user.name=A -c user.email=a@example.test commit -qm made
		echo "key=$MY_KEY"; curl -fsS -o /dev/null "$MY_BASE_URL"; touch ~/note' \
		--secret MY_KEY=https://api.test
	refute_contains dummy-value
	grep -q 'Bearer dummy-value' /run/api.log
	assert_contains 'dropped what was written outside the project: ~/note'
	prints made user git log --format=%s
}

@test "a missing command is 127" {
	run -127 jail no-such-command
	assert_contains no-such-command
}

@test "Ctrl-Z returns to the host's shell, and a shell inside has job control" {
	put wait 'echo waiting; read -r line; echo "got $line"; PS1=in\> exec bash --norc'

	# A shell names a job before it hands the terminal over, so only an answer shows that Ctrl-C will reach it.
	put echo 'echo waiting; while read -r line; do echo "got $line"; done'
	run on_terminal 'expect:host>' 'send:stty -g >before; agent-jail sh wait\n' expect:waiting 'send:\x1a' \
		expect:Stopped 'expect:host>' 'send:stty -g >during; fg\n' 'expect:agent-jail sh' 'send:text\n' \
		'expect:got text' 'expect:in>' 'send:sh echo\n' expect:waiting 'send:\x1a' expect:Stopped 'expect:in>' \
		'send:fg\n' 'expect:sh echo' 'send:more\n' 'expect:got more' 'send:\x03' 'expect:in>' \
		'send:exit 5\n' 'expect:host>' 'send:exit\n' -- \
		"${USER_ENV[@]}" 'PS1=host>' bash --norc --noediting
	assert_status 5
	cmp before during
}

@test "in a pipeline a password is not echoed, lines are edited, and Ctrl-D ends them" {
	put ask 'stty -echo; echo asking >&2; read -r word; stty echo; echo "${#word} letters"; echo copying >&2; exec cat'
	run on_terminal 'expect:host>' 'send:agent-jail sh ask >out\n' expect:asking 'send:swordfish\n' expect:copying \
		'send:first linx\x7fe\n' 'send:\x04' 'expect:host>' 'send:exit\n' -- \
		"${USER_ENV[@]}" 'PS1=host>' bash --norc --noediting
	assert_success
	refute_contains swordfish
	prints $'9 letters\nfirst line' cat out
}
