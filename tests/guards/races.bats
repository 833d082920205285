#!/usr/bin/env bats
# A hostile workload races with the host for guarded files; see probes/race.c. SLOW=1 runs the full counts,
# for which TEST_TIMEOUT=3000 leaves room.

load guards

setup_file() { install "$ROOTFS/bin/race" /usr/local/bin; }

if [[ $SLOW ]]; then SAVES=10000 ATTEMPTS=1000000; else SAVES=100 ATTEMPTS=2000; fi

# count_leaks SCRIPT [KEY=VALUE]...: set $leaks to how often a reader inside saw a secret while the host ran the script.
count_leaks() {
	rm -f ready stop
	inside 'race read' "${@:2}" >../leaks 3>&- &
	eventually test -e ready
	host "$1" || { touch stop && false; }
	touch stop
	wait $!
	leaks=$(<../leaks)
}

sed_loop() { echo "for n in \$(seq $1); do sed -i s/=.*/=\$n/ .env; done"; }

assert_no_leaks() {
	host 'echo SECRET=0 >.env'
	count_leaks "race save $SAVES"
	assert_equal "$leaks" 0
	count_leaks "$(sed_loop $SAVES)"
	assert_equal "$leaks" 0
	prints SECRET=$SAVES cat .env

	# A mask that is a mount does not survive a save.
	count_leaks 'race save 100' project-mode=direct
	((leaks > 0))
}

# count_plants ATTEMPTS [KEY=VALUE]...: set $plants to how often the host saw a protected name, during the run or after.
count_plants() {
	rm -f ready stop
	as_tester race watch >../plants 3>&- &
	eventually test -e ready
	believed=$(inside "race plant $1" "${@:2}") || { touch stop && false; }
	touch stop
	wait $!
	plants=$(<../plants)
}

assert_no_plants() {
	host 'mkdir app'
	count_plants $ATTEMPTS
	assert_equal "$plants" 0
	((believed > ATTEMPTS / 10))

	enter_repository
	host 'mkdir app'
	count_plants 200 "${UNGUARDED[@]}"
	((plants > 0))
}

@test "a waiting reader sees no secret that the host saves by rename or by sed -i" {
	DOOR=jail assert_no_leaks
}

@test "nor does a reader in a nested user namespace" {
	DOOR=nested assert_no_leaks
}

@test "racing threads get no protected name onto the host" {
	DOOR=jail assert_no_plants
}

@test "nor do threads in a nested user namespace" {
	DOOR=nested assert_no_plants
}
