/*
 * How the runtime starts the view's server. The arguments are KEY=VALUE; see read_arguments in main.c.
 *
 *	descriptor 0   the control socket. The server sends one message: the detached mount, or else the text of its
 *	               failure. It receives one: the container's pidfd. It ends with the container.
 *	descriptor 1   a listening socket. The server closes each connection once the sandbox can see all that the host
 *	               had changed by then.
 *	descriptor 2   a log, which gets one line if the server fails later.
 */
#pragma once

#include <linux/ioctl.h>

#define VIEW_PROGRAM PKGLIBEXECDIR "/agent-runc-view"

/* On a directory of the view: from now on, every user of the sandbox is shown as the owner of every file. */
#define VIEW_IOCTL_SHARE _IO('a', 1)
