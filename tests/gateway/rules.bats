#!/usr/bin/env bats
# What the gateway lets through, and what it tells the user. All in the rootless jail.

load gateway

setup_file() {
	start_https
	# A private address on the mock internet, and a server on the lab host's own loopback.
	outside ip address add 10.9.9.9/32 dev lo
	background private "${OUTSIDE[@]}" busybox httpd -f -p 10.9.9.9:80 -h "$KIT/www"
	background local busybox httpd -f -p 127.0.0.1:8000 -h "$KIT/www"
	printf '%s\n' '10.9.9.9 db.corp.test' '127.0.0.1 rebound.test' "$OUTSIDE6 six.test" >/run/outside.hosts
	eventually curl --fail http://10.9.9.9/greeting http://127.0.0.1:8000/greeting
}

setup() {
	enter_project
	: >"$OUTSIDE_LOG"
}

CURL=(curl --silent --max-time 20 --cacert "$KIT/cert.pem")

# get OPTION... -- CURL-ARGUMENT...
get() {
	local options=()
	while [[ $1 != -- ]]; do options+=("$1") && shift; done
	jail --ro "$KIT" "${options[@]}" -- "${CURL[@]}" "${@:2}"
}

last_log() { cat "$(printf '%s\n' /home/tester/.local/state/agent-runc/audit/*.jsonl | tail -1)"; }
traffic_events() { last_log | jq -r 'select(.action) | [.event, .action, .host, .address, .port, .reason | values] | join(" ")'; }

# A jail that runs each line written to its input, until `stop_jail`.
start_jail() {
	coproc JAIL { jail "$@" -- sh 2>&1 3>&-; }
	tell true
	JAIL_ID=$(as_tester agent-runc list --quiet)
}

tell() {
	local line
	echo "$1; echo \"status \$?\"" >&"${JAIL[1]}"
	while read -r -t 30 line <&"${JAIL[0]}" && [[ $line != status* ]]; do echo "$line"; done
	[[ $line == 'status 0' ]]
}

teardown() {
	[[ -z ${JAIL_PID-} ]] || { echo exit >&"${JAIL[1]}" && wait "$JAIL_PID"; } || true
	eventually no_gateway
}

@test "a wildcard covers subdomains, and a denial wins over it" {
	prints outside get --allow '*.good.test' -- http://a.b.good.test/
	refute get --allow '*.good.test' -- http://good.test/
	run get --allow '*.good.test' --deny secret.good.test -- http://secret.good.test/
	assert_refused 'refused secret.good.test: a deny rule covers it'
	refute_outside secret
}

@test "a denied network stops an allowed name that leads there" {
	refute get --allow good.test --deny 198.51.100.0/24 --deny 2001:db8::/32 -- http://good.test/
	refute_outside 'http '
}

@test "listed addresses and networks are reached, over IPv6 too" {
	prints outside get --allow 198.51.100.0/24:8080 -- "http://$OUTSIDE4:8080/"
	prints outside get --allow "$OUTSIDE6" -- "http://[$OUTSIDE6]/"
	prints outside get --allow six.test -- http://six.test/
	run get --allow 198.51.100.0/24:8080 -- "http://[$OUTSIDE6]:8080/"
	assert_refused "--allow '[$OUTSIDE6]:8080'"
}

@test "a private address is reached by its full name, and not by a wildcard or a group" {
	install -D -m 644 <(printf '\xef\xbb\xbf# ours\r\n db.corp.test  # private\r\ngood.test\r\n') /etc/agent-runc/groups/corp
	prints hello get --allow db.corp.test -- http://db.corp.test/greeting
	prints outside get --allow @corp -- http://good.test/
	for rule in '*.corp.test' @corp; do
		run get --allow "$rule" -- http://db.corp.test/greeting
		assert_refused 'whose address is private' '--allow db.corp.test'
	done
}

@test "a name that leads to the host's loopback gets there only if that address is listed" {
	run get --allow rebound.test:8000 --allow 127.0.0.0/8:8000 -- http://rebound.test:8000/greeting
	assert_refused 'loopback or link-local'
	prints hello get --allow rebound.test:8000 --allow 127.0.0.1:8000 -- http://rebound.test:8000/greeting
}

