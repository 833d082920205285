#include "container/mount_plan.h"

#include "container/store.h"
#include "linux/id_map.h"
#include "linux/mount/options.h"
#include "util/path.h"
#include "util/text.h"

static struct oci_mount with_option(struct oci_mount mount, const char *option)
{
	struct strings options = { 0 };

	list_append(&options, mount.options);
	list_push(&options, option);
	mount.options = options;
	return mount;
}

static struct oci_mount as_bind(const struct oci_mount *mount, const char *source, const char *destination)
{
	return (struct oci_mount){
		.destination = destination, .type = "bind", .source = source, .options = mount->options
	};
}

/* In a user namespace, cgroup2 can be mounted only in a new cgroup namespace. Otherwise it is bound from the host. */
static void add_unified(struct oci_mounts *plan, const struct launch *launch, struct oci_mount mount)
{
	const struct cgroup *cgroup = &launch->container->record.cgroup;
	bool unprivileged = namespaces_own(&launch->namespaces, CLONE_NEWUSER) || id_map_in_user_namespace();

	mount.type = "cgroup2";
	if (unprivileged && !(launch->namespaces.created & CLONE_NEWCGROUP))
		mount = as_bind(&mount, cgroup->dirs.count ? cgroup->dirs.items[0].path : "/sys/fs/cgroup",
				mount.destination);
	list_push(plan, mount);
}

/* Mounts cgroup v1 in the host's layout, but shows only the container's own cgroup of each hierarchy. */
static void add_hierarchies(struct oci_mounts *plan, const struct cgroup *cgroup, const struct oci_mount *mount)
{
	struct oci_mount holder = { mount->destination, "tmpfs", "tmpfs", .options = mount->options };

	list_push(plan, with_option(holder, "mode=755"));
	list_each (dir, cgroup->dirs) {
		list_push(plan, as_bind(mount, dir->path, path_join(mount->destination, dir->name)));
		if (!strchr(dir->name, ','))
			continue;

		struct strings controllers = strings_split(dir->name, ",");
		list_each (controller, controllers)
			list_push(plan, (struct oci_mount){ .destination = path_join(mount->destination, *controller),
							    .type = "symlink",
							    .source = dir->name });
	}
}

struct oci_mounts mount_plan(const struct launch *launch)
{
	const struct container_record *record = &launch->container->record;
	struct oci_mounts plan = { 0 };

	list_push(&plan, (struct oci_mount){ .destination = "/", .type = "bind", .source = record->rootfs });
	list_each (asked, launch->config->mounts) {
		struct oci_mount mount = *asked;
		bool bind = mount_is_bind(&mount);

		if (bind && mount.source && mount.source[0] != '/')
			mount.source = path_join(record->bundle, mount.source);

		if (!bind && streq(mount.type, MOUNT_TYPE_STATE))
			list_push(&plan,
				  as_bind(&mount, store_path(launch->container, mount.source), mount.destination));
		else if (bind || !streq(mount.type, "cgroup"))
			list_push(&plan, mount);
		else if (cgroup_is_unified())
			add_unified(&plan, launch, mount);
		else
			add_hierarchies(&plan, &record->cgroup, &mount);
	}
	return plan;
}
