# shellcheck shell=bash disable=SC2034,SC2154
# shellcheck source=tests/jail/jail.bash
source /opt/lab/source/tests/jail/jail.bash

sandbox() { user agent-runc sandbox "$@"; }

# review SCRIPT [OPTION...]: in the sandbox called "work".
review() { in_jail "$1" --review --name work "${@:2}"; }

git_project() {
	user git config --global user.name Tester
	user git config --global user.email tester@example.org
	user git init -q -b main
	put src/main.c 'int main(void) { return 0; }'
	put README old
	user git add .
	user git commit -qm first
}

# layer: the upper directory over the project.
layer() {
	local record=$H/.local/state/agent-runc/sandboxes/work
	dirname "$(find "$record" -maxdepth 2 -name ledger)" | sed 's|$|/upper|'
}

# hold SCRIPT [OPTION...]: run it in the sandbox "work", which then stays until `release`.
hold() {
	mkfifo -m 666 "$H/hold"
	jail --name work "${@:2}" bash -euc "$1; echo ready; read -r _" <>"$H/hold" &>"$H/held.log" 3>&- &
	HELD=$!
	eventually grep -q ready "$H/held.log"
}

release() {
	echo >"$H/hold"
	wait "$HELD"
}
