#!/usr/bin/env bats
# What Podman and Docker have in common. Each link to this file, one directory up, runs it under the engine that
# the link is named after.

load engines

setup_file() {
	start_engine "$(basename "$BATS_TEST_FILENAME" .bats)"
	# Rootful Podman's default network has no IPv6.
	case $ENGINE in podman | podman5)
		engine network create --ipv6 dual
		export NETWORK=dual
		;;
	esac
}

setup() {
	cd / || return
	NAME=test-$BATS_TEST_NUMBER
	# slirp4netns relays no ICMPv6.
	[[ $ENGINE_USER == root ]] || EVERY_PROTOCOL=${EVERY_PROTOCOL/icmp6/icmp6?}
}

teardown() {
	[[ ! -e $BATS_TEST_TMPDIR/started ]] || xargs -a "$BATS_TEST_TMPDIR/started" engine kill &>/dev/null || true
}

only_podman() { [[ $ENGINE == podman* ]] || skip "Docker has no such thing"; }
only_rootful() { [[ $ENGINE_USER == root ]] || skip "$1"; }
needs_cgroups() { only_rootful "rootless Podman has no cgroups without systemd"; }

sandbox() { engine run --rm --runtime agent-runc "$@"; }
control() { engine run --rm --runtime agent-runc-oci "$@"; }

# start RUNTIME NAME [OPTION...]: start a container that serves /www on port 8080 and exits 3 on SIGTERM.
start() {
	engine run --detach --runtime "$1" --name "$2" "${@:3}" "$IMAGE" \
		sh -c 'trap "exit 3" TERM; httpd -p 8080 -h /www; sleep 600 & echo started; wait' \
		>>"$BATS_TEST_TMPDIR/started" 3>&- 4>&-
	eventually prints started engine logs "$2"
}

# Docker's client also waits for the container, and may or may not tell of giving that up before it exits.
assert_start_refused() {
	mapfile -t lines < <(grep -v 'error waiting for container' <<<"$output")
	assert_refused "$@"
}

status_of() { engine inspect --format '{{.State.Status}}' "$1"; }
fetch() { curl --silent --show-error --max-time 20 "$1"; }

@test "the project, scratch space and home are writable, and the rest of the root is not" {
	project=$(new_dir "$ENGINE_USER")
	prints '/w /tmp /var/tmp /run /root' writable sandbox -v "$project:/w" -w /w "$IMAGE"
	prints "$ENGINE_USER" stat -c %U "$project/written"
	prints '/ /bin /etc /home /www /w /tmp /var/tmp /run /root' writable control -v "$project:/w" -w /w "$IMAGE"
}

@test "the files that the engine puts in /etc are read-only" {
	script='for f in hosts hostname resolv.conf; do (: >>/etc/$f) 2>/dev/null && echo $f; done | xargs'
	prints '' sandbox "$IMAGE" sh -c "$script"
	prints 'hosts hostname resolv.conf' control "$IMAGE" sh -c "$script"
}

@test "under lockdown the project is read-only" {
	project=$(new_dir "$ENGINE_USER")
	prints '/tmp /var/tmp /run /root' writable engine run --rm --runtime agent-runc-lockdown -v "$project:/w" -w /w "$IMAGE"
}

@test "all five capability sets are empty, for exec too" {
	assert_no_capabilities sandbox "$IMAGE"
	start agent-runc "$NAME"
	assert_no_capabilities engine exec "$NAME"
	assert_capabilities control "$IMAGE"
}

@test "nothing leaves by TCP, UDP, ICMP or DNS, over IPv4 or IPv6" {
	start agent-runc "$NAME" ${NETWORK:+--network "$NETWORK"}
	start agent-runc-oci "$NAME-control" ${NETWORK:+--network "$NETWORK"}
	assert_egress engine exec "$NAME-control"
	assert_no_egress engine exec "$NAME"
	assert_no_egress sandbox ${NETWORK:+--network "$NETWORK"} "$IMAGE"
}

