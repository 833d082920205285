# shellcheck disable=SC2016
# tests/run --vm also runs the tagged ones, on cgroup v2 and under systemd.
load review

# Root keeps nothing in a user's home, so it takes this one over.
root_jail() { chown root: "$H" && HOME=$H agent-runc jail "$@"; }
limit_events() { cat "$H"/.local/state/agent-runc/audit/*.jsonl | jq -r 'select(.event == "limit") | .action'; }

@test "a timeout sends TERM to everything inside, gives 124, and is audited" {
	run -124 in_jail 'setsid bash -c "trap \"touch daemon; exit\" TERM; sleep 99 & wait" &
		trap "wait; touch main; exit" TERM; sleep 99 & wait' --timeout 4s
	assert_contains 'met its limit timeout'
	[[ -e main && -e daemon ]]
	prints timeout limit_events
}

@test "what ignores TERM is killed" {
	run -124 in_jail 'trap "" TERM; sleep 98' --timeout 1s
	refute pgrep -f '^sleep 98'
}

@test "a run that ends in time keeps its exit code, and leaves no watcher" {
	run -3 in_jail 'exit 3' --timeout 1h
	assert_output ''
	eventually refute pgrep -u tester --runstates R,S -f agent-runc
}

# bats test_tags=v2
@test "a full /tmp is contained and named" {
	in_jail 'head -c 4M /dev/zero >/tmp/fill'
	run -1 in_jail 'head -c 4M /dev/zero >/tmp/fill' --scratch-size 1M
	assert_contains 'No space left'
	assert_contains 'met its limit scratch-size: /tmp is full'
	prints scratch-size limit_events
}

# bats test_tags=v2
@test "a fork loop is contained and named" {
	local loop='for i in $(seq 30); do sleep 99 & done'
	root_jail --pids 60 sh -c "$loop"
	run root_jail --pids 10 sh -c "$loop"
	assert_failure
	assert_contains 'met its limit pids: no more than 10'
	prints pids limit_events
}

# bats test_tags=v2
@test "a memory hog is contained and named" {
	root_jail --memory 128M dd if=/dev/zero of=/dev/null bs=64M count=1
	run -137 root_jail --memory 24M dd if=/dev/zero of=/dev/null bs=64M count=1
	assert_contains 'met its limit memory'
	prints memory limit_events
}

# bats test_tags=v2
@test "a busy loop is throttled by cpus" {
	root_jail --cpus 0.1 sh -c 'until [ -e stop ]; do :; done' 3>&- &
	local jail=$!
	throttled() {
		local group
		group=$(sed -nE 's/^(0:|[0-9]+:cpu(,cpuacct)?):(\/.+)/\3/p' "/proc/$(pgrep -nf '^sh -c until')/cgroup" | head -n1)
		grep -qs '^nr_throttled [1-9]' /sys/fs/cgroup{,/cpu}"$group/cpu.stat" && [[ $group ]]
	}
	eventually throttled
	touch stop
	wait "$jail"
}

@test "a user with no cgroup to be had is refused a limit" {
	run -125 jail --memory 64M touch ran
	assert_refused cgroup
	[[ ! -e ran ]]
}

# bats test_tags=systemd
@test "a user's limits go through their systemd manager, and are named" {
	[[ -e /run/systemd/system ]] || skip "needs systemd: tests/run --vm --host systemd"
	systemctl start user@1500.service
	run -137 jail --memory 24M dd if=/dev/zero of=/dev/null bs=64M count=1
	assert_contains 'met its limit memory'
	run jail --pids 10 sh -c 'for i in $(seq 30); do sleep 99 & done'
	assert_contains 'met its limit pids'
}
