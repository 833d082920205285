# Files, flags and annotations, and who may loosen what.
# shellcheck disable=SC2016,SC2154

load policy

memory=.config.linux.resources.memory.limit/1048576

@test "later layers win, and explain says which asked" {
	use_project
	asked='.changes[] | select(.key == "memory").layer'
	write_profile system agent '{"memory": "50M"}'
	plan_gives /etc/agent-runc/profiles/agent.json "$asked"
	write_profile user agent '{"memory": "60M"}'
	plan_gives 60 $memory
	write_project_file '{"memory": "30M"}'
	plan_gives "$PROJECT/.agent-runc.json" "$asked"
	plan_gives 70 $memory --memory=70M
	annotate memory 10M
	plan_gives annotation "$asked" --memory=70M
}

@test "a link's name picks a profile, which may extend another" {
	write_profile system base '{"extends": "compat", "memory": "5M", "env": ["A=1"]}'
	write_profile user mine '{"extends": "base", "env": "B=2"}'
	ln -s "$(command -v agent-runc)" agent-runc-mine
	RUNTIME=./agent-runc-mine plan_gives '[5,null,["PATH=/bin","A=1","B=2"]]' "[$memory, .config.root.readonly, .config.process.env]"
}

@test "a profile that names no base starts from agent and its files" {
	write_profile system agent '{"memory": "5M"}'
	write_profile user mine '{}'
	plan_gives '[5,true]' "[$memory, closed]" --profile mine
}

@test "an unknown profile, a circle and an endless chain are refused" {
	refuses 'no profile "nope"' --profile nope
	refuses 'bad profile' --profile ../nope
	write_profile user a '{"extends": "b"}'
	refuses "no profile \"b\", which $HOME/.config/agent-runc/profiles/a.json extends" --profile a
	write_profile user b '{"extends": "a"}'
	refuses 'a -> b -> a' --profile a
	for i in {1..9}; do write_profile user "p$i" "{\"extends\": \"p$((i + 1))\"}"; done
	refuses 'more than 8' --profile p1
	write_profile user off '{"extends": "oci"}'
	refuses 'no policy to apply or extend' --profile off
}

@test "a mistake in a file stops the start, and is named with its file and line" {
	write_profile user agent $'{\n// why\n"netwrok": "none"}'
	refuses "$HOME/.config/agent-runc/profiles/agent.json: line 3: unknown key \"netwrok\"; the nearest is \"network\""
	write_profile user agent $'{\n"memory": "lots"}'
	refuses 'agent.json: line 2: bad value "lots" for memory'
}

@test "a cloned project's file loosens nothing, and what was held back is printed" {
	use_project
	clean=$(plan .config)
	write_project_file '{"extends": "compat", "network": "open", "root": "writable", "rw": ["/etc"], "ro": ["~"],
		"env": ["HOME", "A=1"], "capabilities": ["KILL"], "nested": true, "pids": 99999, "scratch-size": "9G",
		"permit": ["privileged"], "project": "/usr", "delegate": ["network"]}'
	plan_gives "$clean" .config
	run agent-runc explain
	assert_contains "$PROJECT/.agent-runc.json: held back network=open, root=writable"
	assert_contains 'agent-runc trust'
	write_project_file '{"extends": "oci"}'
	plan_gives "$clean" .config
}

@test "nor can it undo a later setting by repeating an earlier one" {
	use_project
	write_profile user agent '{"env": ["MODE=loose", "MODE=strict"]}'
	write_project_file '{"env": ["MODE=loose"]}'
	plan_gives '["PATH=/bin","MODE=strict"]' .config.process.env
}

@test "a cloned project's file tightens at once, up to lockdown" {
	use_project
	write_profile user agent "{\"network\": \"open\", \"rw\": [\"$(new_dir)\"]}"
	state='[closed, any(.config.mounts[]; .type == "bind" and (read_only | not))]'
	plan_gives '[false,true]' "$state"
	write_project_file '{"network": "none"}'
	plan_gives '[true,true]' "$state"
	write_project_file '{"extends": "lockdown"}'
	plan_gives '[true,false]' "$state"
}

@test "trust accepts that content in that directory, and nothing else" {
	use_project
	write_project_file '{"network": "open"}'
	run agent-runc trust "$PROJECT"
	assert_line '  network=open'
	assert_equal "$(ls -A "$PROJECT")" .agent-runc.json
	plan_gives false closed

	copy=$(new_dir)
	cp "$PROJECT/.agent-runc.json" "$copy"
	plan_gives true closed --project "$copy"
	echo >>"$PROJECT/.agent-runc.json"
	plan_gives true closed
}

@test "the working directory neither sheds a project's file nor picks a trusted one over that at /workspace" {
	other=$(new_dir)
	add_bind "$PROJECT" /workspace
	add_bind "$other" /other
	write_project_file '{"memory": "30M"}'
	echo '{"network": "open"}' >"$other/.agent-runc.json"
	agent-runc trust "$other"
	edit_config '.process.cwd = "/other"'
	plan_gives '[30,true]' "[$memory, closed]"
	run agent-runc explain
	assert_contains 'held back network=open; an image can choose'
	edit_config '(.mounts[] | select(.destination == "/workspace")).destination = "/src"'
	plan_gives '[30,false]' "[$memory, closed]"
}