@test "the engine's own resolver forwards no name, even to a resolver on the host's loopback" {
	only_rootful "the test above covers the resolver of slirp4netns"
	background resolver socat UDP4-RECVFROM:53,bind=127.0.0.53,fork "UDP4:$OUTSIDE4:53"
	cp /etc/resolv.conf "$BATS_TEST_TMPDIR"
	echo 'nameserver 127.0.0.53' >/etc/resolv.conf
	engine network create "$NAME"
	start agent-runc "$NAME" --network "$NAME"
	start agent-runc-oci "$NAME-control" --network "$NAME"
	cp "$BATS_TEST_TMPDIR/resolv.conf" /etc
	eventually engine exec "$NAME-control" nslookup -type=a control.example
	assert_no_egress engine exec "$NAME"
	prints inside engine exec "$NAME-control" wget -qO- "http://$NAME:8080/"
	run -1 engine exec "$NAME" wget -qO- "http://$NAME-control:8080/"
	assert_contains 'bad address'
}

@test "a network that is connected later leads nowhere either" {
	only_rootful "a slirp4netns container cannot join a network"
	engine network create "$NAME"
	start agent-runc "$NAME"
	start agent-runc-oci "$NAME-control" --network "$NAME"
	engine network connect "$NAME" "$NAME"
	neighbour=$(engine inspect --format '{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}' "$NAME-control")
	prints inside control --network "$NAME" "$IMAGE" wget -qO- "http://$neighbour:8080/"
	run -1 engine exec "$NAME" wget -qO- "http://$neighbour:8080/"
}

@test "an image cannot loosen the policy" {
	load_image "$(image_archive marked)"
	clear_outside_log
	run sandbox localhost/marked:1 reach marked
	# Podman 4 passes a manifest's annotations on, and one that would loosen stops the start.
	if ((status == 0)); then assert_output nothing; else assert_contains agent-runc.network; fi
	assert_equal "$(<"$OUTSIDE_LOG")" ''
}

@test "an image's WORKDIR does not lead the guards away from a project" {
	load_image "$(image_archive steering)"
	project=$(new_dir "$ENGINE_USER")
	echo secret >"$project/.env"
	for place in /workspace /src; do
		steered=(-v "$project:$place" -v "$(new_dir "$ENGINE_USER"):/cache" localhost/steering:1
			sh -c "pwd; cat $place/.env; touch $place/.envrc $place/code")
		prints /cache sandbox "${steered[@]}"
		eventually prints $'.env\ncode' env LC_ALL=C ls -A "$project"
	done
	prints $'/cache\nsecret' control "${steered[@]}"
	test -e "$project/.envrc"
}

@test "an image's VOLUME is no place to write and lifts no cap, while the user's volumes are" {
	load_image "$(image_archive steering)"
	script='for dir in /data /named /unnamed; do touch $dir/new 2>/dev/null && echo $dir; done; df -k /tmp | grep -o " 1048576 " | head -1'
	volumes=(-v "$NAME:/named" -v /unnamed localhost/steering:1)
	run --separate-stderr sandbox "${volumes[@]}" sh -c "echo \$($script)"
	# Docker sends the user's unnamed volume just as it does the image's.
	if [[ $ENGINE == docker ]]; then assert_output '/named 1048576'; else assert_output '/named /unnamed 1048576'; fi
	[[ $stderr == *'unnamed volume at /data is left out'* ]]
	prints '/data /named /unnamed' control "${volumes[@]}" sh -c "echo \$($script)"
}

@test "a volume in the project needs its mount point, which is not created" {
	project=$(new_dir "$ENGINE_USER")
	nested=(-v "$project:/w" -w /w -v /w/modules "$IMAGE" touch modules/new)
	run sandbox "${nested[@]}"
	assert_start_refused "needs $project/modules"
	prints '' ls -A "$project"
	control "${nested[@]}"
	sandbox "${nested[@]}"
	prints "$project/modules" find "$project" -mindepth 1
}

@test "the operator's flag opens the network" {
	flagged=(--runtime-flag network=open run --runtime agent-runc)
	[[ $ENGINE != docker ]] || flagged=(run --runtime flagged)
	prints outside engine "${flagged[@]}" --rm "$IMAGE" wget -qO- "http://$OUTSIDE4/"
}

