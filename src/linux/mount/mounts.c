#include "linux/mount/mounts.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "linux/mount/call.h"
#include "linux/mount/made_file.h"
#include "linux/mount/step.h"
#include "linux/mount/target.h"
#include "linux/procfs.h"
#include "util/cleanup.h"
#include "util/fail.h"
#include "util/text.h"

static int open_both_ends(struct mount_step *step)
{
	struct stat status = { .st_mode = S_IFDIR };

	if ((step->options.traits & MOUNT_BIND) || (mount_step_is_scratch(step) && step->mount->source)) {
		step->source = mounts_open_source(step->mounter, step->index);
		if (step->source < 0)
			return -1;
		if (fstat(step->source, &status) < 0)
			return fail_errno("inspect %s", step->mount->source);
	}

	step->target = mount_target_open(&step->mounter->root, step->mount, step->options.traits,
					 S_ISDIR(status.st_mode) ? S_IFDIR : S_IFREG, &step->covers_existing);
	return step->target < 0 ? -1 : 0;
}

static int set_attributes(const struct mount_step *step, int mount)
{
	struct mount_attributes top = step->options.top, tree = step->options.tree;

	/* Engines say "rw" by default. It never makes writable what the host mounted read-only. */
	if (!(step->options.traits & MOUNT_REMOUNT))
		top.clear &= tree.clear | ~(uint64_t)MOUNT_ATTR_RDONLY;

	if (mount_step_is_tmpfs(step) && (top.set & MOUNT_ATTR_RDONLY)) {
		int kept = fcntl(mount, F_DUPFD_CLOEXEC, 0);
		if (kept < 0)
			return fail_errno("keep it for later");
		list_push(&step->mounter->to_seal, kept);
		top.set &= ~(uint64_t)MOUNT_ATTR_RDONLY;
		tree.set &= ~(uint64_t)MOUNT_ATTR_RDONLY;
	}

	bool top_differs = top.set != tree.set || top.clear != tree.clear;
	if (mount_change(mount, tree, true) < 0 || (top_differs && mount_change(mount, top, false) < 0))
		return fail_errno("set its flags");
	return 0;
}

/* After attaching, since a shared parent makes a new mount shared too. */
static int set_propagation(const struct mount_step *step, int mount)
{
	list_each (propagation, step->options.propagation)
		if (mount_propagate(mount, *propagation) < 0)
			return fail_errno("set its propagation");
	return 0;
}

static int offer_for_watching(const struct mount_step *step, int mount)
{
	const struct mount_broker *broker = &step->mounter->broker;

	if (!(step->options.traits & MOUNT_WATCHED))
		return 0;
	return broker->watch(broker->channel, step->index, step->upper >= 0 ? step->upper : mount);
}

static int add(struct mount_step *step)
{
	struct root *root = &step->mounter->root;

	cleanup_fd int mount = -1;
	int custom = step->mounter->make_custom(step->mounter->context, step->mounter, step->index, &mount);
	if (!custom)
		mount = mount_step_make(step);
	if (mount < 0 || mount_target_accepts(step->mount, mount) < 0 || set_attributes(step, mount) < 0)
		return -1;
	if (mount_attach(mount, step->target) < 0)
		return fail_errno("attach it");
	if (set_propagation(step, mount) < 0 || offer_for_watching(step, mount) < 0)
		return -1;

	bool ours = !custom && !(step->options.traits & MOUNT_BIND) && !(step->options.layer && step->mount->source);
	if (ours && root_owns(root, mount) < 0)
		return -1;
	if (mount_target_is_root(step->mount)) {
		close(root->fd);
		root->fd = take_fd(&mount);
	}
	return 0;
}

static int remount(const struct mount_step *step)
{
	cleanup_fd int mount = root_path_open(step->mounter->root.fd, step->mount->destination, O_PATH);
	bool changes_superblock = step->options.data.count && !(step->options.traits & MOUNT_BIND);

	if (mount < 0 || (changes_superblock && mount_reconfigure(mount, step->options.data) < 0))
		return fail_errno("remount it");
	return set_attributes(step, mount) < 0 ? -1 : set_propagation(step, mount);
}

static int make_file(struct mount_step *step)
{
	const struct root *root = &step->mounter->root;

	if (streq(step->mount->type, "text"))
		return made_file_from_text(root, step->mount->destination, step->mount->source);

	step->source = mounts_open_source(step->mounter, step->index);
	return step->source < 0 ? -1 : made_file_from_copy(root, step->mount->destination, step->source);
}

/* Guards find a host directory by its destination, so the image must not be able to make that lead away. */
static void note_link(const struct mount_step *step)
{
	struct mounter *mounter = step->mounter;
	struct stat status;

	if (!mounter->root.guarded || step->source < 0 ||
	    (fstat(step->source, &status) == 0 && !S_ISDIR(status.st_mode)))
		return;

	cleanup_fd int plain = root_path_open_plain(mounter->root.fd, step->mount->destination, O_PATH);
	if (plain < 0)
		list_push(&mounter->linked,
			  (struct json_pair){ step->mount->destination, procfs_path_of(step->target) });
}

static int check_links(const struct mounter *mounter)
{
	list_each (link, mounter->linked) {
		cleanup_fd int now = root_path_open(mounter->root.fd, link->key, O_PATH);

		if (now < 0 || !*link->value || !streq(procfs_path_of(now), link->value))
			return fail("refusing to mount %s through a link in the image that a later mount "
				    "covers; choose another mount point",
				    link->key);
	}
	return 0;
}

static int take_step(struct mount_step *step)
{
	const struct root *root = &step->mounter->root;

	if (streq(step->mount->type, "symlink"))
		return root_path_link(root, step->mount->destination, step->mount->source);
	if (mount_is_made_file(step->mount))
		return make_file(step);
	if (step->options.traits & MOUNT_REMOUNT)
		return remount(step);

	if (open_both_ends(step) < 0)
		return errno == ENOENT && (step->options.traits & MOUNT_EXISTING) ? 0 : -1;
	note_link(step);
	return add(step);
}

int mounts_apply(struct mounter *mounter)
{
	for (size_t index = 1; index < mounter->mounts.count; index++) {
		const struct oci_mount *mount = &mounter->mounts.items[index];
		struct mount_step step = { mounter,      index,        mount,      mount_options_parse(mount),
					   .source = -1, .target = -1, .upper = -1 };

		int result = take_step(&step);
		close_fd(&step.source);
		close_fd(&step.target);
		close_fd(&step.upper);
		if (result < 0)
			return fail_within("mount %s", mount->destination);
	}
	return check_links(mounter);
}

int mounts_seal(struct mounter *mounter)
{
	list_each (mount, mounter->to_seal) {
		if (mount_make_read_only(*mount, false) < 0)
			return fail_errno("make a tmpfs read-only");
		close_fd(mount);
	}
	return 0;
}
