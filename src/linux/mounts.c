#include "linux/mounts.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "linux/copy_up.h"
#include "linux/id_map.h"
#include "linux/made_file.h"
#include "linux/mount_call.h"
#include "linux/mount_target.h"
#include "linux/procfs.h"
#include "linux/scratch.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"

/* One mount on its way from the config into the tree. */
struct step {
	struct mounter *mounter;
	size_t index;
	const struct oci_mount *mount;
	struct mount_options options;
	int source, target;
	int upper;            /* of a scratch mount that is an overlay */
	bool covers_existing; /* the target was there before us */
};

static int open_host_path(const struct oci_mount *mount, enum mount_part part, int at, uint64_t resolve)
{
	const struct mount_options options = mount_options_parse(mount);
	const char *path = part == MOUNT_PART_LAYER ? options.layer : mount->source;

	if (!path)
		return fail("it names nothing on the host");
	if (part == MOUNT_PART_SOURCE && (options.traits & MOUNT_RESOLVED))
		resolve |= RESOLVE_NO_SYMLINKS;

	int fd = file_open_resolved(at, path, O_PATH, resolve);
	return fd < 0 ? fail_errno("open %s", path) : fd;
}

int mounts_broker_open(const struct oci_mount *mount, enum mount_part part, int host_root)
{
	return open_host_path(mount, part, host_root, RESOLVE_IN_ROOT);
}

static int open_part(const struct mounter *mounter, enum mount_part part, size_t index)
{
	int fd = open_host_path(&mounter->mounts.items[index], part, AT_FDCWD, 0);
	if (fd >= 0 || errno != EACCES)
		return fd;

	/* Opened through our own "/", the source keeps the locks that a user namespace puts on its flags. */
	cleanup_fd int host_root = open("/", O_PATH | O_CLOEXEC);
	if (host_root < 0)
		return fail_errno("open /");
	return mounter->broker.open(mounter->broker.channel, part, index, host_root);
}

int mounts_open_source(const struct mounter *mounter, size_t index)
{
	return open_part(mounter, MOUNT_PART_SOURCE, index);
}

int mounts_broker_map(const struct oci_mount *mount, int detached, pid_t container)
{
	cleanup_fd int map = mount->uid_mappings.count
				     ? id_map_namespace(mount->uid_mappings, mount->gid_mappings)
				     : procfs_open_link(container, "ns/user", O_RDONLY);
	if (map < 0)
		return -1;

	struct mount_attr change = { .attr_set = MOUNT_ATTR_IDMAP, .userns_fd = (unsigned)map };
	unsigned reach = mount_options_parse(mount).traits & MOUNT_IDMAP_RECURSIVE ? AT_RECURSIVE : 0;
	if (mount_setattr(detached, "", AT_EMPTY_PATH | reach, &change, sizeof(change)) < 0)
		return fail_errno(
			"id-map it, which takes real root and a file system that supports it (without "
			"that, run the container as the files' owner, with --user)");
	return 0;
}

static bool is_tmpfs(const struct step *step)
{
	return streq(step->mount->type, "tmpfs") && !(step->options.traits & MOUNT_BIND);
}

static bool is_scratch(const struct step *step)
{
	return streq(step->mount->type, "scratch") && !(step->options.traits & MOUNT_BIND);
}

