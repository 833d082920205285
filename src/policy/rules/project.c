/* The project is bound into the sandbox, and new files in it belong to its owner, whoever writes them. */
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "linux/id_map.h"
#include "linux/mount/options.h"
#include "policy/rules/mounts.h"
#include "util/text.h"

/* For any other that cannot, the launcher gives the kernel's answer. */
static bool file_system_never_maps(const char *path)
{
	static const unsigned long types[] = { NFS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC, RAMFS_MAGIC, V9FS_MAGIC };
	struct statfs found;

	if (statfs(path, &found) < 0)
		return false;
	array_each (type, types)
		if ((unsigned long)found.f_type == *type)
			return true;
	return false;
}

static int say_what_to_pass(const struct plan *plan, const struct stat *project)
{
	const struct oci_user *user = &plan->config->process->user;
	const char *path = plan->policy->project_directory;
	const char *or_use_view = plan->no_view ? "" : ", or set the key project-mode=write";

	if (host_is_root())
		return fail("the project %s is on a file system that cannot map its owner; run the container with "
			    "--user %u:%u%s",
			    path, project->st_uid, project->st_gid, or_use_view);
	if (project->st_uid != geteuid())
		return fail("the project %s is another user's, and only root can map its owner; bind it read-only%s",
			    path, or_use_view);
	return fail("user %u of the container cannot own the project %s without root's help; pass "
		    "--userns=keep-id:uid=%u,gid=%u to Podman%s",
		    user->uid, path, user->uid, user->gid, or_use_view);
}

/* Even root needs this, since it has no capability to override a file's owner. */
int plan_map_owner(struct plan *plan, struct oci_mount *mount)
{
	const struct oci_user *user = &plan->config->process->user;
	struct stat project;
	uint32_t uid, gid;

	if (plan_host_user(plan, &uid, &gid) < 0)
		return -1;
	if (stat(mount->source, &project) < 0)
		return fail_errno("look at the project %s", mount->source);

	if ((project.st_uid == uid && project.st_gid == gid) || mount_options_parse(mount).traits & MOUNT_IDMAP)
		return 0;
	if (!host_is_root() || file_system_never_maps(mount->source)) {
		bool harmless = project.st_uid == uid || mount_is_read_only(mount) || plan->jail;

		return harmless ? 0 : say_what_to_pass(plan, &project);
	}

	mount->uid_mappings = id_map_swapping(project.st_uid, uid);
	mount->gid_mappings = id_map_swapping(project.st_gid, gid);
	list_push(&mount->options, "idmap");
	changes_add(plan->changes, "project", plan->policy->layer,
		    "in %s the container's user %u:%u stands for the project's owner %u:%u", plan->project_destination,
		    user->uid, user->gid, project.st_uid, project.st_gid);
	return 0;
}

static struct oci_mount *bind_project(struct plan *plan)
{
	const char *source = plan->policy->project_directory, *destination = plan->project_destination;
	struct oci_mount *mount = mounts_at(plan->config->mounts, destination);

	if (mount && mount_is_bind(mount) && streq(mount->source, source))
		return mount;
	if (mount && !plan->jail)
		return fail_null(
			"cannot bind the project %s at %s, where the container has a volume; remove one of the two",
			source, destination);
	return mounts_insert(&plan->config->mounts, mount_bind(source, destination, true));
}

static void move_working_directory(struct plan *plan)
{
	struct oci_process *process = plan->config->process;

	plan->config->sandbox.exec.replaced_cwd = plan->jail ? NULL : process->cwd;
	process->cwd = plan->project_destination;
}

int rule_project(struct plan *plan)
{
	const struct policy *policy = plan->policy;

	if (!policy->project_directory)
		return 0;

	struct oci_mount *mount = bind_project(plan);
	if (!mount)
		return -1;

	list_push(&mount->options, "rnosuid");
	list_push(&mount->options, "rnodev");
	if (policy->project_mode.number == PROJECT_READ_ONLY && mount_make_read_only(mount))
		changes_add(plan->changes, "project-mode", policy->project_mode.layer, "%s is read-only",
			    plan->project_destination);
	if (plan->project_is_workdir)
		move_working_directory(plan);

	changes_add(plan->changes, "project", policy->project.text ? policy->project.layer : policy->layer,
		    "the project is %s, %s at %s", policy->project_directory,
		    mount_is_read_only(mount) ? "read-only" : "writable", plan->project_destination);
	return 0;
}
