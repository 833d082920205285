/* A cgroup's directories and the control files in them. Private to src/cgroup. */
#pragma once

#include "cgroup/cgroup.h"

/* Whether the directory is in the v2 hierarchy, which a hybrid host has too. */
bool dir_is_v2(const struct cgroup_dir *dir);
bool dir_has_controller(const struct cgroup_dir *dir, const char *controller);

/* The directory where a control file such as "pids.max" belongs, or NULL. */
const struct cgroup_dir *dir_for_file(const struct cgroup *cgroup, const char *file);

/*
 * The directory through which processes are listed, frozen and killed, or NULL without a cgroup. It is the
 * v2 one wherever there is one, since only v2 tells when such a change is done.
 */
const struct cgroup_dir *dir_main(const struct cgroup *cgroup);

/* The controller that a file belongs to, such as "pids" for "pids.max". */
const char *control_controller(const char *file);

/* A control file's text, without the last newline. */
const char *control_read(int at, const char *path);

/* The text of one of the cgroup's control files, from whichever hierarchy has it. */
const char *control_get(const struct cgroup *cgroup, const char *file);

/* The number in `text`, or after `key` in its "KEY NUMBER" lines. "max" gives UINT64_MAX, and no number gives 0. */
uint64_t control_number(const char *text, const char *key);

/* Waits until cgroup.events in the v2 directory `path` gives `key` that value, or the directory is gone. */
int control_await(const char *path, const char *key, uint64_t value);

enum {
	CGROUP_WAIT_SECONDS = 20
};