static int open_both_ends(struct step *step)
{
	struct stat status = { .st_mode = S_IFDIR };

	if ((step->options.traits & MOUNT_BIND) || (is_scratch(step) && step->mount->source)) {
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

static int make_bind(const struct step *step)
{
	const struct mount_broker *broker = &step->mounter->broker;

	cleanup_fd int mount = mount_clone(step->source, step->options.traits & MOUNT_RECURSIVE);
	if (mount < 0)
		return fail_errno("bind %s", step->mount->source);
	if ((step->options.traits & MOUNT_IDMAP) && broker->map_ids(broker->channel, step->index, mount) < 0)
		return -1;
	return take_fd(&mount);
}

/* The other kinds are shared with the host, or have their labels from the SELinux policy. */
static struct strings labelled_data(const struct step *step)
{
	struct strings data = { 0 };
	bool takes_label = is_tmpfs(step) || is_scratch(step) || streq(step->mount->type, "devpts");

	list_each (option, step->options.data)
		list_push(&data, *option);
	if (step->mounter->label && takes_label && !strings_value(data, "context"))
		list_push(&data, arena_printf("context=%s", step->mounter->label));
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

	cleanup_fd int mount = mount_new("tmpfs", step->mount->source, data);
	if (mount < 0 || ((step->options.traits & MOUNT_COPY_UP) && copy_up(step->target, mount) < 0))
		return -1;
	return take_fd(&mount);
}

/* The ipc namespace brings this file system, which is why it takes no label among its options. */
static int make_mqueue(const struct step *step)
{
	const char *label = step->mounter->label;

	cleanup_fd int mount = mount_new("mqueue", step->mount->source, step->options.data);
	if (mount < 0 || !label || !step->mounter->new_ipc)
		return take_fd(&mount);

	cleanup_fd int top = openat(mount, ".", O_RDONLY | O_CLOEXEC);
	if (top < 0 || fsetxattr(top, "security.selinux", label, strlen(label), 0) < 0)
		return fail_errno("label it");
	return take_fd(&mount);
}

/* An overlay cannot be id-mapped, but its layers can. Before Linux 6.15 they must be attached; it will cover
 * them. */
static int map_layer(const struct step *step, int *directory, bool writable)
{
	const struct mount_broker *broker = &step->mounter->broker;

	cleanup_fd int mapped = mount_clone(*directory, false);
	if (mapped < 0 || (!writable && mount_make_read_only(mapped, false) < 0))
		return fail_errno("bind a layer");
	if (broker->map_ids(broker->channel, step->index, mapped) < 0)
		return -1;
	if (mount_propagate(mapped, (struct mount_propagation){ MS_PRIVATE, false }) < 0 ||
	    mount_attach(mapped, step->target) < 0)
		return fail_errno("attach a layer");

	close(*directory);
	*directory = take_fd(&mapped);
	return 0;
}

static int make_scratch(struct step *step)
{
	cleanup_fd int layer = -1;

	if (step->options.layer) {
		if ((layer = open_part(step->mounter, MOUNT_PART_LAYER, step->index)) < 0)
			return -1;
		if ((step->options.traits & MOUNT_IDMAP) &&
		    (map_layer(step, &step->source, false) < 0 || map_layer(step, &layer, true) < 0))
			return -1;
	}
	return scratch_new(step->source, step->target, layer, labelled_data(step), &step->upper);
}

static int make_detached(struct step *step)
{
	if (step->options.traits & MOUNT_BIND)
		return make_bind(step);
	if (is_tmpfs(step))
		return make_tmpfs(step);
	if (streq(step->mount->type, "mqueue"))
		return make_mqueue(step);
	if (is_scratch(step))
		return make_scratch(step);

	struct strings data = labelled_data(step);
	if (step->options.top.set & MOUNT_ATTR_RDONLY)
		list_push(&data, "ro");
	return mount_new(step->mount->type, step->mount->source, data);
}

static int set_attributes(const struct step *step, int mount)
{
	struct mount_attributes top = step->options.top, tree = step->options.tree;

	/* Engines say "rw" by default. It never makes writable what the host mounted read-only. */
	if (!(step->options.traits & MOUNT_REMOUNT))
		top.clear &= tree.clear | ~(uint64_t)MOUNT_ATTR_RDONLY;

	if (is_tmpfs(step) && (top.set & MOUNT_ATTR_RDONLY)) {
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
static int set_propagation(const struct step *step, int mount)
{
	list_each (propagation, step->options.propagation)
		if (mount_propagate(mount, *propagation) < 0)
			return fail_errno("set its propagation");
	return 0;
}

static int offer_for_watching(const struct step *step, int mount)
{
	const struct mount_broker *broker = &step->mounter->broker;

	if (!(step->options.traits & MOUNT_WATCHED))
		return 0;
	return broker->watch(broker->channel, step->index, step->upper >= 0 ? step->upper : mount);
}

static int add(struct step *step)
{
	struct root *root = &step->mounter->root;

	cleanup_fd int mount = make_detached(step);
	if (mount < 0 || mount_target_accepts(step->mount, mount) < 0 || set_attributes(step, mount) < 0)
		return -1;
	if (mount_attach(mount, step->target) < 0)
		return fail_errno("attach it");
	if (set_propagation(step, mount) < 0 || offer_for_watching(step, mount) < 0)
		return -1;

	bool ours = !(step->options.traits & MOUNT_BIND) && !(step->options.layer && step->mount->source);
	if (ours && root_owns(root, mount) < 0)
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
	bool changes_superblock = step->options.data.count && !(step->options.traits & MOUNT_BIND);

	if (mount < 0 || (changes_superblock && mount_reconfigure(mount, step->options.data) < 0))
		return fail_errno("remount it");
	return set_attributes(step, mount) < 0 ? -1 : set_propagation(step, mount);
}

static int make_file(struct step *step)
{
	const struct root *root = &step->mounter->root;

	if (streq(step->mount->type, "text"))
		return made_file_from_text(root, step->mount->destination, step->mount->source);

	step->source = mounts_open_source(step->mounter, step->index);
	return step->source < 0 ? -1 : made_file_from_copy(root, step->mount->destination, step->source);
}

/* Guards find a host directory by its destination, so the image must not be able to make that lead away. */
static void note_link(const struct step *step)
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

static int take_step(struct step *step)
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
		struct step step = { mounter,      index,        mount,      mount_options_parse(mount),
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
