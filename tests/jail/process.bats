#!/usr/bin/env bats
# The jailed process: who it is, what it inherits, and how it ends.
# shellcheck disable=SC2016

load jail

@test "the command runs as the caller, with their umask, no capabilities and a filter" {
	umask 027
	run in_jail 'id -u; id -g; umask; grep -E "^(Cap|NoNewPrivs|Seccomp:)" /proc/self/status | cut -f2 | uniq'
	assert_output $'1500\n1500\n0027\n0000000000000000\n1\n2'
}

@test "every namespace is the jail's own, and only its processes are in sight" {
	for kind in user mnt pid ipc uts net cgroup; do
		refute prints "$(readlink "/proc/self/ns/$kind")" jail readlink "/proc/self/ns/$kind"
	done
	prints $'1\n2' jail ps -e -o pid:1=
}

@test "agent-jail words a warning as agent-runc jail does" {
	run -0 jail bash -c 'echo >~/note'
	assert_contains 'agent-runc: warning: dropped'
	local long=$output
	run -0 user agent-jail bash -c 'echo >~/note'
	assert_output "$long"
}

@test "the exit code is the command's, or says what went wrong" {
	run -7 in_jail 'exit 7'
	run -143 in_jail 'kill $$'
	run -127 jail no-such-command
	assert_refused no-such-command
	put plain
	run -126 jail ./plain
	put_program crlf '' && sed -i 's/$/\r/' crlf
	run -127 jail ./crlf
	assert_refused 'whose #! line'
	run -125 jail --no-such-option true
	run -125 jail --ro /no/such/path true
	assert_refused /no/such/path
	run -125 jail --profile oci true
	run -125 jail --capabilities SYS_ADMIN true
}

@test "options that cannot all be obeyed run nothing" {
	for options in --image= --profile= '--format json' '--review --project-mode write' '--lockdown --profile compat'; do
		# shellcheck disable=SC2086
		run -125 jail $options touch ran
		assert_refused "${options%%[ =]*}"
	done
	[[ ! -e ran ]]
}

@test "options end at the command, and with none the user's shell runs" {
	prints '--ro x' jail echo --ro x
	prints bash user SHELL=/bin/bash agent-jail <<<'cat /proc/$$/comm'
}

@test "the environment is an allowlist, and the host's cannot be read from init" {
	run user TOKEN=secret SSH_AUTH_SOCK=/secret LANG=C.UTF-8 agent-jail sh -c 'env; cat /proc/1/environ'
	assert_line LANG=C.UTF-8
	assert_line "HOME=$H"
	refute_contains secret
	prints 'secret set' user TOKEN=secret agent-jail --env TOKEN --env OTHER=set sh -c 'echo $TOKEN $OTHER'
}

@test "no descriptor is inherited, and a directory is refused as a stream" {
	prints '0 1 2' in_jail 'ls /proc/$$/fd >/tmp/list; xargs </tmp/list' 7<"$H"
	run -125 jail true <"$H"
	assert_refused directory
}

@test "pipes and files pass through byte for byte" {
	head -c 3M /dev/urandom >"$H/in"
	jail cat <"$H/in" | jail sh -c 'cat; echo note >&2' >"$H/out" 2>"$H/err"
	cmp "$H/in" "$H/out"
	prints note cat "$H/err"
	prints y bash -c '"$@" agent-jail yes | head -1' - "${USER_ENV[@]}"
}

@test "nothing leaves, unless the network is open" {
	run jail curl -sS "http://$OUTSIDE4/"
	assert_status 7
	prints outside jail --network open curl -s http://name.example/
}

@test "a resolv.conf that is a link into /run works" {
	mkdir /run/resolve
	mv /etc/resolv.conf /run/resolve/
	ln -s ../run/resolve/resolv.conf /etc/resolv.conf
	prints 'nameserver 127.0.0.1' jail cat /etc/resolv.conf
	prints outside jail --network open curl -s http://name.example/
}

@test "user namespaces take --nested" {
	refute jail unshare --user true
	prints 0 jail --nested unshare --map-root-user --mount sh -c 'mount -t tmpfs tmpfs /tmp && id -u'
}

@test "shared memory, Unix sockets, loopback and route netlink work" {
	run jail python3 -c '
import multiprocessing, socket
from multiprocessing import shared_memory
shared_memory.SharedMemory(create=True, size=4096).unlink()
with multiprocessing.Manager() as manager, multiprocessing.Pool(2) as pool:
    print(manager.list(pool.map(abs, [-1, -2])))
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(server.getsockname())'
	assert_output '[1, 2]'
	run jail ip -brief link
	assert_matches '^lo +UNKNOWN'
}

@test "there is no cgroup unless a limit is asked for" {
	start "${USER_ENV[@]}" agent-jail sleep 1001
	eventually pgrep -fx 'sleep 1001'
	prints "$(</proc/self/cgroup)" cat "/proc/$(pgrep -fx 'sleep 1001')/cgroup"
	stop_started
}

@test "a signal reaches the command" {
	start "${USER_ENV[@]}" agent-jail bash -c 'trap "exit 9" TERM; touch ready; sleep 1002 & wait'
	eventually test -e ready
	kill "$STARTED"
	wait "$STARTED" || status=$?
	assert_equal "$status" 9
}

