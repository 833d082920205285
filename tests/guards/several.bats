#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2034
# Containers that have more than one project bound.

load guards

setup_file() { open_door podman-rootless; }

@test "a second repository is guarded and swept like the project" {
	host 'git init -q ../other; cd ../other; echo secret >.env; touch .envrc'
	VOLUMES=("$BASE/other:/other")

	inside 'touch .mcp.json /other/.mcp.json; git -C /other config branch.main.rebase true; git -C /other config alias.x !x'
	prints '.mcp.json other/.git/config other/.mcp.json' set_aside
	prints true host 'git -C ../other config branch.main.rebase'
	assert_blocked 'grep -q secret /other/.env' 'echo >/other/.envrc' 'touch /other/.git/hooks/x' 'mv /other/.git /other/old'
}

@test "one that is read-only keeps its secrets, and is neither swept nor written through its copy" {
	host 'git init -q ../other; cd ../other; echo secret >.env; touch .envrc; git remote add origin https://secret@example.org/x'
	VOLUMES=("$BASE/other:/other:ro")
	local before
	before=$(ls -lRA --full-time ../other)

	prints '' inside "git -C /other config branch.main.rebase true; $(possible 'grep -q secret /other/.env /other/.git/config')"
	prints "$before" ls -lRA --full-time ../other
	prints '' set_aside
	inside 'grep -q secret /other/.env' "${UNGUARDED[@]}"
}

@test "a project inside another is guarded through both binds" {
	host 'mkdir -p apps/one/.vscode; cd apps/one; git init -q; echo secret | tee .env >../../.env; touch .envrc'
	VOLUMES=("$PROJECT:/all")
	cd apps/one

	inside 'git config branch.main.rebase true; touch .vscode/new /all/apps/one/.vscode/more' unprotect=/.vscode
	prints '' set_aside
	prints true host 'git config branch.main.rebase'
	assert_blocked 'grep -q secret /all/.env' 'grep -q secret /all/apps/one/.env' 'echo >/all/apps/one/.envrc' \
		'echo >.envrc' 'touch /all/.git/hooks/x' 'mv /all/apps/one /all/apps/two && mv /all/apps/two /all/apps/one'
}
