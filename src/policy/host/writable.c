#include "policy/host/writable.h"

#include "linux/mount/options.h"

static int add_real_path(struct strings *writable, const char *path)
{
	struct host_path found;

	if (host_path_look(path, &found) < 0)
		return -1;
	list_push(writable, found.real);
	return 0;
}

int writable_by_policy(const struct policy *policy, struct strings *writable)
{
	list_append(writable, policy->projects);
	list_each (listed, policy->rw)
		if (add_real_path(writable, listed->text) < 0)
			return -1;
	return 0;
}

int writable_by_mounts(struct oci_mounts mounts, struct strings *writable)
{
	list_each (mount, mounts) {
		if (!mount_is_bind(mount) || mount_is_read_only(mount) || !mount->source)
			continue;
		if (mount_options_parse(mount).traits & MOUNT_RESOLVED)
			list_push(writable, mount->source);
		else if (add_real_path(writable, mount->source) < 0)
			return -1;
	}
	return 0;
}

struct write_access write_access_to(struct strings writable, const struct host_path *path)
{
	struct write_access access = { .file = path_innermost(writable, path->real) };

	list_each (link, path->links) {
		const char *holder = path_innermost(writable, link->key);

		if (holder)
			access.link = holder;
		if (holder && !path_below(path->real, holder))
			access.escape = holder;
	}
	return access;
}

bool write_access_any(struct strings writable, const struct host_path *path)
{
	struct write_access access = write_access_to(writable, path);

	return access.file || access.link;
}
