#include "container/delete.h"

#include <signal.h>
#include <sys/mount.h>

#include "container/feature.h"
#include "container/hooks.h"
#include "container/status.h"
#include "container/store.h"
#include "linux/mount/call.h"

/* A container with no mount namespace of its own has its root, and every mount below that, in the host's. */
static int unmount_root(const struct container_record *record)
{
	uint64_t current;

	if (!record->covered_mount.set || mount_id(AT_FDCWD, record->rootfs, &current) < 0 ||
	    current == record->covered_mount.value)
		return 0;
	if (umount2(record->rootfs, MNT_DETACH) < 0 && errno != EINVAL)
		return fail_errno("unmount %s", record->rootfs);
	return 0;
}

int delete_remains(struct container *container)
{
	const struct container_record *record = &container->record;

	/* A create that failed before it had a record, or was killed before it saved its config, has nothing to end. */
	const bool has_config = record->created && container_config(container);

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
	cleanup_fd int init = -1;
	int running = status_find_init(container, &init);
	if (running <= 0)
		return running;

	enum container_status status = container_status(container);
	if (!force && (status == CONTAINER_RUNNING || status == CONTAINER_PAUSED))
		return fail("cannot delete container %s, which is %s; stop it, or use --force", container->id,
			    status_name(status));

	if (container_kill(container, SIGKILL, false) < 0 && !status_has_ended(init))
		return -1;
	if (!status_wait_for_end(init))
		return fail("container %s is still running %d s after SIGKILL, so a parent cgroup is frozen or its "
			    "process is stuck in the kernel; once that has ended, delete it again",
			    container->id, END_SECONDS_MAX);
	return 0;
}

int delete_open(struct container *container, bool force)
{
	int exists = store_lock_if_present(container);
	if (exists <= 0)
		return exists == 0 && force ? 0 : -1;

	/* If the record is damaged, the claim still names the cgroup. If both are, only the directory is removed. */
	enum record_result loaded = store_load(container);
	if (force && loaded == RECORD_DAMAGED)
		loaded = store_load_claim(container);
	if (loaded < 0 && !(force && loaded == RECORD_DAMAGED))
		return -1;

	if (stop(container, force) < 0)
		return -1;
	return delete_remains(container);
}

int container_delete(const char *root, const char *id, bool force)
{
	struct container container;

	int exists = store_open(&container, root, id);
	if (exists <= 0)
		return exists == 0 && force ? 0 : -1;

	int result = delete_open(&container, force);
	container_close(&container);
	return result;
}
