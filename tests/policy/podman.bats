# What only Podman does to the policy: it runs us where the user stands, and forgets our flags.
# shellcheck disable=SC2016,SC2154

load ../engines/engines

setup_file() {
	start_engine podman-rootless
	podman pull --quiet "oci-archive:$(image_archive box)" >/dev/null
}

# as USER CMD...
as() {
	if [[ $1 == root ]]; then "${@:2}"; else as_tester "${@:2}"; fi
}

# start_in_project USER: print the id of a new container, which ends with status 7 when it is stopped.
start_in_project() {
	as "$1" podman run --detach --network none --runtime agent-runc -v "$PWD:/workspace" -w /workspace \
		"$IMAGE" sh -c 'trap "exit 7" TERM; sleep 60 & wait'
}

@test "a marked directory is the project, and a file that a clone brings is no mark" {
	for user in root tester; do
		cd "$(new_dir $user)"
		echo '{}' >.agent-runc.json
		prints / as $user podman run --rm --network none --runtime agent-runc "$IMAGE" pwd
		as $user agent-runc init
		prints /workspace as $user podman run --rm --network none --runtime agent-runc "$IMAGE" sh -c 'touch new && pwd'
		prints $user stat -c %U new
	done
}

@test "a marked directory is not bound where the user has bound another" {
	cd "$(new_dir)"
	agent-runc init
	podman run --rm --network none --runtime agent-runc -v "$(new_dir)":/data "$IMAGE" test ! -e /workspace
}

@test "the flags, the profile and the project of the first start hold after a restart from elsewhere" {
	for user in root tester; do
		elsewhere=$(new_dir $user)
		as $user agent-runc init "$elsewhere"
		cd "$(new_dir $user)"
		mkdir part && touch part/first && chown -R $user: part
		show='echo $KEPT $(ls); touch new 2>/dev/null || echo read-only'
		prints $'yes first\nread-only' as $user podman --runtime agent-runc --runtime-flag profile=lockdown \
			--runtime-flag project=part --runtime-flag env=KEPT=yes run --network none --name again "$IMAGE" sh -c "$show"
		cd "$elsewhere"
		prints $'yes first\nread-only' as $user podman start --attach again
	done
}

@test "a container that had no project gains none by a restart from a marked directory" {
	cd /
	prints / podman run --network none --runtime agent-runc --name bare "$IMAGE" pwd
	cd "$(new_dir)"
	agent-runc init
	prints / podman start --attach bare
}

@test "exec gets the home and the variables that the policy set, unless it sets its own" {
	cd /
	podman --runtime-flag env=A=policy --runtime-flag env=B=policy run -d --network none --runtime agent-runc \
		--name entered --user 4242 "$IMAGE" sleep 60
	prints '/run/home policy own' podman exec -e B=own entered sh -c 'touch ~/new && echo ~ $A $B'
	podman rm --force --time 0 entered
}

@test "a cloned file cannot open the network until it is trusted" {
	cd "$(new_dir tester)"
	echo '{"network": "open"}' >.agent-runc.json
	fetch=(as_tester podman run --rm --runtime agent-runc -v "$PWD":/w -w /w "$IMAGE" wget -qO- "http://$OUTSIDE4/")
	run "${fetch[@]}"
	assert_failure
	assert_contains 'held back network=open'
	as_tester agent-runc trust
	"${fetch[@]}"
}

@test "an image that asks for an open network does not start" {
	podman pull --quiet "oci-archive:$(image_archive marked)"
	run podman run --rm --network none --runtime agent-runc localhost/marked:1 true
	assert_refused 'refusing the annotation agent-runc.network=open'
}

@test "a container is listed, takes a file and is stopped" {
	for user in root tester; do
		cd "$(new_dir $user)"
		as $user tee note <<<hello >/dev/null
		id=$(start_in_project $user)
		run as $user agent-runc sandbox list
		assert_matches "$id +running"
		prints hello as $user podman exec "$id" cat "$(as $user agent-runc sandbox give note)"
		as $user agent-runc sandbox stop
		prints 7 as $user podman wait "$id"
		as $user podman rm "$id"
	done
}

@test "a container answers why in any image" {
	[[ -z ${SANITIZE-} ]] || skip "an image needs the static agent-runc-why"
	for user in root tester; do
		cd "$(new_dir $user)"
		as $user tee .env <<<hello >/dev/null
		id=$(start_in_project $user)
		run as $user podman exec "$id" sh -c 'for subject in .env /bin good.test; do /run/sandbox/why $subject; done'
		assert_contains '/workspace/.env is masked'
		assert_contains "/bin is the image's, whose files are read-only"
		assert_contains "agent-runc sandbox allow $id good.test"
		as $user podman rm --force "$id"
	done
}
