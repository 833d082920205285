/*
 * Where agent-runc's own files lie: the settings, and the state directory with what outlives a run. Each kind of state
 * has a private directory there, and every file carries the version of its format.
 */
#pragma once

#include "util/common.h"

#define PROFILES_SYSTEM_PATH SYSCONFDIR "/" PACKAGE_NAME
#define PROFILES_PATH_IN_HOME ".config/" PACKAGE_NAME

/* The user's own counterpart of PROFILES_SYSTEM_PATH, or NULL if the user has no home. */
const char *profiles_user_path(void);

/* The state directories. */
enum kept_store {
	/* $XDG_STATE_HOME/agent-runc, for commands that the user runs. */
	KEPT_USER,

	/*
	 * ~/.local/state/agent-runc. This is what KEPT_USER means under Podman, which does not pass on XDG_STATE_HOME.
	 */
	KEPT_USER_DEFAULT,

	/* For containers: /var/lib/agent-runc if the engine runs as root, else KEPT_USER. */
	KEPT_ENGINE,
};

#define KEPT_SYSTEM_PATH "/var/lib/agent-runc"
#define KEPT_PATH_IN_HOME ".local/state/agent-runc"

/* The directory for `kind`, such as "audit", or for "" the state directory itself. NULL with a message on failure. */
const char *kept_path(enum kept_store store, const char *kind);

/* To end a message that something was not found: a clause about sudo if root has data that we cannot see, or "". */
const char *kept_hint_of_root(void);

/* Opens that directory, creating it if need be. */
int kept_open(enum kept_store store, const char *kind);

/* The directory for `kind` in every state directory, without repeats, for a command that reads them all. */
struct strings kept_paths_everywhere(const char *kind);
