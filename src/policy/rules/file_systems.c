/* An engine's mounts other than binds: each is of a known type, and none is an unbounded place to write. */
#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "linux/mount/options.h"
#include "policy/load/trust.h"
#include "policy/rules/mounts.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

static const char *const kernel_types[] = { "proc", "sysfs", "cgroup", "cgroup2", "devpts", "mqueue" };

/* The bytes that a tmpfs's size= option stands for. The result is 0, as for the kernel, if there is no limit. */
static uint64_t tmpfs_size(const char *size)
{
	static const char units[] = "kmgtpe";
	char *suffix;

	const uint64_t number = strtoull(size, &suffix, 0);
	if (*suffix == '%')
		return number * (uint64_t)sysconf(_SC_PHYS_PAGES) / 100 * (uint64_t)getpagesize();

	const char *unit = *suffix ? strchr(units, tolower((unsigned char)*suffix)) : NULL;
	return unit ? number << 10 * (unit - units + 1) : number;
}

/* A limit that the engine set on bytes or on files stays. */
static void cap_tmpfs(struct plan *plan, struct oci_mount *mount)
{
	const struct setting *cap = &plan->policy->scratch_size;
	uint64_t size = tmpfs_size(strings_value(mount->options, "size") ?: "0");
	bool has_file_limit = tmpfs_size(strings_value(mount->options, "nr_inodes") ?: "0") > 0;

	if (mount_is_read_only(mount) || (size && has_file_limit))
		return;
	if (!size) {
		size = cap->number;
		changes_add(plan->changes, "scratch-size", cap->layer, "%s holds at most %s", mount->destination,
			    cap->text);
	}

	struct strings caps = mount_tmpfs_caps(size);
	list_each (option, caps)
		if (!has_file_limit || !text_after(*option, "nr_inodes="))
			list_push(&mount->options, *option);
}

/* An overlay gets no guards, so it would show a project's secrets. */
static int check_no_project(const struct plan *plan, const struct oci_mount *mount, const struct host_path *lower)
{
	const bool at_usual_place = path_below(path_clean(plan->config->process->cwd ?: "/"), mount->destination) ||
				    streq(mount->destination, "/workspace");
	const int has_sign = directory_has_sign_of_project(lower->real);

	if (has_sign < 0)
		return -1;
	if (!has_sign && !at_usual_place && !policy_projects_hold(plan->policy, lower->real))
		return 0;
	return fail("refusing the overlay of the project %s, whose secrets could not be masked; remove \":O\" and set "
		    "the key project-mode=review, which also leaves the project unchanged",
		    lower->written);
}

/*
 * Podman makes an overlay for "-v DIR:/path:O". Its directories are checked as binds are. The kernel allows backslash
 * escapes in these options, which are refused rather than parsed.
 */
static int check_overlay(struct plan *plan, struct oci_mount *mount)
{
	if (plan->policy->lockdown && mount_make_read_only(mount))
		changes_add(plan->changes, "binds", plan->policy->lockdown, "%s is read-only", mount->destination);

	struct strings options = strings_split(strings_join(mount->options, ","), ",");
	list_each (option, options) {
		const char *value = strchr(*option, '=');
		bool lower = text_after(*option, "lowerdir") || text_after(*option, "datadir");

		if (!value || (!lower && !text_after(*option, "upperdir") && !text_after(*option, "workdir")))
			continue;

		struct strings layers = strings_split(value + 1, lower ? ":" : "");
		list_each (layer, layers) {
			struct host_path path;

			if (**layer != '/' || strchr(*layer, '\\'))
				return fail("refusing the overlay on %s, whose layer %s is not a plain absolute path",
					    mount->destination, *layer);
			if (host_path_inspect(*layer, &path) < 0 || plan_check_exposure(plan, &path, !lower) < 0)
				return -1;
			if (lower && check_no_project(plan, mount, &path) < 0)
				return -1;
		}
	}
	return 0;
}

static int check_other(struct plan *plan, const struct oci_mount *mount)
{
	array_each (type, kernel_types)
		if (streq(mount->type, *type))
			return 0;

	if (plan_permits(plan, "privileged"))
		return 0;
	return fail("refusing to mount a file system of type \"%s\" on %s, which may be the host's disk; bind a "
		    "directory, " REMEDY,
		    mount->type ? mount->type : "", mount->destination, "permit=privileged");
}

int rule_file_systems(struct plan *plan)
{
	list_each (mount, plan->config->mounts) {
		int result = 0;

		if (mount_is_bind(mount))
			continue;
		if (streq(mount->type, "tmpfs"))
			cap_tmpfs(plan, mount);
		else if (streq(mount->type, "overlay"))
			result = check_overlay(plan, mount);
		else
			result = check_other(plan, mount);
		if (result < 0)
			return -1;
	}
	return 0;
}
