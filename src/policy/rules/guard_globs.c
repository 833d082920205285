/*
 * A leading slash ties a pattern to the project, as in .gitignore. But a shell also spells ~/notes and
 * $PWD/key that way, and a guard that is given such a path must not quietly guard nothing.
 */
#include "guard/plain.h"
#include "policy/load/layer.h"
#include "policy/load/trust.h"
#include "policy/rules/guard_plan.h"
#include "util/path.h"
#include "util/text.h"

static bool is_relative_to_any(struct strings projects, const char *path)
{
	list_each (project, projects)
		if (plain_type(path_clean(path_join(*project, path_parent(path)))))
			return true;
	return false;
}

/* The host's path that a pattern seems to mean, or NULL. A project's file knows nothing of the host. */
static const char *host_path_of(const struct oci_guards *guards, const struct setting *glob)
{
	const char *path = path_clean(glob->text), *home = host_home();
	struct host_path parent;

	if (glob->text[0] != '/' || streq(path_parent(path), "/") || text_ends_with(glob->layer, "/" PROJECT_FILE) ||
	    is_relative_to_any(guards->projects, path) || host_path_inspect(path_parent(path), &parent) < 0)
		return NULL;

	const char *real = path_join(parent.real, path_name(path));
	return plain_type(real) || guarded_project_of(guards, real) || (home && path_below(path, home)) ? real : NULL;
}

static int take(struct plan *plan, const char *key, struct settings asked, struct strings *globs)
{
	const struct oci_guards *guards = &plan->config->sandbox.guards;

	list_each (glob, asked) {
		const char *path = host_path_of(guards, glob);

		list_push(globs, glob->text);
		if (!path)
			continue;

		const char *project = guarded_project_of(guards, path_parent(path)), *real = path_real(path);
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