@test "a name in the hosts file is allowed like any other" {
	echo "$OUTSIDE4 listed.test" >>/etc/hosts
	run get --allow listed.test -- http://listed.test/
	sed -i '$d' /etc/hosts
	assert_output outside
	refute_outside 'dns '
}

@test "every shipped group is read, and an unknown one is answered with their names" {
	prints outside get --allow=@{npm,pypi,crates,go,github,debian} -- http://registry.npmjs.org/
	run jail --allow @nmp true
	assert_refused 'no group @nmp' '@npm @pypi'
}

@test "what cannot be enforced or read is refused in one line" {
	run jail --allow https://good.test/ true
	assert_refused 'is a URL'
	run jail --network open --deny bad.test true
	assert_refused 'deny cannot be enforced'
	run jail --publish 70000 true
	assert_refused 'not a port'
}

@test "TLS to an allowed host must name an allowed server" {
	prints hello get --allow good.test --allow also.test -- --connect-to ::good.test: https://also.test/greeting
	: >"$OUTSIDE_LOG"
	run get --allow good.test -- --connect-to ::good.test: https://bad.test/greeting
	assert_refused 'refused bad.test:443' '--allow bad.test'
	run get --allow good.test -- --insecure --connect-to ::good.test: https://192.0.2.1/greeting
	assert_refused 'did not say which server'
	refute_outside https
}

@test "a hello that comes a byte at a time is judged whole, and the server gets none of a refused one" {
	cat >hello.py <<-'END'
		import contextlib, socket, ssl, sys
		sent = ssl.MemoryBIO()
		with contextlib.suppress(ssl.SSLWantReadError):
		    ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_bio(ssl.MemoryBIO(), sent, server_hostname=sys.argv[1]).do_handshake()
		echo = socket.create_connection(("good.test", 7))
		echo.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
		for byte in (hello := sent.read()):
		    echo.send(bytes([byte]))
		sys.exit(echo.recv(len(hello), socket.MSG_WAITALL) != hello)
	END
	refute jail --allow good.test:7 python3 hello.py bad.test
	refute_outside tcp
	jail --allow good.test:7 python3 hello.py good.test
}

@test "a hello is judged under any record version, and refused behind another record, on any port" {
	cat >hello.py <<-'END'
		import contextlib, socket, ssl, sys
		sent = ssl.MemoryBIO()
		with contextlib.suppress(ssl.SSLWantReadError):
		    ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_bio(ssl.MemoryBIO(), sent, server_hostname=sys.argv[1]).do_handshake()
		rest = sent.read()[3:]
		for start in sys.argv[2:]:
		    with contextlib.suppress(ConnectionError), socket.create_connection(("good.test", 7)) as echo:
		        echo.sendall(bytes.fromhex(start) + rest)
		        if echo.recv(1):
		            print(start)
	END
	local odd_version=160000 after_alert=1503010002015a160301 after_empty=1603000000160301
	prints '' jail --allow good.test:7 sh -c "python3 hello.py bad.test $odd_version $after_alert $after_empty"
	refute_outside tcp
	prints $odd_version jail --allow good.test:7 python3 hello.py good.test $odd_version
}

@test "an urgent byte is passed on in its place, among small messages and in bulk" {
	cat >urgent.py <<-'END'
		import socket
		for size in 3, 60000:
		    echo = socket.create_connection(("good.test", 7), timeout=20)
		    echo.sendall(b"a" * size)
		    echo.send(b"!", socket.MSG_OOB)
		    echo.sendall(b"z" * size)
		    assert echo.makefile("rb").read(2 * size + 1) == b"a" * size + b"!" + b"z" * size
	END
	jail --allow good.test:7 python3 urgent.py
}

@test "at exit the jail names what was refused and the flag for it, also when nothing was allowed" {
	run jail sh -c 'curl -s http://one.test/; curl -s https://one.test/; curl -s http://two.test/'
	assert_refused 'refused one.test, two.test; to allow them: --allow one.test --allow two.test'
	assert_equal "$(<"$OUTSIDE_LOG")" ''

	run get --allow good.test -- http://good.test:8080/
	assert_refused 'refused good.test:8080; to allow it: --allow good.test:8080'
}

