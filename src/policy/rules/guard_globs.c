/*
 * A leading slash ties a pattern to the project, as in .gitignore. But a shell also spells ~/notes and $PWD/key that
 * way, and a guard that is given such a path must not quietly guard nothing.
 */
#include <fcntl.h>

#include "policy/load/layer.h"
#include "policy/load/trust.h"
#include "policy/rules/guards.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"

/* Returns 1 if the directory of the pattern exists in one of the projects, and else 0, or -1. */
static int fits_a_project(struct strings projects, const char *path)
{
	list_each (project, projects) {
		int found = look_status(AT_FDCWD, path_join(*project, path_parent(path)), NULL, AT_SYMLINK_NOFOLLOW);

		if (found)
			return found;
	}
	return 0;
}

/* Sets *meant to the host's path that a pattern seems to mean, or to NULL. A project's file knows no such paths. */
static int find_host_path(struct strings projects, const struct setting *glob, const char **meant)
{
	const char *path = path_clean(glob->text), *home = host_home();
	struct host_path parent;

	*meant = NULL;
	if (glob->text[0] != '/' || streq(path_parent(path), "/") || text_ends_with(glob->layer, "/" PROJECT_FILE))
		return 0;

	int fits = fits_a_project(projects, path);
	if (fits)
		return fits < 0 ? -1 : 0;
	if (host_path_look(path_parent(path), &parent) < 0)
		return -1;

	const char *real = path_join(parent.real, path_name(path));
	int exists = look_status(AT_FDCWD, real, NULL, AT_SYMLINK_NOFOLLOW);
	if (exists > 0 || path_innermost(projects, real) || (home && path_below(path, home)))
		*meant = real;
	return exists < 0 ? -1 : 0;
}

static int take(struct plan *plan, const char *key, struct settings asked, struct strings *globs)
{
	const struct strings projects = plan->policy->projects;

	list_each (glob, asked) {
		const char *path, *real;

		list_push(globs, glob->text);
		if (find_host_path(projects, glob, &path) < 0 || (path && look_real(path, &real) < 0))
			return -1;
		if (!path)
			continue;

		const char *project = path_innermost(projects, path_parent(path));
		if (project)
			list_push(globs, path_join("/", path_below(path, project)));
		else if (plan->jail && streq(key, "mask") && real && !path_below(plan->policy->project_directory, real))
			list_push(&plan->config->linux.masked_paths, real);
		else
			return fail("%s=%s (%s) names nothing within the project; give a pattern as in .gitignore", key,
				    glob->text, glob->layer);
	}
	return 0;
}

int guard_globs(struct plan *plan, struct oci_guard_globs *globs)
{
	const struct policy *policy = plan->policy;

	*globs = (struct oci_guard_globs){ .unmask = settings_texts(policy->unmask),
					   .unprotect = settings_texts(policy->unprotect) };
	if (take(plan, "mask", policy->mask, &globs->mask) < 0)
		return -1;
	return take(plan, "protect", policy->protect, &globs->protect);
}