@test "an ordinary user's project is writable as root and as any other user, and new files are the owner's" {
	project=$(new_dir tester)
	sandbox -v "$project:/w" -w /w "$IMAGE" sh -c 'mkdir dir && echo one >dir/file'
	sandbox -v "$project:/w" -w /w -u 4242 "$IMAGE" sh -c 'echo two >>dir/file && touch other'
	prints 1500:1500 sh -c "find $project -printf '%U:%G\n' | sort -u"
	prints 'one two' xargs -a "$project/dir/file"
	run -1 control -v "$project:/w" -w /w -u 4242 "$IMAGE" touch refused
}

@test "--userns=keep-id runs as the user, who can write the project and reach nothing" {
	[[ $ENGINE_USER != root ]] || skip "keep-id is for rootless Podman"
	project=$(new_dir tester)
	prints 1500 sandbox --userns=keep-id -v "$project:/w" -w /w "$IMAGE" sh -c 'touch file && id -u'
	prints tester stat -c %U "$project/file"
	assert_no_egress sandbox --userns=keep-id "$IMAGE"
	run control --userns=keep-id "$IMAGE" wget -qO- "http://$OUTSIDE4/"
	assert_output outside
}

@test "a published port and loopback work while nothing leaves" {
	start agent-runc "$NAME" -p 8081:8080
	eventually prints inside outside curl --silent --max-time 20 http://198.51.100.1:8081/
	prints inside fetch http://127.0.0.1:8081/
	prints inside engine exec "$NAME" wget -qO- http://127.0.0.1:8080/
	assert_no_egress engine exec "$NAME"
}

@test "standard input, output and error pass through" {
	run -0 --separate-stderr sandbox -i "$IMAGE" sh -c 'cat; echo err >&2' <<<in
	assert_output in
	assert_equal "$stderr" err
}

@test "run -it gives a terminal that resizes and takes Ctrl-C" {
	# Docker's client listens for resizes only some time after it has sent the first size, so it is kept reminded.
	client=(engine)
	[[ $ENGINE != docker ]] ||
		client=(sh -c 'while kill -WINCH $$; do sleep .1; done </dev/null >/dev/null 2>&1 & exec engine "$@"' sh)
	# cat prints only once it runs, whereas a shell that is about to execute a program can swallow Ctrl-C.
	run on_terminal 'expect:# ' 'send:tty\n' expect:/dev/pts/0 resize:30x100 \
		'send:until stty size | grep -q "30 100"; do sleep .1; done; echo re\\sized | cat - /dev/tty\n' \
		expect:resized 'send:\x03' 'expect:# ' 'send:exit 7\n' -- "${client[@]}" run --rm --runtime agent-runc -it "$IMAGE" sh
	assert_status 7
}

@test "exec passes on status, user, directory and environment, and gives a terminal" {
	start agent-runc "$NAME"
	run -5 engine exec -u 1000 -w /tmp -e A=b "$NAME" sh -c 'echo "$(id -u) $PWD $A $HOME"; exit 5'
	assert_output '1000 /tmp b /tmp' # the image's /home/user is root's, and so stays read-only
	run on_terminal 'expect:# ' 'send:tty\n' expect:/dev/pts/ 'send:exit 6\n' -- engine exec -it "$NAME" sh
	assert_status 6
}

@test "exit codes are those that runc gives, 126 and 127 too" {
	run -42 sandbox "$IMAGE" sh -c 'exit 42'
	run -127 sandbox "$IMAGE" missing
	run -127 sandbox "$IMAGE" /bin/missing
	run -126 sandbox "$IMAGE" /etc/passwd
	start agent-runc "$NAME"
	start runc "$NAME-control"
	for command in missing /etc/passwd; do
		expected=0 got=0
		engine exec "$NAME-control" "$command" || expected=$?
		engine exec "$NAME" "$command" || got=$?
		assert_equal "$got" "$expected"
	done
}

