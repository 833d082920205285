#!/usr/bin/env bats
# shellcheck disable=SC2016
# The project view as a file system: it must behave as a plain directory does, while the host works there too.

load ../jail/jail

MODEL=$SOURCE/tests/view/model.py
SIDES=$SOURCE/tests/view/sides.py

# some FEW MANY: a count for this run.
some() { if [[ ${SLOW-} ]]; then echo "$2"; else echo "$1"; fi; }

server_of() { pgrep -P "$1" -x agent-runc-view; }

# matches_plain_directory SEED [OPTION...]
matches_plain_directory() {
	enter_new_project
	user "$MODEL" fill . "$1"
	run --separate-stderr in_jail "mkdir /tmp/plain; $MODEL fill /tmp/plain $1; $MODEL compare . /tmp/plain $1 1500" "${@:2}"
	assert_success
	# The next run finds all of it again, held or not.
	assert_equal "$(jail "${@:2}" "$MODEL" describe . 2>/dev/null)" "$output"
}

@test "random operations give the answers of a plain directory, and last to the next run" {
	for seed in $(seq "$(some 2 60)"); do matches_plain_directory "$seed"; done
}

@test "so they do under review, where the real project stays as it was" {
	for seed in $(seq 101 "$(some 102 160)"); do
		matches_plain_directory "$seed" --review --name "model$seed"
		user mkdir ../again
		user "$MODEL" fill ../again "$seed"
		assert_equal "$(user "$MODEL" describe .)" "$(user "$MODEL" describe ../again)"
	done
}

@test "a file that takes the place of a held link is ordinary again" {
	put .github old
	prints $'new\ngone' in_jail 'ln -s x link; mv -T link .github; echo new >file; mv -T file .github; cat .github
		cp .github copy; ln -s x link; mv -T link .github; rm .github; test -e .github || echo gone'
	prints copy ls -A
}

@test "after the host and two sandboxes have changed a tree at once, all three see the same" {
	local seed count
	count=$(some 2000 20000)
	for seed in $(seq "$(some 1 10)"); do
		enter_new_project
		local script="$MODEL churn . \$0 $count; touch ../done.\$0; until test -e ../go; do sleep .05; done
			for _ in \$(seq 100); do $MODEL describe . | cmp -s - ../expected && exit; sleep .1; done
			$MODEL describe . | diff - ../expected"
		user mkdir tree
		cd tree
		jail --project .. --env NAMES=ordinary bash -c "$script" "$seed-1" 3>&- &
		local first=$!
		jail --project .. --env NAMES=ordinary bash -c "$script" "$seed-2" 3>&- &
		user NAMES=ordinary "$MODEL" churn . "$seed" "$count"
		PATIENCE=100 eventually test -e "../done.$seed-1" -a -e "../done.$seed-2"
		user "$MODEL" describe . >../expected
		touch ../go
		wait $!
		wait "$first"
	done
}

@test "a server that is killed at any moment leaves errors, and the guarded files as they were" {
	local seed before
	user "$MODEL" fill . 7
	before=$(user "$MODEL" describe . | grep -E "^\('(\.envrc|\.vscode)")
	for seed in $(seq "$(some 4 200)"); do
		start "${USER_ENV[@]}" agent-jail "$MODEL" churn . "$seed" 100000000
		eventually server_of "$STARTED"
		sleep "0.$((RANDOM % 4))$((RANDOM % 10))"
		kill -KILL "$(server_of "$STARTED")"
		refute wait "$STARTED"
		assert_equal "$(user "$MODEL" describe . | grep -E "^\('(\.envrc|\.vscode)")" "$before"
	done
	jail "$MODEL" describe .
	eventually refute pgrep -x agent-runc-view
}

@test "the server can reach no network and no file outside the project, and ends with the sandbox" {
	start "${USER_ENV[@]}" agent-jail sh -c 'touch ready; sleep 100'
	eventually test -e ready
	run cat "/proc/$(server_of "$STARTED")/status"
	assert_matches $'Seccomp:\t2'
	assert_matches $'NoNewPrivs:\t1'
	assert_matches $'CapEff:\t0+2\n'
	stop_started
	eventually refute pgrep -x agent-runc-view
}

@test "a watcher inside hears of the host's creations, edits, renames and deletions, and reads the new content" {
	user "$SIDES" hear 40 agent-jail
	user "$SIDES" hear 8 agent-jail --review
	user "$SIDES" hear 8 agent-jail --lockdown
}

@test "no appended line is lost or torn when both sides append" {
	jail "$SIDES" append inside 3000 3>&- &
	eventually test -e log
	user "$SIDES" append outside 3000
	wait $!
	prints 6000 grep -cE '^(in|out)side [0-9]+ x*\.$' log
}

@test "locks exclude across the view, and end when their file is closed" {
	local kind
	for kind in flock lockf; do
		put counter 0
		user rm -f ready
		in_jail "touch ready; $SIDES count_up $kind 200 & $SIDES count_up $kind 200; wait" 3>&- &
		eventually test -e ready
		user "$SIDES" count_up "$kind" 2000
		wait $!
		prints 2400 xargs -a counter
	done
}

@test "a lock ends with the process that was killed, and a signal ends the wait for one" {
	put lock
	prints $'held\n124\nfree' in_jail 'exec 2>/dev/null; flock -F lock sleep 100 &
		while flock -n lock true; do sleep .01; done; echo held
		timeout .2 flock lock true || echo $?
		kill -KILL $!; wait || :; flock -w 20 lock echo free'
}

@test "SQLite loses no row with both sides writing, with a rollback journal or in WAL mode" {
	local mode count
	count=$(some 100 2000)
	for mode in delete wal; do
		user rm -f rows.db* ready
		user python3 -c "import sqlite3; sqlite3.connect('rows.db').executescript(
			'pragma journal_mode = $mode; create table rows(side, number)')"
		in_jail "touch ready; $SIDES insert a $count & $SIDES insert b $count; wait \$!" 3>&- &
		eventually test -e ready
		user "$SIDES" insert host "$count"
		wait $!
		prints "$((3 * count)) ok" user python3 -c "import sqlite3; ask = sqlite3.connect('rows.db').execute
print(*ask('select count(*) from rows').fetchone(), *ask('pragma integrity_check').fetchone())"
	done
}

# "git commit" reads the index before it locks it, and so loses updates on any file system. These commands do not.
@test "git loses no update of its index or its branch with both sides writing" {
	local count script
	count=$(some 15 300)
	script='touch .git/ready; for n in $(seq $1); do echo $n >$0-$n
		until git add $0-$n; do :; done
		until old=$(git rev-parse HEAD) && git update-ref HEAD $(git commit-tree -p $old -m $0 HEAD:) $old; do :; done
	done'
	user sh -ec 'git config --global user.name T; git config --global user.email t@example.org
		git init -q; git commit -q --allow-empty -m first'
	jail sh -c "$script" inside "$count" &>/dev/null 3>&- &
	eventually test -e .git/ready
	user sh -c "$script" outside "$count" &>/dev/null
	wait $!
	prints "$((2 * count)) $((2 * count + 1))" user sh -ec 'git fsck --no-dangling
		echo $(git ls-files | wc -l) $(git rev-list --count HEAD)'
}
