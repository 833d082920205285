#include "linux/mount/mounts.h"

#include <sys/xattr.h>

#include "linux/mount/call.h"
#include "linux/mount/made_file.h"
#include "linux/mount/scratch.h"
#include "linux/mount/target.h"
#include "linux/procfs.h"
#include "util/copy.h"

/* One mount on its way from the config into the file tree. */
struct step {
	struct mounter *mounter;
	size_t index;
	const struct oci_mount *mount;
	struct mount_options options;
	int source, target;
	mode_t source_type;   /* S_IFDIR if there is no source */
	int upper;            /* the upper directory, if this is scratch space on an overlay */
	bool covers_existing; /* the target was there already */
};

static bool has_trait(const struct step *step, enum mount_trait trait)
{
	return step->options.traits & trait;
}

/* The option "bind" makes a mount a bind, whatever its type says. */
static bool is_new(const struct step *step, const char *type)
{
	return streq(step->mount->type, type) && !has_trait(step, MOUNT_BIND);
}

int mounts_open_source(const struct mounter *mounter, size_t index)
{
	return mounts_open_part(&mounter->broker, mounter->mounts, index, MOUNT_OPEN_SOURCE);
}

static int ask_broker(const struct step *step, enum mount_request request, int fd)
{
	const struct mount_broker *broker = &step->mounter->broker;

	return broker->ask(broker->channel, request, step->index, fd, NULL);
}

static int make_bind(const struct step *step)
{
	cleanup_fd int mount = mount_clone(step->source, has_trait(step, MOUNT_RECURSIVE));
	if (mount < 0)
		return fail_errno("bind %s", step->mount->source);
	if (has_trait(step, MOUNT_IDMAP) && ask_broker(step, MOUNT_MAP_IDS, mount) < 0)
		return -1;
	return take_fd(&mount);
}

/* Other types take no label: they are shared with the host, or get their labels from the SELinux policy. */
static struct strings labelled_data(const struct step *step)
{
	struct strings data = { 0 };
	bool takes_label = is_new(step, "tmpfs") || is_new(step, "scratch") || is_new(step, "devpts");

	list_append(&data, step->options.data);
	if (step->mounter->label && takes_label && !strings_value(data, "context"))
		list_push(&data, arena_printf("context=\"%s\"", step->mounter->label));
	return data;
}

static int make_tmpfs(const struct step *step)
{
	struct strings data = labelled_data(step);
	struct stat covered;

	if (step->covers_existing && !strings_value(data, "mode")) {
		if (fstat(step->target, &covered) < 0)
			return fail_errno("inspect the directory that it covers");
		list_push(&data, arena_printf("mode=%o", covered.st_mode & ALLPERMS));
	}

	cleanup_fd int mount = mount_new_for(step->target, "tmpfs", step->mount->source, data);
	if (mount < 0 || (has_trait(step, MOUNT_COPY_UP) && copy_tree(step->target, mount) < 0))
		return -1;
	return take_fd(&mount);
}

/* This file system exists as soon as the ipc namespace does, so it is too late to label it with an option. */
static int make_mqueue(const struct step *step)
{
	const char *label = step->mounter->label;

	cleanup_fd int mount = mount_new("mqueue", step->mount->source, step->options.data);
	if (mount < 0 || !label || !step->mounter->new_ipc)
		return take_fd(&mount);

	cleanup_fd int top = openat(mount, ".", O_RDONLY | O_CLOEXEC);
	if (top < 0 || fsetxattr(top, "security.selinux", label, strlen(label), 0) < 0)
		return fail_errno("set the SELinux label %s", label);
	return take_fd(&mount);
}

/*
 * An overlay cannot be id-mapped, but its directories can, so this replaces *directory with an id-mapped bind of it.
 * Before Linux 6.15 overlayfs takes only attached mounts. The bind goes on the target, where the overlay will cover it.
 */
