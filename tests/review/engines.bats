# shellcheck disable=SC2016,SC2154
load ../engines/engines

setup_file() {
	start_engine podman-rootless
	podman pull --quiet "oci-archive:$(image_archive box)" >/dev/null
	start_docker 3>&- 4>&-
	/usr/bin/docker load --input "$(image_archive box)" >/dev/null
}

setup() {
	PROJECT=$(new_dir tester)
	as_tester mkdir "$PROJECT/dir"
	as_tester tee "$PROJECT"/{dir/file,gone,.env} <<<old >/dev/null
	RUN=(--runtime agent-runc run --network none -v "$PROJECT:/workspace" -w /workspace)
	REVIEW=(--annotation agent-runc.project-mode=review)
}

WORK='cat .env; echo new >dir/file; rm gone; mkdir made; echo new >made/file'

# reviewed_and_applied NAME AS...
reviewed_and_applied() {
	prints $'old\nold' cat "$PROJECT"/{dir/file,gone}
	prints $'M dir/file\nD gone\nA made/file\n3 changes (1 added, 1 modified, 1 deleted)' \
		"${@:2}" agent-runc sandbox diff --stat "$1"
	"${@:2}" agent-runc sandbox apply "$1"
	prints $'new\nnew' cat "$PROJECT"/{dir,made}/file
	prints '' find "$PROJECT" ! -user tester -o ! -group tester -o -name gone
	prints '[]' jq -c . <("${@:2}" agent-runc sandbox list --format json)
}

# run_and_remove AS PODMAN-OPTION...: leaves the sandbox's name in $NAME.
run_and_remove() {
	run "$1" podman "${RUN[@]}" --rm "${REVIEW[@]}" "${@:2}" "$IMAGE" sh -ec "$WORK"
	assert_success
	refute_contains old
	assert_matches 'agent-runc sandbox diff ([0-9a-f]{12})'
	NAME=${BASH_REMATCH[1]}
}

@test "root's Podman reviews a user's project for any user inside, and the layer outlives the container" {
	local option
	for option in --user=0 --user=1234:1234 --uidmap=0:200000:65536; do
		setup
		run_and_remove env "$option"
		reviewed_and_applied "$NAME" env
	done
}

@test "so does rootless Podman, and the user applies without it" {
	local option
	for option in --user=0 --userns=keep-id; do
		setup
		run_and_remove as_tester "$option"
		reviewed_and_applied "$NAME" as_tester
	done
}

@test "so does Docker, by a profile" {
	mkdir -p /etc/agent-runc/profiles
	echo '{"project-mode": "review"}' >/etc/agent-runc/profiles/agent.json
	run /usr/bin/docker run --runtime agent-runc --rm --network none -v "$PROJECT:/workspace" -w /workspace "$IMAGE" sh -ec "$WORK"
	rm /etc/agent-runc/profiles/agent.json
	assert_success
	assert_matches 'agent-runc sandbox diff ([0-9a-f]{12})'
	reviewed_and_applied "${BASH_REMATCH[1]}" env
}

@test "a restart resumes the layer, and nothing is applied while it runs" {
	local id
	id=$(podman "${RUN[@]}" --detach "${REVIEW[@]}" "$IMAGE" sh -c 'echo run >>log; exec sleep 99')
	eventually podman exec "$id" test -s log
	run agent-runc sandbox apply "${id:0:12}"
	assert_refused 'is running'
	podman restart --time 0 "$id"
	eventually prints $'run\nrun' podman exec "$id" cat log
	podman rm --force --time 0 "$id"
	agent-runc sandbox apply "${id:0:12}"
	prints $'run\nrun' cat "$PROJECT/log"
}

@test "a name keeps the home from one container to the next" {
	local as
	for as in env as_tester; do
		"$as" podman --runtime-flag name=kept "${RUN[@]}" --rm "$IMAGE" sh -c 'echo note >~/note'
		prints note "$as" podman --runtime-flag name=kept "${RUN[@]}" --rm "$IMAGE" sh -c 'cat ~/note'
		"$as" agent-runc sandbox remove kept
	done
}

@test "a timeout ends a detached container, with no daemon" {
	local start=(podman "${RUN[@]}" --detach --annotation agent-runc.timeout=5s "$IMAGE"
		sh -c 'trap "exit 9" TERM; sleep 99 & wait; sleep 99')
	local roots testers
	roots=$("${start[@]}")
	testers=$(as_tester "${start[@]}")
	prints 9 timeout 60 podman wait "$roots"
	prints 9 as_tester timeout 60 podman wait "$testers"
	eventually grep '"event":"limit"' /var/lib/agent-runc/audit/*"$roots"*
	eventually grep '"event":"limit"' /home/tester/.local/state/agent-runc/audit/*"$testers"*
}

@test "the watcher of a timeout does not keep an attached Docker waiting" {
	mkdir -p /etc/agent-runc/profiles
	echo '{"timeout": "1h"}' >/etc/agent-runc/profiles/agent.json
	run timeout 60 /usr/bin/docker run --runtime agent-runc --rm -i --network none "$IMAGE" echo over </dev/null
	rm /etc/agent-runc/profiles/agent.json
	assert_success
	assert_output over
}

@test "review mode refuses a writable volume that is not the project, and accepts a container with none" {
	local start=(podman --runtime agent-runc run --rm --network none "${REVIEW[@]}")
	run "${start[@]}" -v "$PROJECT:/data" "$IMAGE" touch /data/new
	assert_refused "would not cover $PROJECT"
	prints ran "${start[@]}" "$IMAGE" echo ran
}

# run_and_undo AS: a container that writes the real project.
run_and_undo() {
	run "$1" podman "${RUN[@]}" --rm "$IMAGE" sh -ec "$WORK"
	assert_success
	cd "$PROJECT" || return
	"$1" agent-runc sandbox undo
	prints $'old\nold' cat dir/file gone
	prints '' find . ! -user tester -o ! -group tester -o -name made
}

@test "a container's run can be undone, by root with the owner's rights, and under rootless Podman" {
	run_and_undo env
	setup
	run_and_undo as_tester
}
