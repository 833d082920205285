#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2034

load agents

setup_file() {
	start_api
	install "$SOURCE/tests/agents/mcp.js" /usr/local/bin/mcp
	mount --mkdir --bind "$NPM/mcp/lib/node_modules" /usr/local/node_modules
	background mcp "${OUTSIDE[@]}" mcp http /run/api.pem "$OUTSIDE4"
	eventually curl -s https://api.test:8443
}

PING='{"jsonrpc": "2.0", "id": 1, "method": "ping"}'

list_servers() { put_profile agent "{\"mcp\": [$1]}"; }

# call SERVER SCRIPT [FLAG...]
call() { jail "${@:3}" mcp call "$2" /run/mcp/bridge "$1"; }

supervisors_have_ended() { ! pgrep -f '^[^ ]*agent-runc serve-mcp'; }

@test "a real client calls a stdio server, whose jail has its own policy" {
	VARIABLES=("MY_KEY=$KEY")
	put file "of the project"
	list_servers '{"name": "shell", "command": ["mcp", "stdio"], "policy": {"allow": ["mine.test"], "env": "MY_KEY"}}'
	run -0 call shell "curl -s mine.test; curl -s other.test; cat $PROJECT/file; echo \$MY_KEY; ls /run/mcp"
	assert_output $'outside\n'"$KEY"

	run -6 jail curl -s mine.test
	# The search runs once the server has answered.
	prints "" jail sh -c "{ echo '$PING'; sleep 100; } | /run/mcp/bridge shell >/tmp/pong &
		until [ -s /tmp/pong ]; do sleep .05; done; $(key_search)"
	run -0 audit_lines 'select(.action == "mcp") | .event + " " + .host'
	assert_line "allowed shell"
	eventually supervisors_have_ended
}

@test "a server gets the project only if it is listed so, and no more of it than the agent" {
	list_servers '{"name": "reader", "command": ["mcp", "stdio"], "project": "read-only"},
		{"name": "writer", "command": ["mcp", "stdio"], "project": "write"}'
	put file text
	put .env hidden
	prints text call reader "cat $PROJECT/file $PROJECT/.env; touch $PROJECT/new"
	call writer "touch $PROJECT/new" --project-mode read-only
	refute test -e new
	call writer "touch $PROJECT/new"
	test -e new
}

@test "the agent's masks, protections and project mode bind a server too" {
	list_servers '{"name": "sh", "command": ["sh"], "project": "write", "policy": {"project-mode": "write"}}'
	put key.pem private
	put Makefile old
	local script="cd $PROJECT; cat key.pem; echo new >Makefile; cat Makefile"
	prints new jail --mask '*.pem' --protect /Makefile /run/mcp/bridge sh <<<"$script"
	prints old cat Makefile
	as_user agent-runc sandbox discard
	prints $'private\nold' jail --project-mode read-only /run/mcp/bridge sh <<<"$script"
	prints $'private\nnew' jail /run/mcp/bridge sh <<<"$script"
	prints new cat Makefile
}

@test "a server starts beside the agent's named sandbox, with a home of its own" {
	put_profile agent '{"name": "box", "mcp": [{"name": "sh", "command": ["sh"]}]}'
	jail sh -c 'echo planted >~/file'
	prints $'planted\nend' jail sh -c 'cat ~/file; echo "cat ~/file; echo end" | /run/mcp/bridge sh'
}

@test "a server's program cannot be a link on PATH into the project" {
	put server $'#!/bin/sh\necho planted'
	chmod +x server
	ln -s "$PROJECT/server" /usr/local/bin/linked
	list_servers '{"name": "linked", "command": ["linked"], "project": "read-only"}'
	run -125 jail true
	assert_refused "could rewrite /usr/local/bin/linked"
	prints planted jail --project-mode read-only /run/mcp/bridge linked </dev/null
}

@test "a real client calls an HTTP server, which gets the key" {
	VARIABLES=("MY_KEY=$KEY")
	list_servers '{"name": "far-one", "url": "https://api.test:8443/mcp", "variable": "MY_KEY"},
		{"name": "open", "url": "https://other.test:8443/mcp"}'
	prints "Bearer $KEY" jail sh -c 'mcp call "echo \$AUTHORIZATION" $MCP_FAR_ONE_URL'
	prints "[]" jail sh -c 'mcp call "echo [\$AUTHORIZATION]" $MCP_OPEN_URL'
	audit_lines 'select(.action == "secret") | .host' | grep -qx api.test
}

