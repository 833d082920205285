# shellcheck shell=bash
# Out-of-tree builds for the quickstart, the tests, the fuzzers and the linters.

# shellcheck source=tests/lab/paths.bash
source "$(dirname "${BASH_SOURCE[0]}")/paths.bash"

BUILD_DIR=$(realpath -m "${BUILD_DIR:-$SOURCE/build/tests}")
CFLAGS=${CFLAGS:--O2 -g}
JOBS=${JOBS:-$(nproc)}

# Prints a command's output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1) || { echo "$output" >&2 && return 1; }
}

# count TAP-FILE...
count() {
	awk '/^not ok/ { failed++ } /^ok/ { if (/# skip/) skipped++; else passed++ }
		END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped }' "$@" /dev/null
}

# enter_build DIR [CONFIGURE-OPTION...]: enter DIR, configured so, and hold its lock until this shell exits.
enter_build() {
	local source=$SOURCE options=(--prefix=/usr/local --sysconfdir=/etc "${@:2}")
	mkdir -p "$1"
	cd "$1" || return
	exec 9>lock
	flock 9
	[[ -e $SOURCE/configure ]] || quietly "$SOURCE/autogen.sh"
	# Autoconf refuses to build beside a source tree that is itself configured, so take a clean copy of that.
	if [[ -e $SOURCE/config.status ]]; then
		source=$1/source
		quietly make -C "$SOURCE" distdir distdir="$source"
	fi
	[[ ! -e Makefile || ! -e options || $(<options) != "$source ${options[*]}" ]] || return 0
	quietly "$source/configure" "${options[@]}"
	quietly make clean
	echo "$source ${options[*]}" >options
}
