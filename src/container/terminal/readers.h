/* Tells from outside whether a program waits for input on a pseudo-terminal. If it cannot tell, the answer is yes. */
#pragma once

#include <stdbool.h>

/* Whether a process is blocked in read(). This is cheap. */
bool terminal_has_reader(int master);

/* Whether a process of the terminal's foreground job waits for it with select, poll or epoll. This searches /proc. */
bool terminal_has_poller(int master);
