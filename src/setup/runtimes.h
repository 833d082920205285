/* The names that an engine can select: the runtime executable, and each link to it called agent-runc-PROFILE. */
#pragma once

#include "util/list.h"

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
