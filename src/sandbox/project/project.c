/* The project: its view, its held changes, and the sandbox that keeps all of its changes for review. */
#include <fcntl.h>

#include "container/store.h"
#include "linux/labels.h"
#include "project/tree_scan.h"
#include "sandbox/engine_user.h"
#include "sandbox/features.h"
#include "sandbox/project/changed.h"
#include "sandbox/project/held.h"
#include "sandbox/project/keeping.h"
#include "sandbox/project/views.h"
#include "util/file.h"
#include "util/text.h"

static bool has_view(const struct oci_config *config)
{
	list_each (mount, config->mounts)
		if (streq(mount->type, MOUNT_TYPE_VIEW))
			return true;
	return false;
}

/* The view's server would do this: git's index is believed only until a sandbox has had the chance to write it. */
static int remember_tracked_secrets(const struct oci_guards *guards, const struct oci_guarded_tree *tree)
{
	cleanup_tree_scan struct tree_scan scanned = { .judge.top.fd = -1, .state = -1 };

	if (!tree->layer || tracked_is_stored(tree->state))
		return 0;
	if (tree_scan_run(&scanned, guards, tree) < 0)
		return -1;
	return tracked_save(&scanned.judge.tracked, scanned.state);
}

static int remember_in_each_tree(void *config)
{
	const struct oci_guards *guards = &((const struct oci_config *)config)->sandbox.guards;

	list_each (tree, guards->trees)
		if (remember_tracked_secrets(guards, tree) < 0)
			return -1;
	return 0;
}

static int prepare_guard_mounts(const struct container *container)
{
	const struct oci_guards *guards = &container->config->sandbox.guards;

	if (engine_user_call(container->config, remember_in_each_tree, container->config) < 0)
		return -1;
	list_each (file, guards->files)
		if (file_replace(container->dir, file->key, file->value, strlen(file->value), 0644) < 0 ||
		    labels_relabel(container->config, store_path(container, file->key), false) < 0)
			return -1;
	return 0;
}

static int prepare(struct launch *launch)
{
	const struct container *container = launch->container;

	list_each (held, container->config->sandbox.held)
		if (held_begin(container, held) < 0)
			return -1;
	if (keeping_begin(container) < 0)
		return -1;
	return has_view(container->config) ? views_start(launch) : prepare_guard_mounts(container);
}

static void finish(const struct container *container)
{
	views_end(container);
	keeping_end(container);
	list_each (held, container->config->sandbox.held) {
		held_end(container, held);
		changed_end(container, held);
	}
}

const struct feature project_feature = {
	.launch[STAGE_PREPARE] = prepare,
	.launch[STAGE_SPAWNED] = views_tie_to_container,
	.launch[STAGE_EXEC] = views_catch_up,
	.teardown[TEARDOWN_ENDED] = finish,
	.mount_type = MOUNT_TYPE_VIEW,
	.make_mount = views_take_mount,
};
