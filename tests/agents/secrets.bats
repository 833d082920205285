#!/usr/bin/env bats
# shellcheck disable=SC2016

load agents

setup_file() { start_api; }

# with_secret SCRIPT [FLAG...]
with_secret() {
	VARIABLES+=("MY_KEY=$KEY")
	jail --secret "MY_KEY=${URL:-https://api.test}" "${@:2}" sh -c "$1"
}

# send TEXT: raw bytes to the secret's port. Prints the reply.
send() { with_secret "printf '$1' | socat -t 100 - TCP:\${MY_BASE_URL#http://},shut-none"; }

@test "the host gets the key, and the sandbox a placeholder" {
	run -0 with_secret 'echo $MY_KEY; curl -fsS -H "Authorization: Bearer $MY_KEY" -H "X-Copy: $MY_KEY" $MY_BASE_URL/x?y'
	assert_line agent-runc-keeps-this-key-outside
	prints "Bearer $KEY" api_header authorization
	prints "" api_header x-copy
	prints /x?y api_saw '.[].path'
}

@test "a known variable has its header and URL variable from the table" {
	VARIABLES=("ANTHROPIC_API_KEY=$KEY" OPENAI_API_KEY=second)
	jail --secret ANTHROPIC_API_KEY=https://api.test --secret OPENAI_API_KEY=https://other.test \
		sh -c 'curl -fsS $ANTHROPIC_BASE_URL/a $OPENAI_BASE_URL/b'
	prints "/a host: api.test x-api-key: $KEY
/v1/b host: other.test authorization: Bearer second" api_saw '.[] | [.path] + .headers[:2] | join(" ")'
}

@test "a policy file names the header, the URL variable and a file, however that was saved" {
	printf '\xef\xbb\xbf %s\r\n' "$KEY" >"$USER_HOME/key"
	put_profile agent '{"secret": [{"variable": "T", "url": "https://api.test", "header": "X-Token",
		"scheme": "Key", "url-variable": "WHERE", "file": "~/key"}]}'
	jail sh -c 'curl -fsS -H "x-token: mine" $WHERE'
	prints "Key $KEY" api_header x-token
}

@test "a key file that the sandbox could read is refused" {
	put "$PROJECT/key" "$KEY"
	put_profile agent '{"secret": [{"variable": "T", "url": "https://api.test", "file": "'"$PROJECT"'/key"}]}'
	run -125 jail true
	assert_refused "could read $PROJECT/key"
}

@test "a key file behind a link that a sandbox can change is refused" {
	put "$USER_HOME/key" "$KEY"
	ln -s "$USER_HOME/key" "$PROJECT/link"
	ln -s key "$USER_HOME/link"
	put_profile agent '{"secret": [{"variable": "T", "url": "https://api.test", "file": "'"$PROJECT"'/link"}]}'
	run -125 jail true
	assert_refused "a link that a sandbox can change"
	put_profile agent '{"secret": [{"variable": "T", "url": "https://api.test", "file": "~/link"}]}'
	jail true
}

@test "the key is in no file, process, plan or log" {
	run -0 with_secret "$(key_search)" --env "COPY=$KEY"
	assert_contains /environ
	run -0 with_secret "curl -fsS -o /dev/null \$MY_BASE_URL; $(key_search)" --env MY_KEY
	assert_output ""
	run -0 with_secret true --env MY_KEY --dry-run --format json
	assert_contains MY_BASE_URL
	refute_contains "$KEY"

	with_secret 'touch up; until [ -e done ]; do sleep .1; done' --env MY_KEY 3>&- &
	eventually test -e up
	grep -rq MY_BASE_URL /run/user/1500/agent-runc
	refute_key_in /run/user/1500 "$USER_HOME" /proc/"$(pgrep -nf '^agent-runc-gateway')"/{cmdline,environ}
	touch "done"
	wait $!
}

@test "explain does not show a key that the engine put in the config" {
	make_bundle true
	edit_config '.process.env += ["MY_KEY=" + $key]' --arg key "$KEY"
	run -0 agent-runc explain --format json
	assert_contains "$KEY"
	run -0 env "MY_KEY=$KEY" agent-runc explain --format json --secret MY_KEY=https://api.test
	refute_contains "$KEY"
}

@test "a reply streams, and a connection is kept alive" {
	run -0 with_secret 'curl -fsSN $MY_BASE_URL/stream | { read -r a; curl -fsS $MY_BASE_URL/release; echo $a; cat; }'
	assert_line "data: first"
	assert_line "data: second"
	: >"$API_LOG"
	with_secret 'curl -fsS $MY_BASE_URL/1 $MY_BASE_URL/2 $MY_BASE_URL/3'
	prints "[3,1]" api_saw '[length, (map(.peer) | unique | length)]'
}

@test "large bodies pass whole, in both directions and both framings" {
	head -c 30000000 /dev/urandom >body
	local expected
	expected="30000000 $(sha256sum <body | cut -d' ' -f1)"
	prints "$expected" with_secret 'curl -fsS -T body $MY_BASE_URL/up'
	prints "$expected" with_secret 'curl -fsS -T - $MY_BASE_URL/up <body'
	prints 30000000 with_secret 'curl -fsS $MY_BASE_URL/bytes/30000000 | wc -c'
}

@test "a redirect is passed back, and whoever follows it has no key" {
	prints 307 with_secret 'curl -sS -w "%{http_code}" $MY_BASE_URL/redirect'
	with_secret 'curl -fsSL $MY_BASE_URL/redirect' --allow other.test
	prints '[false]' api_saw '[.[] | select(.path == "/") | any(.headers[]; startswith("authorization"))]'
}

