# shellcheck shell=bash disable=SC2034,SC2154
# Mock services on the mock internet, for any name, and ways to look at a gateway.

# shellcheck source=tests/helpers.bash
source /opt/lab/source/tests/helpers.bash

KIT=/var/tmp/kit

listening() { outside ss -Hltn "sport = $1" | grep -q .; }

start_https() {
	mkdir -p "$KIT/www"
	echo hello >"$KIT/www/greeting"
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=lab -keyout "$KIT/key.pem" \
		-addext subjectAltName=DNS:good.test,DNS:also.test,DNS:bad.test -out "$KIT/cert.pem" 2>/dev/null
	background https "${OUTSIDE[@]}" "$SOURCE/tests/gateway/https_server.py" "$KIT" "$OUTSIDE4"
	eventually listening 443
}

# A git repository, an npm package and a Python wheel.
publish_packages() (
	cd "$(mktemp -d)" || exit
	git init -q repo && git -C repo -c user.name=lab -c user.email=lab@lab.test commit -q --allow-empty -m first
	git clone -q --bare repo "$KIT/www/repo.git" && git -C "$KIT/www/repo.git" update-server-info
	chown -R tester: "$KIT/www/repo.git"

	mkdir -p package hello-1.dist-info "$KIT"/www/{npm,simple/hello}
	echo '{"name": "hello", "version": "1.0.0"}' >package/package.json
	tar -czf "$KIT/www/npm/hello.tgz" package
	jq '{name, "dist-tags": {latest: .version}, versions: {(.version): (. + {dist: {tarball: "https://good.test/npm/hello.tgz"}})}}' \
		package/package.json >"$KIT/www/npm/hello"

	printf '%s\n' 'Metadata-Version: 2.1' 'Name: hello' 'Version: 1' >hello-1.dist-info/METADATA
	printf '%s\n' 'Wheel-Version: 1.0' 'Root-Is-Purelib: true' 'Tag: py3-none-any' >hello-1.dist-info/WHEEL
	touch hello-1.dist-info/RECORD
	python3 -m zipfile -c "$KIT/www/simple/hello/hello-1-py3-none-any.whl" hello-1.dist-info
)

start_ssh() {
	ssh-keygen -q -t ed25519 -N '' -f /run/host-key
	ssh-keygen -q -t ed25519 -N '' -f "$KIT/id"
	chmod 644 "$KIT/id"
	mkdir -p /run/sshd
	background sshd "${OUTSIDE[@]}" /usr/sbin/sshd -D -e -f /dev/null -h /run/host-key -p 22 -p 2222 \
		-o AuthorizedKeysFile="$KIT/id.pub" -o StrictModes=no
	eventually listening 22
}

start_postgres() {
	local data bin=(/usr/lib/postgresql/*/bin)
	data=$(new_dir tester)
	as_tester "${bin[-1]}/initdb" --no-sync --username postgres "$data" &>/dev/null
	echo 'host all all all trust' >"$data/pg_hba.conf"
	background postgres "${OUTSIDE[@]}" "${AS_TESTER[@]}" "${bin[-1]}/postgres" -D "$data" -h '*' -k ''
	background postgres-other "${OUTSIDE[@]}" socat TCP-LISTEN:5433,fork,reuseaddr TCP:127.0.0.1:5432
	eventually "${bin[-1]}/pg_isready" -h "$OUTSIDE4"
}

# start_services CLIENT...: what those programs of `clients` need.
start_services() {
	cd / || return
	start_https
	publish_packages
	start_ssh
	[[ $* != *psql* ]] || start_postgres
	install -m 755 "$SOURCE/tests/gateway/clients" "$ROOTFS/bin/reach" "$KIT"
}

# set_profile JSON: the operator's policy, which reaches the runtime under every engine.
set_profile() { install -D -m 644 /dev/stdin /etc/agent-runc/profiles/agent.json <<<"$1"; }

gateways() { pgrep --full '^agent-runc-gateway '; }
no_gateway() { ! gateways; }

# jail ARGS...: as tester, in a project of its own.
enter_project() { cd "$(new_dir tester)" || return; }
jail() { as_tester agent-runc jail "$@"; }

# refute_outside TEXT: the mock internet has seen nothing that holds TEXT.
refute_outside() { refute grep -F -- "$1" "$OUTSIDE_LOG"; }
