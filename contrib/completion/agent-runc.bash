# shellcheck shell=bash
# Completion for bash. "agent-runc complete" knows the commands and flags.

_agent_runc() {
	local cur words cword answer
	_init_completion -n =: || return
	answer=$(agent-runc complete "${words[@]:0:cword}" "$cur" 2>/dev/null)

	if [[ $answer == :command* ]]; then
		# bash itself splits words at = and : too, so the command starts later in its own list.
		local before joined='' offset=0
		printf -v before %s "${words[@]:0:${answer#* }}"
		while ((${#joined} < ${#before} && offset < COMP_CWORD)); do joined+=${COMP_WORDS[offset++]}; done
		_command_offset "$offset"
		return
	fi

	[[ $cur != --*=* ]] || cur=${cur#*=}
	case $answer in
	:files) _filedir ;;
	:directories) _filedir -d ;;
	*) while IFS=$'\t' read -r answer _; do
		[[ -z $answer || $answer != "$cur"* ]] || COMPREPLY+=("$answer")
	done <<<"$answer" ;;
	esac
}

complete -F _agent_runc agent-runc agent-jail
