#!/usr/bin/env bats
# Random changes from both sides; see both_sides.py. SLOW=1 tries many more seeds.
load undo

# try_seeds FIRST [KILLED...]
try_seeds() {
	local seed
	for seed in $(seq "$1" $(($1 + ${SLOW:+60} + 2))); do
		enter_new_project
		run user "$SOURCE/tests/undo/both_sides.py" "$seed" "${@:2}"
		((status == 0)) || fail_run "seed $seed"
	done
}

@test "an undo leaves the user's changes and none of the sandbox's, and can be undone" {
	try_seeds 100
}

@test "that holds when the view's server is killed" {
	try_seeds 210 server
}

@test "that holds when the undo is killed, and then repeated" {
	try_seeds 300 undo
}
