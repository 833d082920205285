#!/usr/bin/env bats
# Plain HTTP behind an upstream proxy, and what the user is told when a proxy refuses. All in the rootless jail.

load gateway

CARELESS=http://127.0.0.1:3128
LOG=/var/log/careless.log

setup_file() {
	printf '%s\n' 'Port 8888' 'Listen 127.0.0.1' 'BasicAuth me hunter2' 'ConnectPort 443' 'LogLevel Connect' \
		>/run/tinyproxy.conf
	background tinyproxy stdbuf -oL tinyproxy -d -c /run/tinyproxy.conf
	background careless sh -c "exec $SOURCE/tests/gateway/proxy.py 3128 >>$LOG"
	background greeter "${OUTSIDE[@]}" socat TCP-LISTEN:2525,fork,reuseaddr 'SYSTEM:echo welcome'
	eventually socat /dev/null TCP:127.0.0.1:8888
	eventually socat /dev/null TCP:127.0.0.1:3128
	eventually listening 2525
}

setup() {
	enter_project
	: >"$LOG"
}

# send TEXT: writes it to good.test:80 and half-closes, in a jail behind the careless proxy, and prints the reply.
send() { printf %b "$1" | http_proxy=$CARELESS jail --allow good.test socat -t 20 - TCP:good.test:80; }

@test "plain HTTP goes through a real proxy that permits CONNECT to port 443 only, with its password" {
	export http_proxy=http://me:hunter2@127.0.0.1:8888 https_proxy=http://me:hunter2@127.0.0.1:8888
	prints $'outside\noutside' jail --allow good.test curl -fsS http://good.test/ http://good.test/
	eventually grep 'GET http://good.test/ HTTP/1.1' /var/log/tinyproxy.log
}

@test "http_proxy serves every allowed port and HTTP/1.0, but no host in no_proxy and no other protocol" {
	export http_proxy=$CARELESS no_proxy=also.test
	prints $'proxied\nproxied\noutside\nwelcome' jail --allow=good.test:{80,8080,2525} \
		--allow also.test -- sh -c 'curl -fsS --http1.0 http://good.test/old
		curl -fsS http://good.test:8080/a http://also.test/; socat -u TCP:good.test:2525 -'
	prints $'GET http://good.test/old HTTP/1.0\nGET http://good.test:8080/a HTTP/1.1' grep ^GET "$LOG"
}

@test "a proxy gets one request on a connection, for the allowed host, whatever the client names" {
	run send 'GET /a HTTP/1.1\r\nHost: bad.test\r\nProxy-Connection: keep-alive\r\n\r\nGET http://bad.test/ HTTP/1.1\r\n\r\n'
	assert_contains proxied
	prints $'GET http://good.test/a HTTP/1.1\nHost: good.test\nConnection: close' cat "$LOG"

	# The control: sent straight to this proxy, the second request is served.
	printf 'GET /a HTTP/1.1\r\n\r\nGET http://bad.test/ HTTP/1.1\r\n\r\n' | socat -t 20 - TCP:127.0.0.1:3128
	grep bad.test "$LOG"
}

@test "a first request for another host, or with ambiguous framing, never reaches the proxy" {
	run send 'GET http://bad.test/ HTTP/1.1\r\nHost: bad.test\r\n\r\n'
	run send 'CONNECT bad.test:443 HTTP/1.1\r\n\r\n'
	run send 'POST / HTTP/1.1\r\nContent-Length: 4\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n'
	assert_contains '400 Bad Request'
	run send 'POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n'
	assert_contains '400 Bad Request'
	run send 'GET / HTTP/1.1\r\nContent-Length: 2\r\n\r\nab'
	assert_contains '400 Bad Request'
	prints '' cat "$LOG"

	run send 'POST / HTTP/1.1\r\nContent-Length: 3\r\n\r\nab\n'
	assert_contains proxied
	eventually grep -x ab "$LOG"
}

@test "a proxy's refusal is named, as is a proxy that does not answer" {
	https_proxy=$CARELESS run jail --allow good.test curl -s https://good.test/
	assert_contains 'refused good.test:443: the upstream proxy answered with HTTP status 403'
	http_proxy=http://127.0.0.1:8888 run jail --allow good.test curl -so /dev/null http://good.test/
	assert_contains 'refused good.test:80: the upstream proxy answered with HTTP status 407'
	http_proxy=http://127.0.0.1:1 run jail --allow good.test curl -s http://good.test/
	assert_contains 'refused good.test:80: the upstream proxy did not answer'
}
