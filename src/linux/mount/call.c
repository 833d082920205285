#include "linux/mount/call.h"

#include <fcntl.h>

#include "util/arena.h"
#include "util/cleanup.h"
#include "util/text.h"

static unsigned at_descriptor(bool recursive)
{
	return AT_EMPTY_PATH | (recursive ? AT_RECURSIVE : 0);
}

int mount_clone(int fd, bool recursive)
{
	return open_tree(fd, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | at_descriptor(recursive));
}

/* A file system says why it refused in a log on its context, in lines such as "e tmpfs: Bad value". */
static int refused(int context, const char *what)
{
	char line[256];
	int cause = errno;

	ssize_t length = read(context, line, sizeof(line));
	errno = cause;
	if (length <= 2)
		return fail_errno("%s", what);
	return fail_errno("%s (%.*s)", what, (int)length - 2 - (line[length - 1] == '\n'), line + 2);
}

static int configure(int context, struct strings data)
{
	list_each (option, data) {
		char *value = arena_strdup(*option);
		const char *key = strsep(&value, "=");

		/* Engines quote a label for the sake of its commas. */
		if (value && value[0] == '"' && text_ends_with(value + 1, "\""))
			value = arena_copy(value + 1, strlen(value) - 2);
		if (fsconfig(context, value ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG, key, value, 0) < 0)
			return refused(context, arena_printf("option %s", *option));
	}
	return 0;
}

int mount_new(const char *type, const char *source, struct strings data)
{
	cleanup_fd int context = fsopen(type, FSOPEN_CLOEXEC);
	if (context < 0)
		return fail_errno("file system type %s", type);

	if (!text_empty(source) && fsconfig(context, FSCONFIG_SET_STRING, "source", source, 0) < 0)
		return refused(context, "its source");
	if (configure(context, data) < 0)
		return -1;
	if (fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return refused(context, arena_printf("create a %s", type));

	int mount = fsmount(context, FSMOUNT_CLOEXEC, 0);
	return mount < 0 ? refused(context, arena_printf("mount a %s", type)) : mount;
}

int mount_reconfigure(int mount, struct strings data)
{
	cleanup_fd int context = fspick(mount, "", FSPICK_CLOEXEC | FSPICK_EMPTY_PATH);

	if (context < 0 || configure(context, data) < 0)
		return -1;
	return fsconfig(context, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0);
}

int mount_attach(int mount, int target)
{
	return move_mount(mount, "", target, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

int mount_change(int mount, struct mount_attributes attributes, bool recursive)
{
	struct mount_attr change = { .attr_set = attributes.set, .attr_clr = attributes.clear };

	if (!attributes.set && !attributes.clear)
		return 0;
	return mount_setattr(mount, "", at_descriptor(recursive), &change, sizeof(change));
}

int mount_propagate(int mount, struct mount_propagation propagation)
{
	struct mount_attr change = { .propagation = propagation.kind };

	return mount_setattr(mount, "", at_descriptor(propagation.recursive), &change, sizeof(change));
}

int mount_bind_read_only(int source, int target)
{
	cleanup_fd int mount = mount_clone(source, true);

	return mount < 0 || mount_make_read_only(mount, true) < 0 ? -1 : mount_attach(mount, target);
}
