#include "linux/mount/step.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "linux/mount/call.h"
#include "linux/mount/scratch.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/copy.h"
#include "util/text.h"

bool mount_step_is_tmpfs(const struct mount_step *step)
{
	return streq(step->mount->type, "tmpfs") && !(step->options.traits & MOUNT_BIND);
}

bool mount_step_is_scratch(const struct mount_step *step)
{
	return streq(step->mount->type, "scratch") && !(step->options.traits & MOUNT_BIND);
}

static int make_bind(const struct mount_step *step)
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
static struct strings labelled_data(const struct mount_step *step)
{
	struct strings data = { 0 };
	bool takes_label =
		mount_step_is_tmpfs(step) || mount_step_is_scratch(step) || streq(step->mount->type, "devpts");

	list_append(&data, step->options.data);
	if (step->mounter->label && takes_label && !strings_value(data, "context"))
		list_push(&data, arena_printf("context=%s", step->mounter->label));
	return data;
}

static int make_tmpfs(const struct mount_step *step)
{
	struct strings data = labelled_data(step);
	struct stat covered;

	if (step->covers_existing && !strings_value(data, "mode")) {
		if (fstat(step->target, &covered) < 0)
			return fail_errno("inspect the directory that it covers");
		list_push(&data, arena_printf("mode=%o", covered.st_mode & ALLPERMS));
	}

	cleanup_fd int mount = mount_new("tmpfs", step->mount->source, data);
	if (mount < 0 || ((step->options.traits & MOUNT_COPY_UP) && copy_tree(step->target, mount) < 0))
		return -1;
	return take_fd(&mount);
}

/* The ipc namespace brings this file system, which is why it takes no label among its options. */
static int make_mqueue(const struct mount_step *step)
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

/* An overlay cannot be id-mapped, but its layers can. Before Linux 6.15 they must be attached; it will cover them. */
static int map_layer(const struct mount_step *step, int *directory, bool writable)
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

static int make_scratch(struct mount_step *step)
{
	cleanup_fd int layer = -1;

	if (step->options.layer) {
		if ((layer = mounts_open_part(step->mounter, MOUNT_PART_LAYER, step->index)) < 0)
			return -1;
		if ((step->options.traits & MOUNT_IDMAP) &&
		    (map_layer(step, &step->source, false) < 0 || map_layer(step, &layer, true) < 0))
			return -1;
	}
	return scratch_new(step->source, step->target, layer, labelled_data(step), &step->upper);
}

int mount_step_make(struct mount_step *step)
{
	if (step->options.traits & MOUNT_BIND)
		return make_bind(step);
	if (mount_step_is_tmpfs(step))
		return make_tmpfs(step);
	if (streq(step->mount->type, "mqueue"))
		return make_mqueue(step);
	if (mount_step_is_scratch(step))
		return make_scratch(step);

	struct strings data = labelled_data(step);
	if (step->options.top.set & MOUNT_ATTR_RDONLY)
		list_push(&data, "ro");
	return mount_new(step->mount->type, step->mount->source, data);
}