static int map_overlay_directory(const struct step *step, int *directory, bool writable)
{
	cleanup_fd int mapped = mount_clone(*directory, false);
	if (mapped < 0 || (!writable && mount_make_read_only(mapped, false) < 0))
		return fail_errno("bind a directory of the overlay");
	if (ask_broker(step, MOUNT_MAP_IDS, mapped) < 0)
		return -1;
	if (mount_propagate(mapped, (struct mount_propagation){ MS_PRIVATE, false }) < 0 ||
	    mount_attach(mapped, step->target) < 0)
		return fail_errno("attach a directory of the overlay");

	close(*directory);
	*directory = take_fd(&mapped);
	return 0;
}

static int make_scratch(struct step *step)
{
	if (!step->options.layer)
		return scratch_in_memory(step->source, step->target, labelled_data(step), &step->upper);

	cleanup_fd int directory =
		mounts_open_part(&step->mounter->broker, step->mounter->mounts, step->index, MOUNT_OPEN_LAYER);
	if (directory < 0)
		return -1;
	if (has_trait(step, MOUNT_IDMAP) && (map_overlay_directory(step, &step->source, false) < 0 ||
					     map_overlay_directory(step, &directory, true) < 0))
		return -1;
	return scratch_on_disk(step->source, step->target, directory, labelled_data(step), &step->upper);
}

/* Returns the step's mount, detached. */
static int make_mount(struct step *step)
{
	if (has_trait(step, MOUNT_BIND))
		return make_bind(step);
	if (is_new(step, "tmpfs"))
		return make_tmpfs(step);
	if (is_new(step, "mqueue"))
		return make_mqueue(step);
	if (is_new(step, "scratch"))
		return make_scratch(step);

	struct strings data = labelled_data(step);
	if ((step->options.top.set & MOUNT_ATTR_RDONLY) && !has_trait(step, MOUNT_READ_ONLY_LATER))
		list_push(&data, "ro");
	return mount_new_for(step->target, step->mount->type, step->mount->source, data);
}

/* Only the top mount waits. The mounts that a recursive bind brings along are made read-only now. */
static int put_off_read_only(const struct step *step, int mount)
{
	if (has_trait(step, MOUNT_RECURSIVE) && mount_make_submounts_read_only(mount) < 0)
		return fail_errno("make the mounts below it read-only");

	int copy = fcntl(mount, F_DUPFD_CLOEXEC, 0);
	if (copy < 0)
		return fail_errno("duplicate its descriptor");
	list_push(&step->mounter->read_only_later, copy);
	return 0;
}

static int set_attributes(const struct step *step, int mount)
{
	struct mount_attributes top = step->options.top, tree = step->options.tree;

	/* Engines say "rw" by default, so that alone must not make writable what the host has mounted read-only. */
	if (!has_trait(step, MOUNT_REMOUNT) && !(tree.clear & MOUNT_ATTR_RDONLY))
		top.clear &= ~(uint64_t)MOUNT_ATTR_RDONLY;

	if ((top.set & MOUNT_ATTR_RDONLY) && (is_new(step, "tmpfs") || has_trait(step, MOUNT_READ_ONLY_LATER))) {
		if (put_off_read_only(step, mount) < 0)
			return -1;
		top.set &= ~(uint64_t)MOUNT_ATTR_RDONLY;
		tree.set &= ~(uint64_t)MOUNT_ATTR_RDONLY;
	}

	bool top_differs = top.set != tree.set || top.clear != tree.clear;
	if (mount_change(mount, tree, true) < 0 || (top_differs && mount_change(mount, top, false) < 0))
		return fail_errno("set its flags");
	return 0;
}

/* This must follow the attaching, because a shared parent makes a newly attached mount shared too. */
static int set_propagation(const struct step *step, int mount)
{
	list_each (propagation, step->options.propagation)
		if (mount_propagate(mount, *propagation) < 0)
			return fail_errno("set its propagation");
	return 0;
}

