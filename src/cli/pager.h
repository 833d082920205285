/* Long output on a terminal goes through a pager, as git's does. */
#pragma once

/* If standard output is a terminal, leads it to $PAGER or else to less. The process waits for that when it exits. */
int pager_start(void);
