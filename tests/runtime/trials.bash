# shellcheck shell=bash disable=SC2154
# Runs trials.py for a test. Each trial takes a sample, and with SLOW=1 runs whole.

# trial KIND NUMBER AFTER ARGUMENT...: AFTER is a function, which may use the helpers, $ID, $BUNDLE and $USER_ENV.
trial() {
	{
		declare -f
		declare -p ID BUNDLE H USER_ENV || true
		echo "$3"
	} >"$BATS_TEST_TMPDIR/after" 2>/dev/null
	run /opt/lab/source/tests/runtime/trials.py "$1" "$2" "source $BATS_TEST_TMPDIR/after" "${@:4}"
	assert_success
	echo "# $output" >&3
}

# fail_each_call AFTER COMMAND...: the workload prints "started" first, and "breach" for a wall that is missing.
fail_each_call() {
	[[ $HOSTTYPE == x86_64 ]] || skip "the tracer knows only x86-64"
	trial inject "$([[ ${SLOW-} ]] && echo 1 || echo 37)" "$@"
}
