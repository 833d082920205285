# shellcheck shell=bash disable=SC2034,SC2154
# Looking at the policy through `explain`, which starts nothing. Each test has a bundle, a home and a project.

# shellcheck source=tests/helpers.bash
source /opt/lab/source/tests/helpers.bash

setup() {
	make_bundle true
	HOME=$(new_dir)
	PROJECT=$(new_dir)
	rm -rf /etc/agent-runc
}

# plan FILTER [FLAG...]: print what jq's FILTER makes of the plan, with `at(PATH)` for the top mount there.
plan() {
	local json
	json=$("${RUNTIME:-agent-runc}" explain --format json "${@:2}") || return
	jq -cr 'def at($path): [.config.mounts[] | select(.destination == $path)] | last;
		def read_only: .options | index("ro") != null;
		def scratch: [.config.mounts[] | select(.type == "scratch").destination] | sort | join(" ");
		def closed: .config.agentRunc.firewall == true; '"$1" <<<"$json"
}

# plan_gives TEXT FILTER [FLAG...]
plan_gives() { prints "$1" plan "${@:2}"; }

# refuses TEXT [FLAG...]
refuses() {
	run "${RUNTIME:-agent-runc}" explain "${@:2}"
	assert_refused "$1"
}

# add_bind SOURCE DESTINATION [OPTION]
add_bind() {
	# shellcheck disable=SC2016
	edit_config '.mounts += [{type: "bind", source: $s, destination: $d, options: ["rbind", $o]}]' \
		--arg s "$1" --arg d "$2" --arg o "${3:-rw}"
}

# A container id as engines make them.
engine_id() { printf '%064d' "$1"; }

# move_bundle DIR: move the bundle to where an engine would have it, and enter it.
move_bundle() {
	mkdir -p "${1%/*}"
	mv "$BUNDLE" "$1"
	BUNDLE=$1
	cd "$BUNDLE" || return
}

# Makes the bundle that of a Podman whose storage is in $STORE.
use_podman_storage() {
	STORE=$(new_dir)
	move_bundle "$STORE/overlay-containers/$(engine_id 1)/userdata"
}

drop_last_mount() { edit_config 'del(.mounts[-1])'; }

use_project() {
	add_bind "$PROJECT" /w "$@"
	edit_config '.process.cwd = "/w"'
}

# write_profile system|user NAME JSON
write_profile() {
	local dir=/etc/agent-runc/profiles
	[[ $1 == system ]] || dir=$HOME/.config/agent-runc/profiles
	mkdir -p "$dir"
	echo "$3" >"$dir/$2.json"
}

write_project_file() { echo "$1" >"$PROJECT/.agent-runc.json"; }

# annotate KEY VALUE: in place of any other annotation.
annotate() {
	# shellcheck disable=SC2016
	edit_config '.annotations = {("agent-runc." + $k): $v}' --arg k "$1" --arg v "$2"
}
