#!/usr/bin/env bats
# The installed man pages, and completion in real shells.

load ../helpers

setup() {
	cd "$(new_dir)" || return
	mkdir some-directory
	touch some-file
}

page() { MANWIDTH=200 man "$1"; }

@test "the man pages are valid, with nothing left to fill in" {
	for page in /usr/local/share/man/man{1/agent-runc.1,1/agent-jail.1,5/agent-runc.json.5}; do
		run -0 groff -man -ww -z "$page"
		assert_output ''
		refute grep -E '@[a-z-]+@' "$page"
	done
}

@test "every command, flag and key is in its man page" {
	page agent-runc >runtime
	page agent-jail >jail
	page agent-runc.json >policy
	for command in $(agent-runc complete agent-runc '' | cut -f1); do
		grep -qE "^   $command( |$)" runtime || fail "$command is missing"
		agent-runc "$command" --help
	done | grep -oE '^ +(-., )?--[a-z0-9-]+' | grep -oE -- '--.*' | sort -u >flags
	(($(wc -l <flags) > 60))
	while read -r flag; do grep -qF -- "$flag" runtime || fail "$flag is missing"; done <flags
	grep -q -- --lockdown jail
	grep -q -- --allow jail
	for key in $(agent-runc schema | jq -r '.properties | del(.["$schema"]) | keys[]'); do
		grep -qE "^ +$key " policy || fail "$key is missing"
	done
}

# Each line is typed, then a tab, and must then end so.
check_completions() {
	local steps=() typed completed
	while IFS='>' read -r typed completed; do
		# Ctrl-A and "echo" turn the completed line into output.
		steps+=('expect:ready% ' "send:$typed\\t\\x01echo got \\n" "expect:got $completed")
	done <<-END
		agent-runc doc>agent-runc doctor
		agent-runc --log x --debug setup pod>agent-runc --log x --debug setup podman
		agent-runc sandbox disc>agent-runc sandbox discard
		agent-runc run --bundle some>agent-runc run --bundle some-directory
		agent-jail --lockd>agent-jail --lockdown
		agent-jail --network=o>agent-jail --network=open
		agent-jail --ro some-f>agent-jail --ro some-file
		agent-jail --allow=a:1 --nested whoam>agent-jail --allow=a:1 --nested whoami
		agent-runc jail -- agent-runc feat>agent-runc jail -- agent-runc features
	END
	run -0 on_terminal "${steps[@]}" 'send:exit\n' -- "$@"
}

@test "bash completes commands, verbs, flags, values and the jail's command" {
	printf '%s\n' 'source /usr/share/bash-completion/bash_completion' 'PS1="ready% "' >.bashrc
	check_completions bash --rcfile .bashrc -i
}

@test "zsh does too" {
	printf '%s\n' 'autoload compinit && compinit -u -D' 'bindkey -e' 'PS1="ready%% "' >.zshrc
	check_completions env ZDOTDIR="$PWD" zsh -i
}

@test "containers' ids are offered" {
	make_bundle true
	agent-runc create "$ID" </dev/null &>/dev/null 3>&- 4>&-
	prints "$ID"$'\t' agent-runc complete agent-runc delete --force ''
	agent-runc delete --force "$ID"
}