@test "the summary names a group where one fits, and has one line for each reason" {
	run jail --deny '*.bad.test' getent hosts registry.npmjs.org registry.yarnpkg.com pypi.org {a,b}.bad.test
	assert_equal "${#lines[@]}" 2
	assert_contains 'refused a.bad.test, b.bad.test: a deny rule covers it'
	assert_matches 'to allow them: --allow @npm --allow @pypi$'
	run jail getent hosts storage.googleapis.com
	assert_contains '--allow storage.googleapis.com'
}

@test "a service's name and npm's check for updates are not reported" {
	run jail --allow good.test getent hosts _http._tcp.good.test _mongodb._tcp.other.test
	assert_output ''
	run traffic_events
	assert_line 'refused resolve _http._tcp.good.test unlisted'
	prints false jail printenv NPM_CONFIG_UPDATE_NOTIFIER
	prints true jail --env NPM_CONFIG_UPDATE_NOTIFIER=true printenv NPM_CONFIG_UPDATE_NOTIFIER
}

@test "allowing the sandbox's own loopback points to host-port" {
	run -0 jail --dry-run --allow localhost:5432 --allow good.test true
	assert_contains 'use --host-port 5432'
	run -0 jail --dry-run --allow '[::1]:6379' true
	assert_contains 'use --host-port 6379'
	run -0 jail --dry-run --allow 127.0.0.1:6379 --allow good.test true
	refute_contains 'has no effect'
}

@test "the audit log has each allowed and refused name and connection" {
	run get --allow good.test -- http://good.test/ http://bad.test/ http://good.test:8080/ "http://$OUTSIDE4/"
	run traffic_events
	assert_line 'allowed resolve good.test'
	assert_line "allowed connect good.test $OUTSIDE4 80"
	assert_line 'refused resolve bad.test unlisted'
	assert_line 'refused connect good.test 8080 unlisted'
	assert_line "refused connect $OUTSIDE4 80 unlisted"
}

@test "a flood of refusals is counted in the log, and cut short in the summary" {
	run get --allow good.test -- 'http://good.test:[1001-3000]/'
	assert_equal "${#lines[@]}" 2
	assert_contains 'refused more than these'
	eventually no_gateway
	prints '2000 true' jq -rs 'map(select(.event == "refused")) | "\(map(.count // 1) | add) \(length < 1500)"' <(last_log)
}

@test "publish leads to a server on either loopback address of the jail" {
	start_jail --ro "$KIT" --publish 7001 --publish 7003:7002
	tell "busybox httpd -p 127.0.0.1:7001 -h $KIT/www && busybox httpd -p '[::1]:7002' -h $KIT/www"
	prints hello "${CURL[@]}" 'http://[::1]:7001/greeting'
	prints hello "${CURL[@]}" http://127.0.0.1:7003/greeting
	refute outside "${CURL[@]}" http://198.51.100.1:7001/greeting

	run jail --publish 7001 true
	assert_refused 'address already in use' '--publish HOSTPORT:7001'
}

@test "a published port is free again when the jail has ended" {
	for _ in {1..5}; do jail --publish 7001 true; done
}

@test "host-port opens one port of the host's loopback" {
	prints hello get --host-port 8000 -- http://localhost:8000/greeting
	refute get --host-port 8001 -- http://localhost:8000/greeting
}

@test "what a program sent just before the jail ended still arrives" {
	for word in first second third; do
		jail --allow "$OUTSIDE4:7" bash -c "echo $word >/dev/tcp/$OUTSIDE4/7"
		eventually grep "tcp $word" "$OUTSIDE_LOG"
	done
}

@test "an upload that the jail's end cuts short is reset, and so cannot pass for whole" {
	cat >upload.py <<-'END'
		import contextlib, socket, sys
		with socket.create_connection(("good.test", 9100)) as server, contextlib.suppress(TimeoutError):
		    server.sendall(bytes(1000))
		    server.settimeout(0.5)
		    while sys.argv[1] == "until-stalled":
		        server.send(bytes(1 << 20))
	END
	cat >late_reader.py <<-'END'
		import os, socket, time
		listener = socket.create_server(("", 9100))
		while client := listener.accept()[0]:
		    while not os.path.exists("read-now"):
		        time.sleep(0.05)
		    os.remove("read-now")
		    try:
		        print("whole:", len(client.makefile("rb").read()), flush=True)
		    except ConnectionResetError:
		        print("reset", flush=True)
	END
	background reader "${OUTSIDE[@]}" python3 late_reader.py
	eventually listening 9100
	upload() { jail --allow good.test:9100 python3 upload.py "$1" && eventually no_gateway && touch read-now; }

	upload little
	eventually prints 'whole: 1000' tail -1 /var/log/reader.log
	upload until-stalled
	eventually prints reset tail -1 /var/log/reader.log
}