@test "a secret opens no other route" {
	with_secret 'curl -fsS -H "Host: other.test" -H "X-Forwarded-Host: other.test" $MY_BASE_URL'
	prints api.test api_header host
	prints "" api_header x-forwarded-host
	run -6 with_secret 'curl -sS https://api.test'

	: >"$API_LOG"
	run send 'GET https://other.test/ HTTP/1.1\r\nHost: other.test\r\n\r\n'
	assert_contains "403 Forbidden"
	run send 'CONNECT other.test:443 HTTP/1.1\r\n\r\n'
	assert_contains "405 Method"
	run send 'TRACE / HTTP/1.1\r\n\r\n'
	assert_contains "405 Method"
	run send 'GET / HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n'
	assert_contains "426 Upgrade"
	prints 0 api_saw length
}

@test "ambiguous framing and an oversized head are refused" {
	local framing
	for framing in 'Content-Length: 4\r\nTransfer-Encoding: chunked' 'Content-Length: 4\r\nContent-Length: 5' \
		'Transfer-Encoding: gzip, chunked' 'Transfer-Encoding : chunked' 'Content-Length: +5'; do
		run send "POST / HTTP/1.1\r\n$framing\r\n\r\n0\r\n\r\n"
		assert_contains "400 Bad Request"
	done
	prints 431 with_secret 'curl -s -o /dev/null -w "%{http_code}" -H "A: $(printf %70000s x | tr " " x)" $MY_BASE_URL'
	prints 0 api_saw length
	run send 'POST / HTTP/1.1\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n'
	assert_contains "200 OK"
}

@test "a body that a server might take for the next request is refused" {
	run send 'GET / HTTP/1.1\r\nContent-Length: 2\r\n\r\nab'
	assert_contains ambiguous-framing
	run send 'HEAD / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n'
	assert_contains ambiguous-framing
	prints 0 api_saw length
	run send 'GET / HTTP/1.1\r\nConnection: close\r\nContent-Length: 0\r\n\r\n'
	assert_contains "200 OK"
}

@test "a URL with a path keeps requests below it" {
	URL=https://api.test/mine
	prints "200 200 403 403 403 403 " with_secret 'for path in "" /a s /../b /%2E%2e/b; do
			curl -s --path-as-is -o /dev/null -w "%{http_code} " $MY_BASE_URL$path
		done; curl -s -o /dev/null -w "%{http_code} " ${MY_BASE_URL%/mine}/b'
}

@test "a server that is not trusted, or has another name, gets nothing" {
	make_certificate "$USER_HOME/stranger" api.test
	VARIABLES=("SSL_CERT_FILE=$USER_HOME/stranger.crt")
	run with_secret 'curl -sS $MY_BASE_URL'
	assert_contains untrusted-certificate
	VARIABLES=("SSL_CERT_FILE=$CERTIFICATE")
	URL=https://unnamed.test run with_secret 'curl -sS $MY_BASE_URL'
	assert_contains untrusted-certificate
	prints 0 api_saw length

	URL=https://$OUTSIDE4 with_secret 'curl -fsS $MY_BASE_URL'
	install -D "$CERTIFICATE" "$USER_HOME/certs/$(openssl x509 -hash -noout -in "$CERTIFICATE").0"
	VARIABLES=(SSL_CERT_FILE=/dev/null "SSL_CERT_DIR=$USER_HOME/certs")
	with_secret 'curl -fsS $MY_BASE_URL'
}

@test "deny wins over a secret, and the audit log has both outcomes" {
	with_secret 'curl -fsS $MY_BASE_URL'
	run with_secret 'curl -fsS $MY_BASE_URL' --deny api.test
	assert_failure
	prints $'allowed api.test\nrefused api.test' audit_lines 'select(.action == "secret") | .event + " " + .host'
}

@test "a secret that cannot be kept stops the start, and no message has the key" {
	run -125 jail --secret MY_KEY=https://api.test true
	assert_refused "not given that variable" "$STORE/keys/MY_KEY"
	run -125 jail --secret "MY_KEY=$KEY" true
	assert_refused "expected https://"
	refute_contains "$KEY"
	run -125 with_secret true --network open
	assert_refused network=none
	VARIABLES=(MY_TOKEN=second)
	run -125 with_secret true --secret MY_TOKEN=https://other.test
	assert_refused "sets MY_BASE_URL too"
	run -125 with_secret true --lockdown
	assert_refused lockdown
	KEY=$KEY$'\r\nHost: other.test' run -125 with_secret true
	assert_refused "not one line"
	refute_contains "$KEY"
}

@test "a project's file gets no secret until it is trusted" {
	VARIABLES=("MY_KEY=$KEY")
	put .agent-runc.json '{"secret": [{"variable": "MY_KEY", "url": "https://other.test"}]}'
	run -0 jail sh -c 'echo "[$MY_BASE_URL]"'
	assert_line "[]"
	assert_contains "held back"
}

@test "under Podman the value comes from the store, and replaces the engine's in run and exec" {
	load ../engines/engines
	start_engine podman
	install -D <(echo "$KEY") /var/lib/agent-runc/keys/MY_KEY
	local podman=(engine --runtime agent-runc --runtime-flag secret=MY_KEY=https://api.test)
	"${podman[@]}" run --detach --name keyed --env "MY_KEY=$KEY" "$IMAGE" sleep 1000
	run -0 "${podman[@]}" exec keyed sh -c "wget -qO /dev/null \$MY_BASE_URL; echo \$MY_KEY; $(key_search | sed 's/-rlas/-rls/; s/ \.$//')"
	assert_output agent-runc-keeps-this-key-outside
	prints "Bearer $KEY" api_header authorization
	refute_key_in /run/agent-runc /var/lib/agent-runc/audit
	engine rm --force --time 0 keyed
}
