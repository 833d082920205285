/*
 * Where data that outlives a run is kept. Each kind has a private directory in a store, and every
 * file there carries the version of its own format.
 */
#pragma once

#include "util/list.h"

enum kept_store {
	/* $XDG_STATE_HOME/agent-runc, for commands that the user runs. */
	KEPT_USER,

	/* ~/.local/state/agent-runc. Podman hides XDG_STATE_HOME from us, so this is its KEPT_USER. */
	KEPT_USER_DEFAULT,

	/* For containers: /var/lib/agent-runc if the engine runs as root, else KEPT_USER. */
	KEPT_ENGINE,
};

#define KEPT_SYSTEM_PATH "/var/lib/agent-runc"
#define KEPT_PATH_IN_HOME ".local/state/agent-runc"

/* The directory for `kind`, such as "audit", or with "" the store's own. Fails if there is no place for it. */
const char *kept_path(enum kept_store store, const char *kind);

/* Opens that directory, creating it if need be. */
int kept_open(enum kept_store store, const char *kind);

/* That directory in each store, for a command that reads them all. Two ways to one directory count once. */
struct strings kept_paths_everywhere(const char *kind);
