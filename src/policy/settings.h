/* A policy with all its layers resolved, as the rules read it. Most members belong to a row in load/keys.c. */
#pragma once

#include <stdint.h>

#include "util/list.h"

#define PROFILE_DEFAULT "agent"
#define PROFILE_OFF "oci"
#define PROFILE_BARE "agent-runc-doctor" /* the defaults, without what files add to PROFILE_DEFAULT */

/* One value of a key. */
struct setting {
	const char *text;    /* as written, but a path is absolute; NULL for most defaults */
	uint64_t number;     /* of a choice, a switch or a limit */
	const char *layer;   /* the name of the layer that set the value */
	const void *details; /* for a key whose values may be objects; its parser's header names the type */
};
struct settings LIST(struct setting);

/* Choices run from the tightest to the loosest. */
enum root_mode {
	ROOT_READ_ONLY,
	ROOT_EPHEMERAL,
	ROOT_WRITABLE,
};

enum project_mode {
	PROJECT_READ_ONLY,
	PROJECT_REVIEW,
	PROJECT_WRITE,
	PROJECT_DIRECT,
};

enum home_mode {
	HOME_PRIVATE,
	HOME_COW,
};

enum network_mode {
	NETWORK_NONE,
	NETWORK_OPEN,
};

enum isolation {
	ISOLATION_VM,
	ISOLATION_NAMESPACES,
};

struct policy {
	const char *profile;         /* its name */
	const char *layer;           /* "profile NAME", which is credited with the changes that no key controls */
	const char *lockdown;        /* the layer that asked for lockdown, or NULL */
	const struct preset *preset; /* or NULL */

	/* The real path of the project, whether or not the key named it. NULL if there is none. */
	const char *project_directory;

	/* The real paths of all projects: that one, then each other that an image could have chosen. All get guards. */
	struct strings projects;

	struct setting root, project, project_mode, home, name;
	struct settings ro, rw, mask, unmask, protect, unprotect, env;

	struct setting network;
	struct settings allow, deny, publish, host_port, secret, mcp;

	struct settings git_push;
	struct setting sign;

	struct settings capabilities, permit; /* capabilities are spelled CAP_NAME */
	struct setting nested, isolation, vm_kernel, vm_disk_size;

	/* Bytes, millicpus, processes, bytes and seconds. 0 is no limit. */
	struct setting memory, cpus, pids, scratch_size, disk, timeout;

	struct setting caches, cache_size;

	struct settings delegate;
};

/* Whether a real path lies in one of the projects. */
bool policy_projects_hold(const struct policy *policy, const char *path);

/* The last setting with that text, or NULL. */
const struct setting *settings_find(struct settings list, const char *text);
struct strings settings_texts(struct settings list);
