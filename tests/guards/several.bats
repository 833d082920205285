#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2034
# Containers that have more than one project bound.

load guards

setup_file() { open_door podman-rootless; }

@test "a second repository is guarded like the project" {
	host 'git init -q ../other; cd ../other; echo secret >.env; touch .envrc'
	VOLUMES=("$BASE/other:/other")

	assert_blocked 'grep -q secret /other/.env'
	assert_untouched '.mcp.json ../other/.envrc ../other/.git/hooks ../other/.git/config' '
		echo x | tee .mcp.json /other/.envrc /other/.git/hooks/x; git -C /other config alias.x !x'
	inside 'git -C /other config branch.main.rebase true'
	prints true host 'git -C ../other config branch.main.rebase'
}

@test "one that is read-only keeps its secrets, and does not change" {
	host 'git init -q ../other; cd ../other; echo secret >.env; git remote add origin https://secret@example.org/x'
	VOLUMES=("$BASE/other:/other:ro")

	assert_blocked 'grep -q secret /other/.env' 'grep -q secret /other/.git/config'
	prints '' inside "$(possible 'touch /other/new' 'touch /other/.envrc' 'git -C /other config branch.main.rebase true')"
}

@test "a project inside another is guarded through both binds" {
	host 'mkdir -p apps/one; cd apps/one; git init -q; echo secret | tee .env >../../.env; touch .envrc'
	VOLUMES=("$PROJECT:/all")
	cd apps/one

	assert_blocked 'grep -q secret /all/.env' 'grep -q secret /all/apps/one/.env'
	assert_untouched ".envrc .mcp.json $PROJECT/.git/hooks" 'echo x | tee /all/apps/one/.envrc .mcp.json /all/.git/hooks/x'
}

# The kernel drops an answer about the top directory that crosses the end of the server's search, which is long here.
@test "the first access to a second project succeeds while its server is still searching" {
	mount --mkdir -t tmpfs -o uid=1500,gid=1500,mode=755 tmpfs ../other
	host 'cd ../other; touch .envrc; echo two >file; seq 30000 | xargs mkdir'
	VOLUMES=("$BASE/other:/other")

	for _ in 1 2; do prints two inside 'cat /other/file'; done
}
