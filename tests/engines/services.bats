#!/usr/bin/env bats
# Services that start as root, change their files' owners and switch user: what agent-runc-compat is for.

load engines

SERVICES=localhost/services:1

setup_file() {
	start_engine podman
	load_image "$LAB_CACHE/services.tar"
}

serve() { engine run --detach --runtime agent-runc-compat "$@" 3>&- 4>&-; }

@test "Debian's nginx serves a client from a worker that is not root" {
	serve --name nginx -p 8080:80 "$SERVICES" nginx -g 'daemon off;'
	eventually outside curl --silent --fail http://198.51.100.1:8080/
	run outside curl --silent http://198.51.100.1:8080/
	assert_contains 'Welcome to nginx'
	run engine top nginx user
	assert_matches www-data
	engine stop nginx
	prints 0 engine wait nginx
}

@test "Debian's PostgreSQL serves a client, and keeps its data over a restart" {
	serve --name postgres -p 5432:5432 "$SERVICES" sh -ec 'cd /etc/postgresql/*/main
		echo "host all all 0.0.0.0/0 trust" >>pg_hba.conf
		trap "service postgresql stop; exit" TERM
		pg_conftool set listen_addresses "*"; service postgresql start; sleep 600 & wait'
	sql() { outside psql --host 198.51.100.1 --username postgres --quiet --tuples-only --no-align --command "$1"; }
	PATIENCE=60 eventually sql 'select 1'
	sql 'create table kept as select 42'
	engine restart postgres 3>&- 4>&-
	PATIENCE=60 eventually prints 42 sql 'table kept'
}

@test "under the agent profile the same nginx cannot start" {
	run -1 engine run --rm --runtime agent-runc "$SERVICES" nginx
	assert_contains 'Read-only file system'
}