@test "trust given with XDG_STATE_HOME also reaches an engine that hides the variable" {
	use_project
	write_project_file '{"network": "open"}'
	XDG_STATE_HOME=$HOME/state agent-runc trust "$PROJECT"
	XDG_STATE_HOME=$HOME/state plan_gives false closed
	plan_gives false closed
}

@test "root keeps nothing in a user's home, and a home that cannot be written is named with its remedy" {
	chown tester: "$HOME"
	agent-runc init "$PROJECT"
	prints '' ls -A "$HOME"
	compgen -G '/root/.local/state/agent-runc/marked/*'
	as_tester env HOME="$HOME" agent-runc trust "$PROJECT"
	test -d "$HOME/.local/state/agent-runc"
	for home in /nonexistent /dev/null; do
		run as_tester env HOME="$home" agent-runc trust "$PROJECT"
		assert_refused "cannot create $home/.local" 'set HOME or XDG_STATE_HOME'
	done
}

@test "trust refuses a missing or broken file" {
	run agent-runc trust "$PROJECT"
	assert_refused 'agent-runc init'
	write_project_file '{"network": "opne"}'
	run agent-runc trust "$PROJECT"
	assert_refused 'line 1'
}

@test "even a trusted project's file delegates nothing" {
	use_project
	write_project_file '{"delegate": ["network"]}'
	agent-runc trust "$PROJECT"
	annotate network open
	run agent-runc explain
	assert_failure
	assert_contains 'refusing the annotation'
}

@test "a project's file that is a link, a FIFO or huge is refused without being quoted" {
	use_project
	echo '{"dummy-secret": 1}' >"$HOME/private"
	ln -s "$HOME/private" "$PROJECT/.agent-runc.json"
	refuses 'not a regular file'
	rm "$PROJECT/.agent-runc.json"
	mkfifo "$PROJECT/.agent-runc.json"
	refuses 'not a regular file'
	rm "$PROJECT/.agent-runc.json"
	truncate -s 1T "$PROJECT/.agent-runc.json"
	refuses 'larger than the limit'
}

@test "text from a project's file cannot steer the terminal" {
	use_project
	write_project_file '{"ro": ["/a\u001b[2J\nb"]}'
	run agent-runc explain
	assert_contains '/a\x1b[2J\x0ab'
	refute_contains $'\e'
}

@test "an annotation tightens, and loosens only what the operator delegates" {
	annotate network none
	plan_gives true closed --network open
	annotate network open
	refuses 'refusing the annotation agent-runc.network=open'
	write_profile system agent '{"delegate": ["network"]}'
	plan_gives false closed
	annotate nested true
	refuses delegate
	annotate delegate nested
	refuses 'only a policy file'
	annotate profile oci
	refuses 'unknown key "profile"'
}

@test "an annotation cannot choose the project" {
	annotate project "$PROJECT"
	refuses 'refusing the annotation'
}

@test "no layer opens the network under lockdown" {
	export RUNTIME=agent-runc-lockdown
	use_project
	refuses lockdown --network open
	refuses lockdown --project-mode write
	write_profile system lockdown '{"extends": "agent", "network": "open", "delegate": ["network"]}'
	write_project_file '{"network": "open"}'
	agent-runc trust "$PROJECT"
	plan_gives '[true,true]' '[closed, (at("/w") | read_only)]'
	annotate network open
	run agent-runc-lockdown explain
	assert_failure
	assert_contains 'refusing the annotation'
}

@test "lockdown takes what tightens from the default profile's files, and quietly leaves the rest" {
	use_project
	touch "$PROJECT"/{key.pem,.env}
	state="[$memory, closed, (.changes[] | select(.key == \"mask\").what | scan(\"key.pem|[.]env\"))]"
	write_profile user agent '{"memory": "5M", "mask": ["*.pem"], "unmask": [".env"], "network": "open"}'
	plan_gives '[5,false,"key.pem"]' "$state"
	RUNTIME=agent-runc-lockdown plan_gives '[5,true,".env","key.pem"]' "$state"
	prints '' bash -c 'agent-runc-lockdown explain 2>&1 >/dev/null'
	write_profile user lockdown '{"memory": "7M"}'
	RUNTIME=agent-runc-lockdown plan_gives '[7,true,".env","key.pem"]' "$state"
}

@test "a key of the jail's is refused as an engine's flag, and passed over in a shared file" {
	refuses 'only for the jail' --home cow
	write_profile user agent '{"home": "cow"}'
	run agent-runc explain
	assert_success
	assert_contains 'only for the jail'
}

@test "init writes a file that sets nothing, and never replaces one" {
	use_project
	clean=$(plan .config)
	agent-runc init "$PROJECT"
	run agent-runc explain
	refute_contains 'held back'
	plan_gives "$clean" .config
	sed -i 's|// "memory"|"memory"|' "$PROJECT/.agent-runc.json"
	agent-runc init "$PROJECT"
	plan_gives 4096 $memory
	run agent-runc init "$HOME"
	assert_refused 'a home'
}

@test "the schema and the manual have every key that --help has" {
	keys=$(agent-runc schema | jq -r '.properties | keys[] | select(. != "$schema")')
	help=$(agent-runc --help)
	for key in $keys; do
		grep -qF "\`$key\`" "$SOURCE/docs/policy.md" || fail "docs/policy.md lacks $key"
		[[ $key == extends || $key == delegate || $key == mcp || $help == *"--$key "* ]] || fail "--help lacks $key"
	done
	prints '["none","open"]' jq -c .properties.network.enum <(agent-runc schema)
}
