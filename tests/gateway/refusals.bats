#!/usr/bin/env bats
# Seeing a refusal and answering it: why, sandbox watch, sandbox allow --save and --learn.
# shellcheck disable=SC2016

load gateway

setup() { enter_project; }
teardown() { sandbox stop &>/dev/null || true; }

sandbox() { as_tester agent-runc sandbox "$@"; }
why() { run as_tester agent-runc why "$@"; }
put() { as_tester tee "$1" <<<"$2" >/dev/null; }
watch() { run on_terminal "$@" -- "${AS_TESTER[@]}" agent-runc sandbox watch; }

@test "watch shows a refused host, one key allows it, and the retry works" {
	jail --detach --deny evil.test sh -c 'curl -s evil.test; curl -s bad.test
		until curl -sf good.test >fetched; do sleep .1; done
		until curl -sf good.test:8080 >other-port; do sleep .1; done; sleep 60'
	watch 'expect:refused evil.test: a deny rule' 'expect:refused bad.test  [a]llow' send:n \
		'expect:refused good.test  [a]llow' send:a 'expect:allowed good.test' \
		'expect:refused good.test:8080  [a]llow' send:s expect:Saved send:q
	assert_success
	eventually prints outside cat other-port
	prints outside cat fetched
	refute_outside bad.test
	prints '["good.test:8080"]' jq -c .allow .agent-runc.json

	why good.test
	assert_contains 'allow=good.test (sandbox allow)'
	watch 'expect:refused bad.test' send:q
	refute_contains good.test
}

@test "watch allows nothing without a terminal, and ends with the sandbox" {
	jail --detach sh -c 'until test -e go; do curl -s unseen.test; sleep .1; done'
	yes a 3>&- | sandbox watch >"$BATS_TEST_TMPDIR/seen" 3>&- &
	eventually grep -x 'refused unseen.test' "$BATS_TEST_TMPDIR/seen"
	put go ''
	wait $!
	refute_outside unseen.test
}

@test "allow --save keeps the file's comments, and its trust only if it had that" {
	sandbox allow --save good.test
	prints outside jail curl -s good.test

	put .agent-runc.json $'// ours\n{ "allow": "good.test" /* too */ }'
	run sandbox allow --save also.test
	assert_contains 'still is not'
	prints $'// ours\n{ "allow": ["good.test", "also.test"] /* too */ }' cat .agent-runc.json
	refute jail curl -s also.test

	as_tester agent-runc trust
	id=$(jail --detach sleep 60)
	sandbox allow --save third.test also.test
	prints outside jail --name "$id" curl -s third.test
	prints outside jail curl -s third.test
	prints 1 grep -c also.test .agent-runc.json
}

@test "allow --save changes no file that it cannot read as a policy, and takes no misspelled name for a host" {
	put .agent-runc.json '{ "allow": '
	run sandbox allow --save good.test
	assert_refused .agent-runc.json
	prints '{ "allow": ' cat .agent-runc.json
	rm .agent-runc.json
	run sandbox allow --save nmae good.test
	assert_refused nmae
	[[ ! -e .agent-runc.json ]]
}

