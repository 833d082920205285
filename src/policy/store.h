/*
 * Where data that outlives a run is kept. Each kind has a private directory in a store, and every
 * file there carries the version of its own format.
 */
#pragma once

enum store {
	/* $XDG_STATE_HOME/agent-runc, for commands that the user runs. */
	STORE_USER,

	/* ~/.local/state/agent-runc. Podman hides XDG_STATE_HOME from us, so this is its STORE_USER. */
	STORE_USER_DEFAULT,

	/* For containers: /var/lib/agent-runc if the engine runs as root, else STORE_USER. */
	STORE_ENGINE,
};

#define STORE_SYSTEM_PATH "/var/lib/agent-runc"
#define STORE_PATH_IN_HOME ".local/state/agent-runc"

/* The directory for `kind`, such as "audit", or with "" the store's own. Fails if the user has no home. */
const char *store_path(enum store store, const char *kind);

/* Opens that directory, creating it if need be. */
int store_open(enum store store, const char *kind);
