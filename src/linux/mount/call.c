#include "linux/mount/call.h"

#include <linux/openat2.h>
#include <sys/statvfs.h>

/* The longest string that fsconfig(2) takes. */
enum {
	FSCONFIG_STRING_MAX = 255
};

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

		/* An SELinux label is quoted because of its commas, but fsconfig takes it bare. */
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
		return refused(context, arena_printf("source %s", source));
	if (configure(context, data) < 0)
		return -1;
	if (fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return refused(context, arena_printf("create a %s", type));

	int mount = fsmount(context, FSMOUNT_CLOEXEC, 0);
	return mount < 0 ? refused(context, arena_printf("mount a %s", type)) : mount;
}

static bool fits_fsconfig(const char *source, struct strings data)
{
	list_each (option, data) {
		const char *equals = strchr(*option, '=');

		if (equals && strlen(equals + 1) > FSCONFIG_STRING_MAX)
			return false;
	}
	return !source || strlen(source) <= FSCONFIG_STRING_MAX;
}

/* SELinux takes its quoted labels out of mount(2)'s text before the file system splits the rest at each comma. */
static bool is_quoted_label(const char *option)
{
	static const char *const openings[] = { "context=\"", "fscontext=\"", "defcontext=\"", "rootcontext=\"" };

	array_each (opening, openings) {
		const char *label = text_after(option, *opening);

		if (label)
			return streq(strchr(label, '"'), "\"");
	}
	return false;
}

/* mount(2) takes all options as one text, so none may pose as two, and it cuts that text off at a page. */
static const char *join_options(struct strings data)
{
	const size_t most = (size_t)getpagesize() - 1;
	struct strings options = { 0 };

	list_each (option, data) {
		if (strchr(*option, ',') && !is_quoted_label(*option))
			return fail_null("no option may hold a comma if one is longer than %d bytes, but this does: %s",
					 FSCONFIG_STRING_MAX, *option);
		if (!streq(*option, "ro"))
			list_push(&options, *option);
	}

	const char *text = strings_join(options, ",");
	if (strlen(text) > most)
		return fail_null("its options are %zu bytes long, and the kernel takes at most %zu", strlen(text),
				 most);
	return text;
}

/* mount(2) cannot make a detached mount. So the file system is mounted on `target`, cloned, and unmounted again. */
static int mount_new_with_long_options(int target, const char *type, const char *source, struct strings data)
{
	const char *options = join_options(data);
	const char *place = arena_printf("/proc/self/fd/%d", target);

	if (!options)
		return -1;
	if (mount(source, place, type, strings_contain(data, "ro") ? MS_RDONLY : 0, options) < 0)
		return fail_errno("mount a %s", type);

	/* With `target` as the root of the lookup, ".." stays in place and steps onto the mount that covers it. */
	cleanup_fd int attached = file_open_resolved(target, "..", O_PATH, RESOLVE_IN_ROOT);
	cleanup_fd int detached = attached < 0 ? -1 : mount_clone(attached, false);
	if (detached < 0 || mount_propagate(detached, (struct mount_propagation){ MS_PRIVATE, false }) < 0 ||
	    umount2(arena_printf("/proc/self/fd/%d", attached), MNT_DETACH) < 0)
		return fail_errno("detach the new %s", type);
	return take_fd(&detached);
}

int mount_new_for(int target, const char *type, const char *source, struct strings data)
{
	if (fits_fsconfig(source, data))
		return mount_new(type, source, data);
	return mount_new_with_long_options(target, type, source, data);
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

	if (mount < 0 || mount_make_read_only(mount, true) < 0)
		return -1;
	return mount_attach(mount, target);
}

int mount_make_submounts_read_only(int mount)
{
	struct statvfs status;

	if (fstatvfs(mount, &status) < 0 || mount_make_read_only(mount, true) < 0)
		return -1;
	if (status.f_flag & ST_RDONLY)
		return 0;
	return mount_change(mount, (struct mount_attributes){ .clear = MOUNT_ATTR_RDONLY }, false);
}

int mount_id(int at, const char *path, uint64_t *id)
{
	struct statx status;

	if (statx(at, path, AT_EMPTY_PATH, STATX_MNT_ID, &status) < 0)
		return -1;
	*id = status.stx_mnt_id;
	return 0;
}
