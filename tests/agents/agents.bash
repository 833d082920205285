# shellcheck shell=bash disable=SC2034,SC2154
# A mock API on the mock internet, and for each test a home and a project of tester's.

# shellcheck source=tests/helpers.bash
source /opt/lab/source/tests/helpers.bash

KEY=dummy-key-7c1f09b2e4
CERTIFICATE=/run/api.crt
API_LOG=/run/api.log
NPM=$LAB_CACHE/npm

# make_certificate FILE NAME...: FILE.crt, which is its own authority, and FILE.pem with the key too.
make_certificate() {
	local names
	names=$(printf ',DNS:%s' "${@:2}")
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=mock \
		-addext "subjectAltName=IP:$OUTSIDE4$names" -keyout "$1.pem" -out "$1.crt" 2>/dev/null
	cat "$1.crt" >>"$1.pem"
}

# The lab's own trust is left with this one certificate, since engines do not pass on SSL_CERT_FILE.
start_api() {
	make_certificate /run/api api.test other.test api.anthropic.com {api,auth}.openai.com \
		platform.claude.com generativelanguage.googleapis.com
	rm /etc/ssl/certs/ca-certificates.crt
	cp "$CERTIFICATE" /etc/ssl/certs/ca-certificates.crt
	background api "${OUTSIDE[@]}" python3 -B "$SOURCE/tests/agents/mock_api.py" /run/api.pem "$OUTSIDE4"
	eventually test -e "$API_LOG"
}

setup() {
	USER_HOME=$(new_dir tester)
	PROJECT=$(new_dir tester)
	STORE=$USER_HOME/.local/state/agent-runc
	VARIABLES=()
	rm -rf /etc/agent-runc
	: >"$API_LOG"
	cd "$PROJECT" || return
}

# as_user CMD...: as tester, with the test's home and $VARIABLES.
as_user() { as_tester HOME="$USER_HOME" "${VARIABLES[@]}" "$@"; }

jail() { as_user timeout 100 agent-jail "$@"; }

# put PATH TEXT: a file of tester's, with its directories.
put() {
	as_tester mkdir -p "$(dirname "$1")"
	as_tester tee "$1" <<<"$2" >/dev/null
}

put_profile() { put "$USER_HOME/.config/agent-runc/profiles/$1.json" "$2"; }

# api_saw FILTER: what jq makes of the list of requests.
api_saw() { jq -crs "$1" "$API_LOG"; }

# api_header NAME: each value of that header that the API has seen.
api_header() { api_saw "[.[].headers[] | select(startswith(\"$1: \")) | sub(\"^[^ ]* \"; \"\")] | unique[]"; }

audit_lines() { cat "$STORE"/audit/*.jsonl | jq -cr "$1"; }

# A script that prints where the sandbox can find the key, which it spells so as not to find itself.
key_search() {
	cat <<-END
		grep -rlas '${KEY%?}[${KEY: -1}]' /proc/[0-9]*/environ /proc/[0-9]*/cmdline /proc/[0-9]*/mountinfo \\
			"\$HOME" /tmp /run /etc .
		true
	END
}

# Not by grep's status, which is 2 if a file vanishes, whatever it has found.
refute_key_in() { assert_equal "$(grep -rlas -D skip "$KEY" "$@")" ''; }
