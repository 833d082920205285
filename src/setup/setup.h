/*
 * Registering the runtime and its profiles with an engine: read its files, edit them in memory, and save them. An
 * edit leaves every other byte as it is, so undoing it gives the old file back.
 */
#pragma once

#include "setup/engine_file.h"
#include "setup/runtimes.h"

#define DROP_IN_NAME "10-" PACKAGE_NAME ".conf"

struct engine_config {
	struct LIST(struct engine_file) files; /* in the order in which the engine reads them */
	struct engine_file *ours;              /* the one where our entries belong */
};

struct engine {
	const char *name;
	const char *program;   /* on PATH if the engine is installed */
	bool is_daemon;        /* so it must be restarted */
	const char *file;      /* root's */
	const char *user_file; /* below XDG_CONFIG_HOME, if the engine also runs rootless */

	/* Fills a zeroed config. `path` is absolute, and stands for `file`. */
	int (*read)(struct engine_config *config, const char *path);

	/* Leaves exactly `runtimes` registered, so none undoes it. An entry of the operator's own stays. */
	int (*edit)(struct engine_config *config, struct runtimes runtimes);

	/* Adds every entry that the engine would find, whoever wrote it. One that names no program has no path. */
	int (*list)(const struct engine_config *config, struct runtimes *entries);
};

extern const struct engine podman_engine, docker_engine, containerd_engine, crio_engine;

struct engines {
	const struct engine *const *items;
	size_t count;
};
extern const struct engines setup_engines;

const struct engine *setup_engine_find(const char *name);

/* The file that the calling user would edit. */
const char *setup_default_path(const struct engine *engine);

/* Reads one more file. */
int engine_config_add(struct engine_config *config, const char *path);

/* An engine's `read`, if `path` is in NAME.conf.d: it reads NAME.conf, and then the drop-ins that match `pattern`. */
int engine_config_read_drop_ins(struct engine_config *config, const char *path, const char *pattern);

bool engine_config_is_changed(const struct engine_config *config);

/* What became of each installed runtime in an engine's config. */
struct registration {
	struct strings sound, missing; /* names */
	struct runtimes astray;        /* entries that have its name, but another program */
};

int setup_check(struct registration *registration, const struct engine *engine, const struct engine_config *config,
		struct runtimes installed);
