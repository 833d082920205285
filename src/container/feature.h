/*
 * How the launcher is extended. A feature is a set of hooks around a container's life. The launcher calls the hooks
 * of every row of feature_table, from first to last, and knows no feature by name. Each hook reads its own settings
 * from the config and does nothing without them. These hooks are unrelated to the OCI hooks in hooks.h.
 */
#pragma once

#include "util/common.h"

struct container;
struct launch;
struct mounter;

/* The points in a launch at which features are called. A hook that fails stops the launch, which is then undone. */
enum feature_stage {
	/* In the runtime: the container has a state directory and a record, but no cgroup or process yet. */
	STAGE_PREPARE,
	/* In the runtime: the child exists, can be inspected through /proc, and waits. Slow work delays the start. */
	STAGE_SPAWNED,
	/* In the runtime: the config is saved, and the child is building the container meanwhile. */
	STAGE_BUILDING,
	/* In the child: the mounts are in place below launch->root, and the config's masks are still to come. */
	STAGE_MOUNTED,
	/* In the child: the file tree is finished, and the child is about to enter it. */
	STAGE_MASKED,
	/* In the runtime: the child has finished and waits. No other command can use the container yet. */
	STAGE_READY,
	/* In the runtime: the record with the pid is saved. The workload has not started. */
	STAGE_PUBLISHED,
	/* In the child, without privilege: the container's first workload is executed next. */
	STAGE_WORKLOAD,
	/* In a runtime that waited in the foreground: the first process has ended. A hook may change the exit code. */
	STAGE_EXITED,
	/* In the runtime, before an exec or a join creates its process. A hook may change launch->process. */
	STAGE_EXEC,

	STAGE_COUNT
};

/* The points in a container's deletion, whether by `delete`, at the end of a run, or after a failed launch. */
enum feature_teardown {
	/* The first process has ended. The cgroup still exists, and other processes may. */
	TEARDOWN_STOPPING,
	/* The last process has ended, and the cgroup is gone. The state directory is removed afterwards. */
	TEARDOWN_ENDED,

	TEARDOWN_COUNT
};

/* Any hook may be NULL. */
struct feature {
	int (*launch[STAGE_COUNT])(struct launch *launch);

	/* A teardown hook may find its launch hooks half done or never run. It reports a failure as a warning. */
	void (*teardown[TEARDOWN_COUNT])(const struct container *container);

	/* A type of mount that the feature makes, or NULL. A feature with one has make_mount too. */
	const char *mount_type;

	/* In the child: returns launch->mounts.items[index] as a detached mount, which the launcher then attaches. */
	int (*make_mount)(struct launch *launch, const struct mounter *mounter, size_t index);
};

/* The program that links the launcher supplies this table, which ends with NULL. */
extern const struct feature *const feature_table[];

int features_launch(enum feature_stage stage, struct launch *launch);
void features_tear_down(enum feature_teardown stage, const struct container *container);

/* The feature that makes mounts of this type, or NULL. */
const struct feature *feature_of_mount_type(const char *type);
