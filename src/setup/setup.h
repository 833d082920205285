/*
 * Registering the runtime and its profiles with an engine. Planning reads the engine's file and changes
 * nothing. An edit leaves every other byte of the file as it is, so undoing it gives the old file back.
 */
#pragma once

#include <stdbool.h>

#include "util/list.h"

/* A name that an engine can select: this program, or a link to it called agent-runc-PROFILE. */
struct runtime {
	const char *name, *path;
};
struct runtimes LIST(struct runtime);

struct engine_file {
	const char *path;
	const char *text;    /* NULL while there is no such file */
	const char *newline; /* as the file writes it */
};

struct engine {
	const char *name;
	const char *program;   /* on PATH if the engine is installed */
	const char *file;      /* root's */
	const char *user_file; /* below XDG_CONFIG_HOME, if the engine also runs rootless */
	const char *afterwards;

	/* Leaves exactly `runtimes` registered in file->text, so none undoes it. */
	int (*edit)(struct engine_file *file, struct runtimes runtimes);
};

struct engines {
	const struct engine *items;
	size_t count;
};
extern const struct engines setup_engines;

const struct engine *setup_engine_find(const char *name);

/* The file that the calling user would edit. */
const char *setup_default_path(const struct engine *engine);

int setup_find_runtimes(struct runtimes *runtimes);

/* The operator's profiles that no engine can select, for want of a link. */
struct strings setup_profiles_without_link(struct runtimes runtimes);

struct setup_plan {
	const char *path;
	const char *before, *after; /* NULL for no file */
};

int setup_plan(struct setup_plan *plan, const struct engine *engine, const char *path, struct runtimes runtimes);
bool setup_plan_is_empty(const struct setup_plan *plan);

/* The file keeps its owner and mode, and a link to it stays a link. */
int setup_apply(const struct setup_plan *plan);