@test "an upstream proxy is used, with its password, except for NO_PROXY" {
	printf '%s\n' 'Port 8888' 'Listen 127.0.0.1' 'BasicAuth me hunter2' 'LogLevel Connect' >/run/tinyproxy.conf
	background tinyproxy stdbuf -oL tinyproxy -d -c /run/tinyproxy.conf
	eventually socat /dev/null TCP:127.0.0.1:8888

	HTTPS_PROXY=http://me:hunter2@localhost:8888 NO_PROXY=also.test \
		prints $'hello\nhello' get --allow good.test --allow also.test -- https://{good,also}.test/greeting
	eventually grep 'CONNECT good.test:443' /var/log/tinyproxy.log
	refute grep also.test /var/log/tinyproxy.log

	HTTPS_PROXY=http://me:wrong@localhost:8888 refute get --allow good.test -- https://good.test/greeting
	HTTPS_PROXY=socks5://localhost run get --allow good.test -- https://good.test/greeting
	assert_refused 'HTTPS_PROXY is not http://'
}

@test "a name that only the proxy can resolve goes there, whichever addresses NO_PROXY lists" {
	background proxy socat -u TCP-LISTEN:8889,bind=127.0.0.1,fork,reuseaddr 'SYSTEM:head -n1'
	eventually socat /dev/null TCP:127.0.0.1:8889
	echo 'nameserver 198.51.100.1' >/etc/resolv.new && mv /etc/resolv.{new,conf}
	HTTPS_PROXY=http://127.0.0.1:8889 NO_PROXY=localhost,0.0.0.0 run get --allow good.test -- https://good.test/
	echo "nameserver $OUTSIDE4" >/etc/resolv.new && mv /etc/resolv.{new,conf}
	eventually grep 'CONNECT good.test:443' /var/log/proxy.log
}

@test "a jail with nothing allowed has no gateway and no firewall, until sandbox allow" {
	start_jail
	no_gateway
	prints '' nsenter --net --target "$(as_tester agent-runc state "$JAIL_ID" | jq .pid)" nft list tables
	refute tell 'curl -s http://good.test/'

	as_tester agent-runc sandbox allow "$JAIL_ID" good.test
	prints outside tell 'curl -s http://good.test/'
	refute tell 'curl -s http://bad.test/'
	last_log | jq -es 'any(.event == "granted" and .host == "good.test")'
}

@test "sandbox allow does not work from inside" {
	start_jail --allow good.test --rw /run/user/1500
	refute tell "XDG_RUNTIME_DIR=/run/user/1500 agent-runc sandbox allow $JAIL_ID bad.test"
	refute tell 'curl -s http://bad.test/'
}

@test "sandbox allow does not work under lockdown" {
	start_jail --lockdown
	run as_tester agent-runc sandbox allow "$JAIL_ID" good.test
	assert_refused lockdown
	refute tell 'curl -s http://good.test/'
}

@test "the gateway follows a resolv.conf that is replaced" {
	echo 'nameserver 198.51.100.1' >/etc/resolv.new && mv /etc/resolv.{new,conf}
	start_jail --allow good.test
	run tell 'curl -s http://good.test/'
	echo "nameserver $OUTSIDE4" >/etc/resolv.new && mv /etc/resolv.{new,conf}
	assert_failure
	prints outside tell 'curl -s http://good.test/'
}

@test "the gateway is outside the jail, without privilege or the caller's streams" {
	start_jail --allow good.test
	tell 'curl -s http://good.test/'
	refute tell 'pgrep gateway'
	run grep -E '^(CapPrm|NoNewPrivs|Seccomp):' "/proc/$(gateways)/status"
	assert_output $'CapPrm:\t0000000000000000\nNoNewPrivs:\t1\nSeccomp:\t2'
	prints $'/dev/null\n/dev/null' readlink "/proc/$(gateways)"/fd/{1,2}
}