@test "stop sends SIGTERM, kill sends SIGKILL, and rm leaves nothing" {
	start agent-runc "$NAME"
	id=$(engine inspect --format '{{.Id}}' "$NAME")
	engine stop "$NAME"
	prints 3 engine wait "$NAME"
	engine start "$NAME" 3>&- 4>&-
	engine kill "$NAME"
	prints 137 engine wait "$NAME"
	engine rm "$NAME"
	eventually prints '' find /run /sys/fs/cgroup -type d -name "*$id*"
}

@test "the walls stand after a restart" {
	start agent-runc "$NAME"
	engine restart "$NAME" 3>&- 4>&-
	prints running status_of "$NAME"
	assert_no_egress engine exec "$NAME"
	assert_no_capabilities engine exec "$NAME"
}

@test "exec with tar copies into scratch space, as the manual advises" {
	start agent-runc "$NAME"
	tar c -C "$ROOTFS" www | engine exec -i "$NAME" tar x -C /tmp
	prints inside engine exec "$NAME" cat /tmp/www/index.html
}

@test "top lists the container's processes" {
	start agent-runc "$NAME"
	eventually engine exec "$NAME" pidof sleep
	run -0 engine top "$NAME"
	# The shell's own command line holds both, but ends otherwise.
	grep -E 'httpd -p 8080 -h /www *$' <<<"$output"
	grep -E 'sleep 600 *$' <<<"$output"
}

@test "pause freezes the container until unpause" {
	needs_cgroups
	start agent-runc "$NAME" -p 8082:8080
	eventually fetch http://127.0.0.1:8082/
	engine pause "$NAME"
	prints paused status_of "$NAME"
	run -28 curl --silent --max-time .5 http://127.0.0.1:8082/
	engine unpause "$NAME"
	prints inside fetch http://127.0.0.1:8082/
}

@test "update changes a limit, and stats shows it" {
	needs_cgroups
	start agent-runc "$NAME" --memory 64m
	engine update --memory 128m --memory-swap 128m "$NAME"
	prints 134217728 memory_limit engine exec "$NAME"
	# The exec counts until it has been reaped.
	stats_match() { engine stats --no-stream --format '{{.MemUsage}} {{.PIDs}}' "$NAME" | grep -E "$1"; }
	eventually stats_match '^[1-9].* / [0-9.]+Mi?B 3$'
}

@test "a pod's members share localhost and its published port, and nothing leaves" {
	only_podman
	engine --runtime agent-runc pod create --name "$NAME-pod" -p 8083:8080
	start agent-runc "$NAME" --pod "$NAME-pod"
	prints inside sandbox --pod "$NAME-pod" "$IMAGE" wget -qO- http://127.0.0.1:8080/
	prints inside fetch http://127.0.0.1:8083/
	assert_no_egress sandbox --pod "$NAME-pod" "$IMAGE"
	engine pod rm --force "$NAME-pod"
}

@test "joining the network of another runtime's container is refused, and that one keeps its network" {
	start runc "$NAME"
	run sandbox --network "container:$NAME" "$IMAGE" reach joined
	assert_start_refused 'has no firewall'
	prints outside engine exec "$NAME" wget -qO- "http://$OUTSIDE4/"
}

@test "--privileged is refused in one line" {
	run sandbox --privileged "$IMAGE" true
	assert_start_refused privileged agent-runc-oci
}

@test "--network host is refused in one line, and the host's network is untouched" {
	run sandbox --network host "$IMAGE" true
	assert_start_refused network agent-runc-oci
	EVERY_PROTOCOL=${EVERY_PROTOCOL%\?} assert_host_network_untouched
	prints outside control --network host "$IMAGE" wget -qO- "http://$OUTSIDE4/"
}

@test "the drop-in lets the runtime run without cgroups" {
	only_podman
	prints ran sandbox --cgroups=disabled "$IMAGE" echo ran
}

@test "a build step writes the root under agent-runc-compat, and reaches nothing" {
	only_podman
	context=$(new_dir "$ENGINE_USER")
	printf 'FROM %s\nRUN touch /built && chown 1000 /built && reach build >/built\n' "$IMAGE" >"$context/Containerfile"
	run -0 engine build --runtime agent-runc-compat -t built "$context"
	refute_contains ambient
	prints 'user nothing' sandbox built sh -c 'echo $(stat -c %U /built) $(cat /built)'
}
