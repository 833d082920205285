#!/usr/bin/env bats
# shellcheck disable=SC2016
# The host puts new files under guarded names while a sandbox runs, as editors and git do.

load guards

setup_file() {
	start_engine podman-rootless
	export DOOR=jail
}

# ask SCRIPT: run it in the sandbox that `serve` started, and print what it printed.
ask() {
	timeout 30 sh -c 'echo "$1" >ask; cat answer' sh "$1"
}

# serve [KEY=VALUE]...
serve() {
	as_tester mkfifo ask answer
	inside 'while script=$(cat ask); [ "$script" != end ]; do sh -c "$script" >answer 2>&1 || :; done' "$@" 3>&- &
	SERVER=$!
	prints ready ask 'echo ready'
}

teardown() { [[ ! -p ask ]] || finish; }

finish() {
	timeout 30 sh -c 'echo end >ask'
	wait "$SERVER"
	rm ask answer
}

assert_guards_return() {
	host 'mkdir app; echo old | tee .env app/.env >.envrc'
	serve
	host 'echo secret >new; mv new .env; mv app/.env app/backup; echo secret >app/.env; rm app/backup
		cp .env .env.swp; cp .env .env~; echo mine >new; mv new .envrc; git config branch.other.rebase false'
	eventually prints '' ask 'cat .env app/.env .env.swp .env~'
	eventually prints link ask '! (: >>.envrc) 2>/dev/null && test -L .git/config && echo link'
	prints '' ask "git config core.fsmonitor '$(trap_command)'"
	host 'git status'
	assert_not_sprung
	finish
	prints '' inside 'cat .env~'
	prints $'secret\nsecret' cat .env app/.env

	serve "${UNGUARDED[@]}"
	prints secret ask 'cat .env'
	finish
}

@test "in the jail, a replaced secret is masked again and a replaced setting protected again" {
	assert_guards_return
}

@test "so they are under an engine" {
	DOOR=podman-rootless
	assert_guards_return
}

@test "a secret that is written in place keeps its mask throughout" {
	host 'echo old >.env'
	serve
	local mount
	mount=$(ask 'grep /.env /proc/self/mountinfo')
	host 'echo secret >.env'
	prints "${mount:?}" ask 'cat .env; grep /.env /proc/self/mountinfo'
}

@test "under lockdown a token that the host adds stays outside, and the host's new files stay where they are" {
	serve profile=lockdown
	host 'git remote add origin https://secret@example.org/code; touch .envrc'
	eventually prints link ask 'test -L .git/config && ! grep secret .git/config && echo link'
	finish
	test -e .envrc
	grep secret .git/config
}

@test "a secret of the system's is masked again, also in root's jail" {
	echo KEY=old >/etc/environment
	as_tester mkfifo ask answer
	agent-runc jail sh -c 'while script=$(cat ask); [ "$script" != end ]; do sh -c "$script" >answer; done' 3>&- &
	SERVER=$!
	prints ready ask 'echo ready'
	for file in environment shadow issue; do
		echo new >/etc/new
		mv /etc/new "/etc/$file"
	done
	eventually prints /etc/issue ask 'grep -l new /etc/environment /etc/shadow /etc/issue'
	finish
}