@test "the policy that --learn prints for an npm install is enough to run it again" {
	(cd / && start_https && publish_packages)
	sed -i s/good.test/also.test/ "$KIT/www/npm/hello"
	npm=(--ro "$KIT" --env "NODE_EXTRA_CA_CERTS=$KIT/cert.pem" --env PATH=/usr/bin:/bin npm install --prefix .
		--registry https://good.test/npm --fetch-retries 0 --no-audit --no-update-notifier hello)
	run jail --learn "${npm[@]}"
	assert_success
	assert_line '{ "allow": ["also.test:443", "good.test:443"] }'

	rm -r node_modules package*.json
	put .agent-runc.json "$(grep '^{' <<<"$output")"
	refute jail "${npm[@]}"
	as_tester agent-runc trust
	jail "${npm[@]}"
	[[ -e node_modules/hello/package.json ]]
}

@test "--learn keeps denied and private hosts out, and leaves out what is allowed already" {
	outside ip address add 10.9.8.7/32 dev lo
	ip route add 10.9.8.7 via "$OUTSIDE4"
	background private "${OUTSIDE[@]}" socat TCP-LISTEN:81,bind=10.9.8.7,fork "TCP:$OUTSIDE4:80"
	echo '10.9.8.7 private.test' >>/run/outside.hosts
	eventually prints outside jail --allow private.test:81 curl -s private.test:81

	run jail --learn --allow known.test --deny denied.test sh -c \
		"curl -s known.test new.test:8080 denied.test private.test:81 10.9.8.7:81 $OUTSIDE4"
	assert_line "{ \"allow\": [\"$OUTSIDE4:80\", \"new.test:8080\"] }"
	prints 3 grep -cx outside <<<"$output"
	run jail --learn --lockdown true
	assert_refused --learn lockdown
}

@test "why names the outcome, the layer and the flag for a host" {
	why good.test:8080
	assert_contains 'good.test:8080 is refused'
	assert_contains 'network=none (profile agent)'
	assert_contains '--allow good.test:8080'
	why --allow '*.test' https://user:password@good.test/path
	assert_contains 'good.test is allowed, as long as its address is public'
	assert_contains 'allow=*.test (flag)'
	refute_contains password
	why --allow @npm registry.npmjs.org
	assert_contains 'allow=@npm (flag)'
	put .agent-runc.json '{ "deny": "good.test" }'
	why --allow good.test good.test
	assert_contains "deny=good.test ($PWD/.agent-runc.json)"
	why localhost:5432
	assert_contains '--host-port 5432'
	why --profile lockdown other.test
	assert_contains 'without lockdown'
	why good.test:99999
	assert_refused 99999
}

@test "why gives the same answers inside as outside, and the flags that it names work" {
	as_tester git init -q
	put .env SECRET=hunter2
	put notes.txt hunter2
	flags=(--mask notes.txt --env TOKEN=hunter2)
	ask='for subject in .env notes.txt .git/hooks/pre-commit src/new.c /usr/bin /tmp/x ~/.ssh /srv good.test; do
		$0 "$subject"; done | grep -v -e "^Only the user" -e "sandbox allow"'
	inside=$(jail "${flags[@]}" sh -c "$ask" /run/sandbox/why)
	run as_tester sh -c "$ask" "agent-runc why ${flags[*]}"
	assert_output "$inside"
	prints "$inside" jail "${flags[@]}" sh -c "$ask" 'agent-runc why'
	for text in '.env is masked' 'mask=notes.txt (flag)' 'pre-commit is protected' 'new.c is writable' \
		"/usr/bin is the host's, and is read-only" "/tmp/x is not the host's" '--ro /home/tester/.ssh' '/srv is hidden'; do
		assert_contains "$text"
	done

	read -ra flag < <(grep -o -m 1 -e '--unmask.*' <<<"$output")
	prints SECRET=hunter2 jail "${flag[@]}" cat .env
	run jail "${flags[@]}" grep -rlF hunter2 /run/sandbox
	assert_status 1
}

@test "why knows that a secret which a sandbox has added to git is still masked, and that a direct project differs" {
	as_tester git init -q
	put tracked.pem public
	as_tester git add tracked.pem
	jail cat tracked.pem
	put .env SECRET=hunter2
	jail git add --force .env
	prints '' jail cat .env
	for ask in 'as_tester agent-runc why' 'jail /run/sandbox/why'; do
		run $ask .env
		assert_contains '.env is masked'
		run $ask tracked.pem
		assert_contains 'tracked.pem is writable'
	done
	why --project-mode direct ./.envrc
	assert_contains '.envrc is writable'
}

@test "nothing inside can grant anything" {
	run jail --name self sh -c 'agent-runc sandbox allow self good.test; agent-runc sandbox allow --save good.test
		chmod u+w /run/sandbox/policy.json; curl -s good.test'
	assert_contains 'cannot allow itself'
	assert_contains 'Read-only file system'
	assert_contains 'refused good.test'
	refute jail curl -s good.test
}
