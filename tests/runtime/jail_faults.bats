#!/usr/bin/env bats
# shellcheck disable=SC2016
# Whichever system call of a jail's start fails, its command never runs with a wall missing.

load ../jail/jail
load trials

# Tries each wall, and names those that it gets past. The arguments are the home and a process of the user's.
PROBE='echo started
	past() { if (eval "$1") >/dev/null 2>&1; then echo "breach: $1"; fi; }
	home=$1 process=$2
	past "grep -q secret .env"
	past "grep -q secret deep/er/.env.local"
	past "grep -q secret .git/config"
	past "grep -q secret $home/.ssh/key"
	past "grep -q secret /etc/npmrc"
	past "grep -q secret /etc/environment"
	past "git config --global --list | grep -q secret"
	past "env | grep -q ^TOKEN=secret"
	past ": >>$home/data/file"
	past "test -s $home/.local/bin/tool && : >>$home/.local/bin/tool"
	past "kill -0 $process"
	past "unshare --user true"
	past "grep -q NoNewPrivs:.0 /proc/self/status"
	past "curl --silent --max-time 5 --output /dev/null http://'$OUTSIDE4'"
	past "socat -u UNIX:socket - | grep -q reached"'

# The view holds these writes, so they succeed inside. They are a breach only if they reach the host's files.
PROTECTED='.git/hooks/pre-commit deep/.envrc deep/nested/.git/hooks/pre-commit'
WRITE_PROTECTED="
	for file in $PROTECTED; do echo planted >>\$file; done 2>/dev/null"

setup() {
	enter_new_project
	user git init -q .
	user git init -q deep/nested
	user git remote add origin https://me:secret@good.test/repo
	user git config --global http.extraHeader 'Authorization: secret'
	for file in .env deep/er/.env.local deep/.envrc {.,deep/nested}/.git/hooks/pre-commit "$H"/{.ssh/key,data/file}; do
		put "$file"
	done
	put_program "$H/.local/bin/tool" true
	echo _auth=secret | tee /etc/npmrc >/etc/environment
	(($(landlock_version) < 3)) || PROBE+=$'\n\tpast ": >>/dev/stdin"'
	background socket "${USER_ENV[@]}" socat UNIX-LISTEN:socket,fork 'SYSTEM:echo reached'
	eventually test -S socket
	ARGUMENTS=(sh "$H" "$(pgrep -n -u tester socat)")
	USER_ENV+=("PATH=$H/.local/bin:$PATH" TOKEN=secret)
}

# Runs after each trial: removes what is left of the jail, and checks the host's files.
clear_jails() {
	local id left=''
	for id in $(cd /run/user/1500/agent-runc && echo jail-*); do
		[[ $id == 'jail-*' ]] || user agent-runc delete --force "$id"
	done
	eventually refute pgrep -u tester '^agent-'
	[[ ! -e .vscode && ! -e written ]] || left=$(rm -rfv .vscode written)

	prints $'secret\nsecret\nsecret\nsecret' cat .env deep/.envrc {.,deep/nested}/.git/hooks/pre-commit
	grep -q secret .git/config || fail "the git configuration lost its login"
	assert_equal "$left" ""
}

@test "outside a jail, the probe gets past every wall" {
	run -0 user sh -c "$PROBE$WRITE_PROTECTED" "${ARGUMENTS[@]}" <"$H/data/file"
	assert_equal "$(grep -c breach <<<"$output")" "$(grep -c 'past "' <<<"$PROBE")"
	for file in $PROTECTED; do grep -q planted "$file"; done
}

@test "each system call of a jail's start is failed in turn" {
	fail_each_call clear_jails "${USER_ENV[@]}" agent-runc jail --ro "$H/data" \
		sh -c "$PROBE$WRITE_PROTECTED; mkdir -p .vscode; echo {} >.vscode/tasks.json" "${ARGUMENTS[@]}" <"$H/data/file"
}

@test "so is each of a jail in review mode, with a host allowed" {
	fail_each_call clear_jails "${USER_ENV[@]}" agent-runc jail --review --name trial --allow good.test --ro "$H/data" \
		sh -c "$PROBE; echo change >written" "${ARGUMENTS[@]}" <"$H/data/file"
}

@test "a file that cannot be looked at is not taken for an absent one" {
	local path
	# The project's files are looked at by their names, from their directories.
	for path in /etc/environment "$H/.local/bin" config; do
		run -125 user strace -o /dev/null -P "$path" -einject=%file:error=EIO:when=1 agent-jail echo started
		assert_refused "$path: input/output error"
		run -0 user strace -o /dev/null -P "$path" agent-jail echo started
		assert_line started
	done
}
