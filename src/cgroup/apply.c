/* Writes limits to the control files, for a new cgroup and for an update alike. */
#include "cgroup/ceilings.h"
#include "cgroup/private.h"

/* Makes a controller available in the v2 cgroup `path`, going up only as far as it is missing. */
static int enable_controller(const char *path, const char *controller)
{
	const char *parent = path_parent(path);
	const char *file = path_join(parent, "cgroup.subtree_control"), *request = arena_printf("+%s", controller);

	if (file_set(AT_FDCWD, file, request) == 0)
		return 0;
	if (errno != ENOENT || streq(parent, CGROUP_ROOT) || enable_controller(parent, controller) < 0)
		return -1;
	return file_set(AT_FDCWD, file, request);
}

/* A controller that cannot be enabled is reported later, when a setting finds its file missing. */
static int enable_controllers(const struct cgroup *cgroup, struct settings settings)
{
	struct strings wanted = strings_of("memory", "pids", "cpu", "io");

	list_each (setting, settings) {
		const char *controller = control_controller(setting->file);

		if (!streq(controller, "cgroup") && !strings_contain(wanted, controller))
			list_push(&wanted, controller);
	}

	const char *text = control_get(cgroup, "cgroup.controllers");
	if (!text)
		return -1;

	/*
	 * EBUSY means that a parent cgroup holds processes. Such a parent refuses "memory", but would accept "pids" or
	 * "cpu" and become threaded, after which no process could enter a cgroup below it. So "memory" is tried first.
	 */
	struct strings present = strings_split(text, " ");
	list_each (controller, wanted) {
		if (strings_contain(present, *controller))
			continue;
		if (enable_controller(cgroup->dirs.items->path, *controller) < 0 && errno == EBUSY)
			break;
	}
	return 0;
}

static int write_setting(const struct cgroup *cgroup, const struct setting *setting)
{
	const struct cgroup_dir *dir = dir_for_file(cgroup, setting->file);

	if (dir) {
		int result = file_set(AT_FDCWD, path_join(dir->path, setting->file), setting->value);

		if (result < 0 && setting->other_file && (errno == ENOENT || errno == EOPNOTSUPP))
			result = file_set(AT_FDCWD, path_join(dir->path, setting->other_file), setting->other_value);
		if (result == 0 || errno != ENOENT)
			return result;
	}
	if (setting->optional)
		return 0;

	errno = ENOENT;
	return fail("cannot set %s, which the container's cgroup lacks; enable or delegate the %s controller, or "
		    "leave that limit out",
		    setting->file, control_controller(setting->file));
}

int settings_apply(const struct cgroup *cgroup, struct settings settings)
{
	struct settings refused = { 0 };

	if (cgroup_is_unified() && enable_controllers(cgroup, settings) < 0)
		return -1;

	/*
	 * The kernel checks some values against others (memory against swap, a quota against its period), so
	 * the right order depends on the old values. A refused setting is tried again after the others.
	 */
	list_each (setting, settings) {
		if (write_setting(cgroup, setting) == 0)
			continue;
		if (errno != EINVAL)
			return -1;
		list_push(&refused, *setting);
	}
	list_each (setting, refused)
		if (write_setting(cgroup, setting) < 0)
			return -1;
	return 0;
}

/* Parses a control file's limit into the spec's form, in which -1 means no limit. */
static int64_t current_limit(const char *text)
{
	uint64_t number = control_number(text, NULL);

	return number > INT64_MAX ? -1 : (int64_t)number;
}

/* Memory goes with swap, and a quota with its period. If an update gives only one, the other keeps its value. */
static void complete_pairs(const struct cgroup *cgroup, struct oci_resources *resources)
{
	struct oci_memory *memory = &resources->memory;
	struct oci_cpu *cpu = &resources->cpu;
	bool v2 = cgroup_is_unified();

	if ((memory->swap.set || json_map_get(resources->unified, UNIFIED_SWAP)) && !memory->limit.value) {
		memory->limit.set = true;
		memory->limit.value = current_limit(control_get(cgroup, v2 ? "memory.max" : "memory.limit_in_bytes"));
	}

	if (cpu->period.value && !cpu->quota.value)
		cpu->quota.value = current_limit(control_get(cgroup, v2 ? "cpu.max" : "cpu.cfs_quota_us"));
	if (cpu->quota.value && !cpu->period.value) {
		const char *text = control_get(cgroup, v2 ? "cpu.max" : "cpu.cfs_period_us");

		cpu->period.value = control_number(text && v2 ? strchr(text, ' ') : text, NULL);
	}
}

/* v1 refuses a limit below the memory in use, but v2 would kill processes to meet it. */
static int check_memory_fits(const struct cgroup *cgroup, const struct oci_memory *memory)
{
	if (!memory->check_before_update.value || memory->limit.value <= 0 || !cgroup_is_unified())
		return 0;

	uint64_t used = control_number(control_get(cgroup, "memory.current"), NULL);
	if ((uint64_t)memory->limit.value <= used)
		return fail("rejecting memory limit %" PRId64 ", since %" PRIu64 " bytes are in use",
			    memory->limit.value, used);
	return 0;
}

int cgroup_update(const struct cgroup *cgroup, const struct oci_resources *resources,
		  const struct oci_ceilings *ceilings)
{
	struct oci_resources complete = *resources;
	struct settings settings;

	if (owner_of(cgroup) != OWNER_US)
		return fail("cannot change the limits of a container that has no cgroup");

	complete_pairs(cgroup, &complete);
	if (ceilings_cap_update(ceilings, &complete) < 0 || check_memory_fits(cgroup, &complete.memory) < 0 ||
	    limits_translate(&complete, cgroup_is_unified() ? CGROUP_V2 : CGROUP_V1, &settings) < 0)
		return -1;

	if (cgroup->unit && systemd_update(cgroup, settings) < 0)
		return -1;
	return settings_apply(cgroup, settings);
}