static int make_and_attach(struct step *step)
{
	struct root *root = &step->mounter->root;

	cleanup_fd int mount = -1;
	bool custom = step->mounter->make_custom(step->mounter->context, step->mounter, step->index, &mount) != 0;
	if (!custom)
		mount = make_mount(step);
	if (mount < 0 || mount_target_accepts(step->mount, mount) < 0 || set_attributes(step, mount) < 0)
		return -1;
	if (mount_attach(mount, step->target) < 0)
		return fail_errno("attach it");
	if (set_propagation(step, mount) < 0)
		return -1;
	if (has_trait(step, MOUNT_WATCHED) && ask_broker(step, MOUNT_WATCH, step->upper >= 0 ? step->upper : mount) < 0)
		return -1;

	bool shows_host = custom || has_trait(step, MOUNT_BIND) || (step->options.layer && step->mount->source);
	if (!shows_host && root_add_own_mount(root, mount) < 0)
		return -1;
	if (mount_target_is_root(step->mount)) {
		close(root->fd);
		root->fd = take_fd(&mount);
	}
	return 0;
}

static int remount(const struct step *step)
{
	cleanup_fd int mount = root_path_open(step->mounter->root.fd, step->mount->destination, O_PATH);
	bool changes_superblock = step->options.data.count && !has_trait(step, MOUNT_BIND);

	if (mount < 0 || (changes_superblock && mount_reconfigure(mount, step->options.data) < 0))
		return fail_errno("remount it");
	if (set_attributes(step, mount) < 0)
		return -1;
	return set_propagation(step, mount);
}

/*
 * The project's guards find a host directory by its destination. If the image has a link on the way there, a later
 * mount could cover that link, and the destination would then lead elsewhere. check_links looks for that at the end.
 */
static void note_link(const struct step *step)
{
	struct mounter *mounter = step->mounter;

	if (!mounter->root.confined || step->source < 0 || step->source_type != S_IFDIR)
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

static int open_source(struct step *step)
{
	struct stat status;

	step->source = mounts_open_source(step->mounter, step->index);
	if (step->source < 0)
		return -1;
	if (fstat(step->source, &status) < 0)
		return fail_errno("inspect %s", step->mount->source);
	step->source_type = status.st_mode & S_IFMT;
	return 0;
}

static int take_step(struct step *step)
{
	const struct root *root = &step->mounter->root;
	const struct oci_mount *mount = step->mount;

	if (streq(mount->type, "symlink"))
		return root_path_link(root, mount->destination, mount->source);
	if (streq(mount->type, "text") && mount->source)
		return made_file_from_text(root, mount->destination, mount->source);
	if (has_trait(step, MOUNT_REMOUNT))
		return remount(step);

	bool is_copy = mount_is_made_file(mount);
	if ((is_copy || has_trait(step, MOUNT_BIND) || (is_new(step, "scratch") && mount->source)) &&
	    open_source(step) < 0)
		return -1;
	if (is_copy)
		return made_file_from_copy(root, mount->destination, step->source);
	if (has_trait(step, MOUNT_COPY_SYMLINK) && step->source_type == S_IFLNK)
		return made_file_from_link(root, mount->destination, step->source);

	step->target = mount_target_open(root, mount, step->options.traits,
					 step->source_type == S_IFDIR ? S_IFDIR : S_IFREG, &step->covers_existing);
	if (step->target < 0)
		return -1;
	note_link(step);
	return make_and_attach(step);
}

int mounts_apply(struct mounter *mounter)
{
	for (size_t index = 1; index < mounter->mounts.count; index++) {
		const struct oci_mount *mount = &mounter->mounts.items[index];
		struct step step = {
			.mounter = mounter,
			.index = index,
			.mount = mount,
			.options = mount_options_parse(mount),
			.source = -1,
			.target = -1,
			.source_type = S_IFDIR,
			.upper = -1,
		};

		int result = take_step(&step);
		close_fd(&step.source);
		close_fd(&step.target);
		close_fd(&step.upper);
		if (result < 0)
			return fail_within("mount %s", mount->destination);
	}
	return check_links(mounter);
}

int mounts_make_read_only(struct mounter *mounter)
{
	list_each (mount, mounter->read_only_later) {
		if (mount_make_read_only(*mount, false) < 0)
			return fail_errno("make a mount read-only");
		close_fd(mount);
	}
	return 0;
}
