# shellcheck shell=bash disable=SC2034,SC2154
# shellcheck source=tests/review/review.bash
source /opt/lab/source/tests/review/review.bash

# state_of DIR: every name with its mode, link target and content.
state_of() { (cd "$1" && find . -printf '%p %m %l\n' | sort && find . -type f -print0 | sort -z | xargs -0r cksum); }

# old_states: the files that the store keeps for undo.
old_states() { find "$H"/.local/state/agent-runc/projects/*/*-state/runs -mindepth 2 ! -name journal; }

# run_number N: the Nth newest run.
run_number() { sandbox log | awk -v row="$(($1 + 1))" 'NR == row { print $1 }'; }
