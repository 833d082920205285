#include "container/validate.h"

#include "container/hooks.h"
#include "libocispec/annotations.h"
#include "linux/id_map.h"
#include "linux/mount/options.h"
#include "linux/rlimits.h"
#include "linux/scheduling.h"

static int check_id(const char *field, struct oci_id_map map, uint32_t id)
{
	uint32_t host_id;

	/* To the kernel, -1 means "leave the id unchanged", so the process would stay root. */
	if (id == UINT32_MAX)
		return fail("process.user.%s: %u is not an id", field, id);
	if (!id_map_to_host(map, id, &host_id))
		return fail("process.user.%s: %u is not mapped in the user namespace", field, id);
	return 0;
}

static int check_user(const struct oci_linux *linux, const struct oci_user *user)
{
	if (check_id("uid", linux->uid_mappings, user->uid) < 0 || check_id("gid", linux->gid_mappings, user->gid) < 0)
		return -1;
	list_each (gid, user->additional_gids)
		if (check_id("additionalGids", linux->gid_mappings, *gid) < 0)
			return -1;
	return 0;
}

int validate_process(const struct oci_config *config, const struct oci_process *process)
{
	if (process->args.count == 0)
		return fail("process.args: there is no command to run");
	if (!process->cwd || process->cwd[0] != '/')
		return fail("process.cwd: \"%s\" is not an absolute path", process->cwd ? process->cwd : "");
	list_each (entry, process->env)
		if (**entry == '=' || !strchr(*entry, '='))
			return fail("process.env[%td]: is not NAME=VALUE", entry - process->env.items);

	if (check_user(&config->linux, &process->user) < 0 || rlimits_check(process) < 0)
		return -1;
	return scheduling_check(config, process);
}

static int check_mount(const struct oci_mount *mount, const struct namespaces *namespaces, struct strings *ignored)
{
	struct mount_options options = mount_options_parse(mount);

	if (text_empty(mount->destination))
		return fail("it has no destination");
	if (((options.traits & MOUNT_BIND) || streq(mount->type, "symlink")) && text_empty(mount->source) &&
	    !(options.traits & MOUNT_REMOUNT))
		return fail("it has no source");
	if (!(options.traits & (MOUNT_BIND | MOUNT_REMOUNT)) && text_empty(mount->type))
		return fail("it has no type");
	if (streq(mount->type, MOUNT_TYPE_STATE) && (text_empty(mount->source) || strpbrk(mount->source, "/.")))
		return fail("the source of a \"state\" mount must be a name without slashes or dots");
	if (mount_options_check(mount, ignored) < 0)
		return -1;

	if (!(options.traits & MOUNT_IDMAP))
		return 0;
	if (!(options.traits & MOUNT_BIND) && !(options.layer && mount->source))
		return fail("only a bind can be id-mapped");
	if (!mount->uid_mappings.count != !mount->gid_mappings.count)
		return fail("uidMappings and gidMappings go together");
	if (!mount->uid_mappings.count && !namespaces_own(namespaces, CLONE_NEWUSER))
		return fail("an id-mapped mount needs mappings, or a user namespace");
	return 0;
}

static int check_namespaces(const struct oci_config *config, const struct namespaces *namespaces)
{
	const struct oci_linux *linux = &config->linux;
	const struct {
		bool asked;
		int namespace;
		const char *field, *name;
	} needs[] = {
		{ !text_empty(config->hostname), CLONE_NEWUTS, "hostname", "uts" },
		{ !text_empty(config->domainname), CLONE_NEWUTS, "domainname", "uts" },
		{ linux->uid_mappings.count > 0, CLONE_NEWUSER, "linux.uidMappings", "user" },
		{ linux->gid_mappings.count > 0, CLONE_NEWUSER, "linux.gidMappings", "user" },
		{ linux->net_devices.count > 0, CLONE_NEWNET, "linux.netDevices", "network" },
		{ linux->masked_paths.count > 0, CLONE_NEWNS, "linux.maskedPaths", "mount" },
		{ linux->readonly_paths.count > 0, CLONE_NEWNS, "linux.readonlyPaths", "mount" },
	};

	array_each (need, needs)
		if (need->asked && !namespaces_own(namespaces, need->namespace))
			return fail("%s: needs a %s namespace of the container's own", need->field, need->name);

	if ((namespaces->created & CLONE_NEWUSER) && (!linux->uid_mappings.count || !linux->gid_mappings.count))
		return fail("linux.namespaces: a new user namespace needs uidMappings and gidMappings");
	if ((linux->time_offsets.boottime || linux->time_offsets.monotonic) && !(namespaces->created & CLONE_NEWTIME))
		return fail("linux.timeOffsets: needs a new time namespace");
	return sysctl_check(linux->sysctl, namespaces);
}

int validate_config(const struct oci_config *config, const struct namespaces *namespaces)
{
	const char *propagation = config->linux.rootfs_propagation;
	struct strings ignored = { 0 };

	if (!config->root || text_empty(config->root->path))
		return fail("root.path: is missing");
	if (!text_empty(propagation) && !mount_propagation_parse(propagation, &(struct mount_propagation){ 0 }))
		return fail("linux.rootfsPropagation: unknown value \"%s\"", propagation);

	list_each (mount, config->mounts)
		if (check_mount(mount, namespaces, &ignored) < 0)
			return fail_within("mounts[%td]", mount - config->mounts.items);
	if (ignored.count)
		warning("ignoring mount options that have no effect on a bind mount: %s", strings_summary(ignored, 8));

	if (check_namespaces(config, namespaces) < 0 || hooks_check(config) < 0 || oci_annotations_check(config) < 0)
		return -1;
	return config->process ? validate_process(config, config->process) : 0;
}
