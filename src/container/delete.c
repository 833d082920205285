#include "container/delete.h"

#include <signal.h>
#include <sys/mount.h>

#include "container/feature.h"
#include "container/hooks.h"
#include "container/status.h"
#include "container/store.h"
#include "linux/mount/rootfs.h"
#include "util/cleanup.h"
#include "util/fail.h"

/* A container with no mount namespace leaves its root, and all on it, in the host's. */
static int unmount_root(const struct container_record *record)
{
	uint64_t current;

	if (!record->covered_mount.set || rootfs_mount_id(record->rootfs, &current) < 0 ||
	    current == record->covered_mount.value)
		return 0;
	if (umount2(record->rootfs, MNT_DETACH) < 0 && errno != EINVAL)
		return fail_errno("unmount %s", record->rootfs);
	return 0;
}

int delete_remains(struct container *container)
{
	const struct container_record *record = &container->record;

	/* A create that was killed early saved no config, and ran no OCI hook either. */
	const bool has_config = container_config(container);

	if (has_config)
		features_tear_down(TEARDOWN_STOPPING, container);
	if (cgroup_remove(&record->cgroup) < 0 || rdt_remove(&record->rdt) < 0 || unmount_root(record) < 0)
		return -1;
	if (has_config)
		features_tear_down(TEARDOWN_ENDED, container);
	if (has_config && !container->never_spawned && hooks_run(container, HOOK_POSTSTOP, 0) < 0)
		return -1;
	return store_remove(container);
}

static int stop(struct container *container, bool force)
{
	cleanup_fd int init = status_open_init(container);
	if (init < 0)
		return errno == ESRCH ? 0 : -1;

	enum container_status status = container_status(container);
	if (!force && (status == CONTAINER_RUNNING || status == CONTAINER_PAUSED))
		return fail("cannot delete container %s, which is %s; stop it, or use --force", container->id,
			    status_name(status));

	if (container_kill(container, SIGKILL, false) < 0 && !status_has_ended(init, false))
		return -1;
	return status_has_ended(init, true) ? 0 : fail_errno("wait for the container's process");
}

static int delete_open(struct container *container, bool force)
{
	if (store_lock(container) < 0)
		return force && errno == ENOENT ? 0 : -1;

	/* With its record damaged, a container is still found by the cgroup that it claimed. */
	int loaded = store_load(container);
	if (loaded < 0 && force && errno == EBADMSG)
		loaded = store_load_claim(container);
	if (loaded < 0 && !(force && errno == EBADMSG))
		return -1;
	return stop(container, force) < 0 ? -1 : delete_remains(container);
}

int container_delete(const char *root, const char *id, bool force)
{
	struct container container;

	if (store_open(&container, root, id) < 0)
		return force && errno == ENOENT ? 0 : -1;

	int result = delete_open(&container, force);
	container_close(&container);
	return result;
}