@test "an unlisted server cannot be reached" {
	list_servers '{"name": "shell", "command": ["mcp", "stdio"]}, {"name": "far", "url": "https://api.test:8443/mcp"}'
	run -1 jail /run/mcp/bridge other
	assert_refused "lists no stdio MCP server called other"
	run -1 jail sh -c 'mcp call true ${MCP_FAR_URL%/mcp}/other'
	assert_contains unlisted-path

	local direct=(--env NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt mcp call "echo reached" https://api.test:8443/other)
	run -1 jail "${direct[@]}"
	prints reached jail --allow api.test:8443 "${direct[@]}"
}

@test "a project's file lists servers only once it is trusted" {
	put .agent-runc.json '{"mcp": [{"name": "shell", "command": ["mcp", "stdio"]}]}'
	run -1 jail test -e /run/mcp
	as_user agent-runc trust
	prints reached call shell "echo reached"
}

@test "a server does not run what the agent can write" {
	put bin/mcp $'#!/bin/sh\necho planted'
	chmod +x bin/mcp
	list_servers '{"name": "shell", "command": ["node", "'"$PROJECT"'/bin/mcp"]}'
	run -125 jail true
	assert_refused "could rewrite"

	list_servers '{"name": "shell", "command": ["mcp", "stdio"], "project": "read-only"}'
	VARIABLES=("PATH=$PROJECT/bin:$PATH")
	prints "$USER_HOME" jail /usr/local/bin/mcp call pwd /run/mcp/bridge shell
}

@test "a file of the project is found however a server's command spells it, and a directory is let through" {
	PROJECT="$USER_HOME/my work"
	put "$PROJECT/sub dir/x.js" code
	put "$USER_HOME/outside/sub dir/x.js" code
	cd "$PROJECT"
	local server path='sub dir/x.js'
	for server in '["cat", "--config=@/%"]' '["cat", "-c@/%"]' '["cat", "file://@/%"]' '["cat", "/a,@/%,/b"]' \
		'["sh", "-c", "cat \"@/%\" -"]' '["cat", "#/%"]' '["cat", "--config=~/#/%"]' '["cat", "--config=@/later"]' \
		'["cat"], "policy": {"env": "NODE_OPTIONS=--require @/%"}'; do
		server="{\"name\": \"a\", \"command\": ${server//%/$path}}"
		server=${server//@/$USER_HOME/#}
		list_servers "${server//#/my work}"
		run -125 jail true
		assert_refused "could rewrite $PROJECT/"
		list_servers "${server//#/outside}"
		jail true
	done
	list_servers '{"name": "a", "command": ["cat", "--root='"$PROJECT"'/sub dir", "'"$PROJECT"' --flag"]}'
	jail true
}

@test "a server that cannot start is told of, and one that will not end is ended" {
	list_servers '{"name": "broken", "command": ["no-such-program"]},
		{"name": "stubborn", "command": ["sh", "-c", "trap \"\" TERM; echo up; exec sleep 4321"]}'
	run -1 jail /run/mcp/bridge broken </dev/null
	assert_refused "agent-runc audit"
	eventually grep -rq mcp-failed "$STORE/audit"

	jail sh -c '/run/mcp/bridge stubborn >out & until grep -q up out; do sleep .05; done' </dev/null
	eventually supervisors_have_ended
	eventually refute pgrep -fx "sleep 4321"
	eventually prints "" find /run/user/1500/agent-runc /tmp -maxdepth 1 -name 'jail-*' -o -name 'agent-runc-mcp.*'
}

@test "a badly described server is refused with its line" {
	list_servers '{"name": "a", "command": ["x"], "url": "https://api.test"}'
	run -125 jail true
	assert_refused "line 1" "either a command"
	list_servers '{"name": "a", "command": ["x"], "policy": {"alow": "api.test"}}'
	run -125 jail true
	assert_refused "line 1" '"allow"'
}

@test "a container under Podman reaches a stdio server on the host" {
	[[ -z ${SANITIZE-} ]] || skip "an image needs the static bridge"
	load ../engines/engines
	start_engine podman
	mkdir -p /etc/agent-runc/profiles
	echo '{"mcp": [{"name": "up", "command": ["tr", "a-z", "A-Z"]}]}' >/etc/agent-runc/profiles/agent.json
	prints HELLO engine --runtime agent-runc run --rm --user 1234 "$IMAGE" sh -c 'echo hello | /run/mcp/bridge up'
}

@test "the supervisor is the command that the plan names, and refuses to be started by hand" {
	list_servers '{"name": "sh", "command": ["sh"]}'
	prints 'serve-mcp' jq -r '.config.agentRunc.agent.mcpSupervisor[1]' <(jail --dry-run --format json true)
	jail sh -c 'until test -e seen; do sleep .05; done' </dev/null 3>&- &
	eventually refute supervisors_have_ended
	touch seen
	wait $!

	run as_user agent-runc serve-mcp /tmp id sh </dev/null
	assert_refused 'needs a listening socket'
}
