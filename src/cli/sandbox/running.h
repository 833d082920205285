/* The sandboxes that are running now, whether or not they have a name, and the user's terminal on a detached one. */
#pragma once

#include "container/container.h"

struct running {
	const char *root, *id;
	const char *name;    /* that of its stored sandbox, or else its id */
	const char *project; /* or NULL */
	bool detached, mcp_server;
};
struct runnings LIST(struct running);

/* With the default `root`, this also looks where Docker and containerd keep their containers. */
int running_list(const char *root, struct runnings *list);

/* Whether the current directory lies in `project`, which may be NULL. */
bool running_project_is_here(const char *project);

/*
 * Finds a sandbox by its name, its id, or the start of its id, which is what engines print. With no name it finds the
 * one that runs in this project. Returns 1, or 0 with a message if there is none, or -1.
 */
int running_find(const char *root, const char *name, struct running *found);

/* The same, but this opens the container with its config, and to find none is a failure. */
int running_open(const char *root, const char *name, struct container *container);

/* attach.c: waits until the jail behind this socket to a holder has started, and returns the exit code. */
int attach_report_start(int socket);

/* attach.c: returns a signalfd for the signals that would end us before the terminal's mode is restored. */
int attach_catch_signals(bool resizes);