@test "a hang-up ends the command, unless the jail was started under nohup" {
	local how code
	for how in --default-signal=HUP:129 --ignore-signal=HUP:9; do
		rm -f ready
		start "${USER_ENV[@]}" env "${how%:*}" agent-jail sh -c 'trap "exit 9" TERM; touch ready; sleep 1002 & wait'
		eventually test -e ready
		kill -HUP "$STARTED"
		[[ $how == --default* ]] || kill -TERM "$STARTED"
		wait "$STARTED" || code=$?
		assert_equal "$code" "${how#*:}"
	done
}

@test "orphans are reaped, and none outlives the command" {
	in_jail 'setsid --fork sleep 1003; orphan=$(true & echo $!); timeout 20 sh -c "while [ -e /proc/$orphan ]; do sleep .05; done"'
	refute pgrep -fx 'sleep 1003'
	eventually prints 0 jails_left
}

@test "a killed jail takes its processes with it, and the next one clears its state" {
	start "${USER_ENV[@]}" agent-jail sleep 1004
	eventually pgrep -fx 'sleep 1004'
	jail true
	prints 1 jails_left
	kill -KILL "$STARTED"
	wait "$STARTED" || true
	# The init outlasts the rest, and until it has gone the jail counts as running.
	eventually refute pgrep -u tester
	prints 1 jails_left
	jail true
	prints 0 jails_left
}

@test "it starts with no runtime directory, or with another user's" {
	install -d -m 700 /run/user/0
	user XDG_RUNTIME_DIR=/run/user/0 agent-jail true
	user env -u XDG_RUNTIME_DIR agent-jail true
}

@test "without user namespaces, one line names the cause and the remedy" {
	run -125 user unshare --map-root-user sh -c 'echo 1 >/proc/sys/user/max_user_namespaces &&
		exec unshare --map-user=1500 --map-group=1500 agent-jail true'
	assert_refused 'user namespaces' user.max_user_namespaces
}

@test "where /proc is partly covered, as in a container, one line says so" {
	run -125 unshare --mount sh -c 'mount --bind /dev/null /proc/uptime && exec "$@" agent-jail true' - "${USER_ENV[@]}"
	assert_refused /proc container
}

@test "without overlayfs the default jail runs, and one line says what --home cow lacks" {
	put "$H/docs/file"
	local without=("$ROOTFS/bin/no-overlayfs" "${USER_ENV[@]}" agent-jail)
	"${without[@]}" true
	run -125 "${without[@]}" --home cow true
	assert_refused overlayfs modprobe
}

@test "a denial under AppArmor's restriction is blamed on it, and the remedy is our profile" {
	# The mount that fakes the sysctl also makes the kernel deny a new /proc, as AppArmor would.
	run -125 unshare --mount sh -c 'mount -t tmpfs tmpfs /proc/sys/kernel &&
		echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns && exec "$@" agent-jail true' - "${USER_ENV[@]}"
	assert_refused AppArmor apparmor_parser /usr/local/share/agent-runc/apparmor/agent-runc
	refute_contains sysctl
	grep -F "\"$(command -v agent-jail)\"" /usr/local/share/agent-runc/apparmor/agent-runc
}

@test "an open network does not open the host's abstract sockets, such as X11's" {
	(($(landlock_version) >= 6)) || skip "needs Landlock of Linux 6.12"
	background abstract socat ABSTRACT-LISTEN:display,fork 'SYSTEM:echo reached'
	eventually prints reached user socat -u ABSTRACT:display -
	run jail --network open socat -u ABSTRACT:display -
	assert_refused 'not permitted'
}

@test "a program that its user could change runs from a sealed copy" {
	user cp "$(command -v agent-jail)" "$H"
	start "${USER_ENV[@]}" "$H/agent-jail" sleep 1006
	eventually pgrep -P "$STARTED" -x agent-init
	run readlink "/proc/$(pgrep -P "$STARTED" -x agent-init)/exe"
	stop_started
	assert_contains memfd:
}

@test "so does one that an ACL lets them write, but not one that is root's alone" {
	local acl=0200000001000700ffffffff02000700dc05000004000500ffffffff10000700ffffffff20000500ffffffff
	local dir how
	dir=$(new_dir)
	cp "$(command -v agent-jail)" "$dir"
	for how in "$dir/agent-jail" memfd:; do
		start "${USER_ENV[@]}" "$dir/agent-jail" sleep 1007
		eventually pgrep -P "$STARTED" -x agent-init
		run readlink "/proc/$(pgrep -P "$STARTED" -x agent-init)/exe"
		stop_started
		assert_contains "$how"
		python3 -c "import os; os.setxattr('$dir/agent-jail', 'system.posix_acl_access', bytes.fromhex('$acl'))" ||
			skip "needs a file system with ACLs"
	done
}

@test "by default the jail is the first to be killed for memory" {
	prints 1000 jail cat /proc/self/oom_score_adj
	prints 1000 agent-jail cat /proc/self/oom_score_adj
	refute prints 1000 user cat /proc/self/oom_score_adj
}

@test "by default a user's jail has a process limit, which counts only its own processes" {
	prints '4096 4096' in_jail 'echo $(ulimit -Su) $(ulimit -Hu)'

	# The default is too many to start here, so the jail lowers it to fewer than the user has outside.
	start "${USER_ENV[@]}" bash -c 'for i in $(seq 12); do sleep 20 & done; trap "kill \$(jobs -p); exit" TERM; touch started; wait'
	eventually test -e started
	run jail prlimit --nproc=10 sh -c 'for i in $(seq 20); do sleep 20 >/dev/null 2>&1 & echo "started $i"; done'
	assert_line 'started 7'
	refute_contains 'started 10'
	stop_started
}
