#include "policy/host/mounts.h"

#include "util/look.h"

struct host_mount {
	uint64_t id;
	const char *device;
	const char *root, *place; /* which directory of the device the mount shows, and at which path */
};
struct host_mounts LIST(struct host_mount);

/* The kernel writes white space and the backslash as a backslash and three octal digits. */
static const char *unescape(const char *field)
{
	char *plain = arena_strdup(field), *out = plain;

	for (const char *in = field; *in; in++) {
		if (*in == '\\' && strspn(in + 1, "01234567") >= 3) {
			*out++ = (char)strtol(arena_copy(in + 1, 3), NULL, 8);
			in += 3;
		} else {
			*out++ = *in;
		}
	}
	*out = '\0';
	return plain;
}

static int read_table(struct host_mounts *mounts)
{
	enum {
		ID,
		PARENT,
		DEVICE,
		ROOT,
		PLACE,

		TABLE_SIZE_MAX = 512 << 20
	};
	static struct host_mounts all;
	struct bytes table;
	uint64_t id;

	*mounts = all;
	if (all.count)
		return 0;
	if (file_read(AT_FDCWD, "/proc/self/mountinfo", TABLE_SIZE_MAX, &table) < 0)
		return -1;

	struct strings lines = strings_split(table.data, "\n");
	list_each (line, lines) {
		struct strings fields = strings_split(*line, " ");

		if (fields.count > PLACE && text_to_number(fields.items[ID], UINT64_MAX, &id))
			list_push(&all, (struct host_mount){ id, fields.items[DEVICE], unescape(fields.items[ROOT]),
							     unescape(fields.items[PLACE]) });
	}
	*mounts = all;
	return 0;
}

int host_mounts_below(const char *path, struct strings *below)
{
	struct host_mounts mounts;

	*below = (struct strings){ 0 };
	if (read_table(&mounts) < 0)
		return -1;
	list_each (mount, mounts)
		if (!text_empty(path_below(mount->place, path)) && !strings_contain(*below, mount->place))
			list_push(below, mount->place);
	return 0;
}

int host_mounts_aliases(const char *path, struct strings *aliases)
{
	const struct host_mount *own = NULL;
	struct host_mounts mounts;
	struct statx status;

	*aliases = (struct strings){ 0 };
	if (statx(AT_FDCWD, path, 0, STATX_MNT_ID, &status) < 0)
		return look_failed(path);

	/* The table can have thousands of lines, so it is read only for a path that is a mount point. */
	if (!(status.stx_attributes & STATX_ATTR_MOUNT_ROOT))
		return 0;
	if (read_table(&mounts) < 0)
		return -1;

	list_each (mount, mounts)
		if (mount->id == status.stx_mnt_id)
			own = mount;
	list_each (mount, mounts)
		if (own && mount != own && streq(mount->device, own->device) && path_below(own->root, mount->root))
			list_push(aliases, path_clean(path_join(mount->place, path_below(own->root, mount->root))));
	return 0;
}
