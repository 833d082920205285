#include "linux/rdt.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#define RESCTRL "/sys/fs/resctrl"

static const char *group_of(const struct oci_intel_rdt *asked, const char *id)
{
	return path_join(RESCTRL, text_empty(asked->clos_id) ? id : asked->clos_id);
}

static const char *monitor_of(const struct oci_intel_rdt *asked, const char *id)
{
	return asked->enable_monitoring ? arena_printf("%s/mon_groups/%s", group_of(asked, id), id) : NULL;
}

int rdt_plan(struct rdt *own, const struct oci_intel_rdt *asked, const char *id)
{
	struct statfs status;

	if (!asked)
		return 0;

	const char *name = asked->clos_id;
	if (name && !streq(name, "/") && (strchr(name, '/') || streq(name, ".") || streq(name, "..")))
		return fail("linux.intelRdt.closID: \"%s\" is not a valid directory name", name);
	if (statfs(RESCTRL, &status) < 0 || status.f_type != RDTGROUP_SUPER_MAGIC)
		return fail("linux.intelRdt is set, but resctrl is not mounted at " RESCTRL);

	/* A class that the config names may serve other containers too, so it is not removed with this container. */
	*own = (struct rdt){ text_empty(name) ? group_of(asked, id) : NULL, monitor_of(asked, id) };
	return 0;
}

static struct strings schemata_of(const struct oci_intel_rdt *asked)
{
	struct strings lines = { 0 };

	if (!text_empty(asked->l3_cache_schema))
		list_push(&lines, asked->l3_cache_schema);
	if (!text_empty(asked->mem_bw_schema))
		list_push(&lines, asked->mem_bw_schema);
	list_append(&lines, asked->schemata);
	return lines;
}

int rdt_create(const struct oci_intel_rdt *asked, const char *id)
{
	if (!asked)
		return 0;

	const char *group = group_of(asked, id), *monitor = monitor_of(asked, id);
	struct strings lines = schemata_of(asked);

	/* A class that has a name but no schemata must exist already, as the spec requires. */
	if (!text_empty(asked->clos_id) && lines.count == 0 && access(group, F_OK) < 0)
		return fail_errno("linux.intelRdt.closID: %s", group);
	if (dir_create(group, 0755) < 0)
		return -1;

	list_each (line, lines)
		if (file_set(AT_FDCWD, path_join(group, "schemata"), arena_printf("%s\n", *line)) < 0)
			return -1;
	if (monitor)
		return dir_create(monitor, 0755);
	return 0;
}

int rdt_admit(const struct oci_intel_rdt *asked, const char *id, pid_t pid)
{
	if (!asked)
		return 0;

	const char *directories[] = { group_of(asked, id), monitor_of(asked, id) };
	array_each (directory, directories)
		if (*directory && file_set(AT_FDCWD, path_join(*directory, "tasks"), arena_printf("%d", pid)) < 0)
			return -1;
	return 0;
}

int rdt_remove(const struct rdt *own)
{
	const char *directories[] = { own->monitor, own->group };

	array_each (directory, directories)
		if (*directory && rmdir(*directory) < 0 && errno != ENOENT)
			return fail_errno("remove %s", *directory);
	return 0;
}
