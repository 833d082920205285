#include "policy/host/mounts.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "util/arena.h"
#include "util/doubt.h"
#include "util/file.h"
#include "util/path.h"
#include "util/text.h"

struct host_mount {
	uint64_t id;
	const char *device;
	const char *root, *place; /* which part of the device it shows, and where */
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

static struct host_mounts host_mounts(void)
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

	if (all.count || file_read(AT_FDCWD, "/proc/self/mountinfo", TABLE_SIZE_MAX, &table) < 0)
		return all;

	struct strings lines = strings_split(table.data, "\n");
	list_each (line, lines) {
		struct strings fields = strings_split(*line, " ");

		if (fields.count > PLACE && text_to_number(fields.items[ID], UINT64_MAX, &id))
			list_push(&all, (struct host_mount){ id, fields.items[DEVICE], unescape(fields.items[ROOT]),
							     unescape(fields.items[PLACE]) });
	}
	return all;
}

struct strings host_mounts_below(const char *path)
{
	const struct host_mounts mounts = host_mounts();
	struct strings below = { 0 };

	list_each (mount, mounts)
		if (!text_empty(path_below(mount->place, path)) && !strings_contain(below, mount->place))
			list_push(&below, mount->place);
	return below;
}

struct strings host_mounts_aliases(const char *path)
{
	const struct host_mount *own = NULL;
	struct strings aliases = { 0 };
	struct statx status;

	if (statx(AT_FDCWD, path, 0, STATX_MNT_ID, &status) < 0) {
		doubt_note(path);
		return aliases;
	}

	/* The table can run to thousands of lines, so only the top of a mount is worth reading it for. */
	if (!(status.stx_attributes & STATX_ATTR_MOUNT_ROOT))
		return aliases;

	struct host_mounts mounts = host_mounts();
	list_each (mount, mounts)
		if (mount->id == status.stx_mnt_id)
			own = mount;
	list_each (mount, mounts)
		if (own && mount != own && streq(mount->device, own->device) && path_below(own->root, mount->root))
			list_push(&aliases, path_clean(path_join(mount->place, path_below(own->root, mount->root))));
	return aliases;
}
