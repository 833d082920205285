#include "policy/rules/projects.h"

#include "guard/plain.h"
#include "policy/load/layer.h"
#include "policy/load/trust.h"
#include "util/path.h"
#include "util/text.h"

/* Caches and data are not searched, which would be slow and set their files aside. The guards keep these in place. */
static const char *const signs_of_project[] = { ".git", PROJECT_FILE, ".env", ".envrc" };

static bool is_users_directory(const struct engine_bind *bind)
{
	const char *source = bind->source.real;

	return !bind->storage && S_ISDIR(bind->source.status.st_mode) && !streq(bind->destination, "/") &&
	       !path_below(source, "/sys") && !path_below(source, "/dev");
}

/* A home stays a mere volume, even where a key permits it. */
static bool may_be_project(const struct plan *plan, const struct engine_bind *bind)
{
	return !exposure_of(plan->sensitive, &bind->source, true);
}

/* Later mounts lie on top. */
static const struct engine_bind *project_at_or_above(const struct plan *plan, const char *place)
{
	const struct engine_bind *found = NULL;

	list_each (bind, plan->binds)
		if (is_users_directory(bind) && path_below(place, bind->destination))
			found = bind;
	return found && may_be_project(plan, found) ? found : NULL;
}

static bool looks_like_project(const struct plan *plan, const struct engine_bind *bind)
{
	if (!is_users_directory(bind))
		return false;

	array_each (sign, signs_of_project)
		if (plain_type(path_join(bind->source.real, *sign)))
			return may_be_project(plan, bind);
	return false;
}

static const char *marked_project(const struct plan *plan, const char *marked)
{
	list_each (bind, plan->binds)
		if (is_users_directory(bind))
			return NULL;

	/* Since the first start, a link may have taken the directory's place. */
	return marked && streq(path_real(marked), marked) ? marked : NULL;
}

const struct engine_bind *projects_find(const struct plan *plan, const char *marked, struct policy_sources *sources)
{
	const char *cwd = plan->config->process->cwd;
	const struct engine_bind *working = project_at_or_above(plan, path_clean(cwd ? cwd : "/"));
	const struct engine_bind *usual = project_at_or_above(plan, WORKSPACE);
	const struct engine_bind *chosen = working ? working : usual;

	sources->project = chosen ? chosen->source.real : marked_project(plan, marked);
	sources->project_is_disputed = usual && !streq(usual->source.real, sources->project);

	list_each (bind, plan->binds) {
		const char *source = bind->source.real;

		if (!streq(source, sources->project) && !strings_contain(sources->other_projects, source) &&
		    (bind == usual || looks_like_project(plan, bind)))
			list_push(&sources->other_projects, source);
	}
	return chosen;
}
