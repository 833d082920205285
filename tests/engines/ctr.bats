#!/usr/bin/env bats
# containerd, driven by its own client.

load engines

setup_file() {
	start_containerd
	ctr images import "$(image_archive box)"
}

setup() { NAME=test-$BATS_TEST_NUMBER; }

# once RUNTIME [OPTION...] -- CMD...
once() {
	local runtime=$1 options=()
	while shift && [[ $1 != -- ]]; do options+=("$1"); done
	ctr run --rm --runc-binary "$runtime" "${options[@]}" "$IMAGE" "$NAME-$RANDOM" "${@:2}"
}

# start RUNTIME NAME [OPTION...]: start a container that serves /www on port 8080 and exits 3 on SIGTERM.
start() {
	ctr run --detach --null-io --runc-binary "$1" "${@:3}" "$IMAGE" "$2" \
		sh -c 'trap "exit 3" TERM; httpd -p 8080 -h /www; sleep 600 & wait'
	eventually inside "$2" pidof sleep
}

inside() { ctr tasks exec --exec-id "exec-$RANDOM" "$@"; }
status_of() { ctr tasks list | awk -v name="$1" '$1 == name { print $3 }'; }

WIRED=(--cni --mount 'type=bind,src=/etc/resolv.conf,dst=/etc/resolv.conf,options=bind:ro')

@test "the project, scratch space and home are writable, and the rest of the root is not" {
	project=$(new_dir tester)
	bind=(--mount "type=bind,src=$project,dst=/w,options=rbind" --cwd /w)
	prints '/w /tmp /var/tmp /run /root' writable once agent-runc "${bind[@]}" --
	prints '/tmp /var/tmp /run /root' writable once agent-runc "${bind[@]}" --annotation agent-runc.project-mode=read-only --
	prints tester stat -c %U "$project/written"
	prints '/ /bin /etc /home /www /w /tmp /var/tmp /run /root' writable once agent-runc-oci "${bind[@]}" --
}

@test "all five capability sets are empty, for exec too" {
	assert_no_capabilities once agent-runc --
	start agent-runc "$NAME"
	assert_no_capabilities inside "$NAME"
	assert_capabilities once agent-runc-oci --
}

@test "a container that comes with no system call filter gets one" {
	prints $'Seccomp:\t2' once agent-runc -- grep Seccomp: /proc/self/status
	prints $'Seccomp:\t0' once agent-runc-oci -- grep Seccomp: /proc/self/status
}

@test "nothing leaves, while a server inside can be reached" {
	start agent-runc "$NAME" "${WIRED[@]}"
	start agent-runc-oci "$NAME-control" "${WIRED[@]}"
	assert_egress inside "$NAME-control"
	assert_no_egress inside "$NAME"
	address=$(inside "$NAME" ip -4 -o address show eth0 | awk -F '[ /]+' '{ print $4 }')
	prints inside outside curl --silent --max-time 20 "http://$address:8080/"
}

@test "run and exec give a terminal and pass on the status" {
	steps=('expect:# ' 'send:tty\n' expect:/dev/pts/ 'send:exit 7\n')
	run on_terminal "${steps[@]}" -- ctr run --rm --tty --runc-binary agent-runc "$IMAGE" "$NAME-run" sh
	assert_status 7
	start agent-runc "$NAME"
	run on_terminal "${steps[@]}" -- ctr tasks exec --tty --exec-id tty "$NAME" sh
	assert_status 7
}

@test "ps, metrics, pause, resume, kill and delete work" {
	start agent-runc "$NAME" --memory-limit 67108864
	run -0 ctr tasks ps "$NAME"
	assert_equal "${#lines[@]}" 4
	run -0 ctr tasks metrics "$NAME"
	assert_matches 'memory.(limit_in_bytes|usage_limit) +67108864'
	ctr tasks pause "$NAME"
	prints PAUSED status_of "$NAME"
	ctr tasks resume "$NAME"
	ctr tasks kill "$NAME"
	eventually prints STOPPED status_of "$NAME"
	run -0 ctr tasks delete "$NAME"
	assert_contains 'exit code 3'
	ctr containers delete "$NAME"
	eventually prints '' find /run/containerd/runc /sys/fs/cgroup -name "$NAME"
}

@test "--privileged and --net-host are refused in one line, and the host's network is untouched" {
	run once agent-runc --privileged -- true
	assert_refused privileged agent-runc-oci
	run once agent-runc --net-host -- true
	assert_refused network agent-runc-oci
	assert_host_network_untouched
}
