/*
 * Registers the runtime and its profiles with an engine: the engine's files are read, edited in memory, and saved. The
 * danger is to break an engine that worked, so an edit leaves every other byte as it is, a file is replaced atomically,
 * and the default runtime is never removed. Names and paths that would need quoting are refused.
 */
#pragma once

#include "util/parse/toml.h"

/* A file of an engine's configuration, which is edited in memory and then saved. */

struct engine_file {
	const char *path;
	const char *saved, *text; /* on the disk, and as edited; NULL for no such file */
	const char *newline;      /* as the file writes it */
};

/* Adds the paths that match an absolute pattern with *, ? and [...], in sorted order. */
int engine_files_matching(const char *pattern, struct strings *paths);

/* Replaces the bytes from `start` up to `end`. Each \n in `text` becomes the file's own newline. */
void engine_file_splice(struct engine_file *file, size_t start, size_t end, const char *text);

/* Marks an emptied file for removal. A link stays, since removing it would leave our settings in its target. */
void engine_file_drop(struct engine_file *file);

bool engine_file_is_changed(const struct engine_file *file);

/*
 * A failure or a crash leaves all of the old file or all of the new. The file keeps its owner, mode and extended
 * attributes, such as an ACL or an SELinux label, and a link to it stays a link.
 */
int engine_file_save(const struct engine_file *file);

/* The names that an engine can select: the runtime executable, and each link to it called agent-runc-PROFILE. */

struct runtime {
	const char *name, *path;
};
struct runtimes LIST(struct runtime);

/* Lists those in the runtime's directory, sorted by name. */
int runtimes_installed(struct runtimes *runtimes);

/* Returns the last entry with that name, or NULL. */
const struct runtime *runtimes_find(struct runtimes runtimes, const char *name);

/* For each built-in or operator's profile that no engine can select, the command that makes its link. */
struct strings runtimes_missing_links(struct runtimes installed);

/* Whether `name` is agent-runc or agent-runc-SOMETHING. Such a name needs no quoting in any engine's file. */
bool runtime_name_is_ours(const char *name);

/* Fails if the edit would remove the default runtime, `chosen`, without which an engine does not start. It may be NULL.
 */
int runtimes_check_default_stays(struct runtimes runtimes, const char *chosen);

#define DROP_IN_NAME "10-" PACKAGE_NAME ".conf"

struct engine_config {
	struct LIST(struct engine_file) files; /* in the order in which the engine reads them */
	struct engine_file *ours;              /* the file where our entries belong */
};

struct engine {
	const char *name;
	const char *program;   /* the engine is installed if this program is */
	bool is_daemon;        /* a daemon must be restarted after a change */
	const char *file;      /* the system-wide configuration file */
	const char *user_file; /* below XDG_CONFIG_HOME, if the engine also runs rootless */

	/* Fills a zeroed config. `path` is absolute, and is read in place of `file`. */
	int (*read)(struct engine_config *config, const char *path);

	/* Registers exactly `runtimes`, so an empty list undoes the setup. The operator's own entries stay. */
	int (*edit)(struct engine_config *config, struct runtimes runtimes);

	/* Adds every entry that the engine would find, whoever wrote it. An entry with no program has no path. */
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

/* Reads one more file into `config`. A file that does not exist is added with the text NULL. */
int engine_config_add(struct engine_config *config, const char *path);

/* Reads `path`. If that is in NAME.conf.d, it also reads NAME.conf and the other drop-ins that match `pattern`. */
int engine_config_read_drop_ins(struct engine_config *config, const char *path, const char *pattern);

bool engine_config_is_changed(const struct engine_config *config);

/* How each installed runtime is registered in an engine's config. */
struct registration {
	struct strings correct, missing; /* names */
	struct runtimes foreign;         /* entries that have one of our names, but run another program */
};

int setup_check(struct registration *registration, const struct engine *engine, const struct engine_config *config,
		struct runtimes installed);

/* A marked block of our own in an engine's TOML file. */

enum block_choice {
	WITH_BLOCK,
	WITHOUT_BLOCK,
};

/* These parse one file, or all of an engine's files in order. A failure names the file. */
int block_parse(const struct engine_file *file, enum block_choice choice, struct toml *toml);
int block_parse_all(const struct engine_config *config, enum block_choice choice, struct toml *toml);

/* Makes `lines` the content of our block, which is first added at the end of the file. No lines remove it. */
int block_set(struct engine_file *file, struct strings lines);
