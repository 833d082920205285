#include "policy/rules/mounts.h"

#include "linux/mount/options.h"
#include "policy/host/writable.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

static struct oci_mount *last_at_or_above(struct oci_mounts mounts, const char *path)
{
	struct oci_mount *last = NULL;

	list_each (mount, mounts)
		if (path_below(path, mount->destination))
			last = mount;
	return last;
}

struct oci_mount *mounts_insert(struct oci_mounts *mounts, struct oci_mount mount)
{
	mount.destination = path_clean(mount.destination);

	const struct oci_mount *parent = last_at_or_above(*mounts, mount.destination);
	size_t index = parent ? (size_t)(parent - mounts->items) + 1 : 0;

	list_push(mounts, mount);
	memmove(&mounts->items[index + 1], &mounts->items[index], (mounts->count - 1 - index) * sizeof(mount));
	mounts->items[index] = mount;
	return &mounts->items[index];
}

struct oci_mount *mounts_covering(struct oci_mounts mounts, const char *path)
{
	struct oci_mount *mount = last_at_or_above(mounts, path);

	return mount && !streq(mount->destination, "/") ? mount : NULL;
}

struct oci_mount *mounts_at(struct oci_mounts mounts, const char *path)
{
	struct oci_mount *mount = last_at_or_above(mounts, path);

	return mount && streq(mount->destination, path) ? mount : NULL;
}

bool mount_make_read_only(struct oci_mount *mount)
{
	bool was_writable = !mount_is_read_only(mount);
	struct strings kept = { 0 };

	list_each (option, mount->options)
		if (!streq(*option, "rw") && !streq(*option, "rrw") && !streq(*option, "ro") && !streq(*option, "rro"))
			list_push(&kept, *option);

	list_push(&kept, "ro");
	if (mount_is_bind(mount))
		list_push(&kept, "rro");
	mount->options = kept;
	return was_writable;
}

struct oci_mount mount_bind(const char *source, const char *destination, bool writable)
{
	struct oci_mount mount = {
		.destination = destination,
		.type = "bind",
		.source = source,
		.options = strings_of("rbind", "rprivate", "rnosuid", "x-resolved"),
	};

	if (!writable)
		mount_make_read_only(&mount);
	return mount;
}

struct oci_mount mount_scratch(const struct plan *plan, const char *destination, mode_t mode)
{
	const struct oci_user *user = &plan->config->process->user;
	struct strings options = strings_of("nosuid", "nodev", arena_printf("mode=%o", mode),
					    arena_printf("uid=%u", user->uid), arena_printf("gid=%u", user->gid));

	list_append(&options, mount_tmpfs_caps(plan->policy->scratch_size.number));
	return (struct oci_mount){ .destination = destination, .type = "scratch", .options = options };
}

int mount_check_links(const struct policy *policy, const struct host_path *source)
{
	struct strings writable = { 0 };

	if (!source->links.count)
		return 0;
	if (writable_by_policy(policy, &writable) < 0)
		return -1;

	const char *escape = write_access_to(writable, source).escape;
	if (escape)
		return fail(
			"refusing to bind %s, since a link in %s, which a sandbox can write, leads it to %s; name that "
			"path if you mean it",
			source->written, escape, source->real);
	return 0;
}
