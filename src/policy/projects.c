#include "policy/projects.h"

#include "policy/load/trust.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"

static bool is_candidate(const struct engine_bind *bind)
{
	return engine_bind_is_user_directory(bind) && !streq(bind->destination, "/");
}

/* A home is never a project, even where a key permits binding it. Returns 1, 0 or -1. */
static int may_be_project(const struct plan *plan, const struct engine_bind *bind)
{
	const char *exposed;

	if (exposure_find(plan->sensitive, &bind->source, true, &exposed) < 0)
		return -1;
	return exposed == NULL;
}

/* Sets *found to the bind that holds the container's path `place`, if that bind can be a project. */
static int project_at_or_above(const struct plan *plan, const char *place, const struct engine_bind **found)
{
	const struct engine_bind *topmost = NULL;

	list_each (bind, plan->binds)
		if (is_candidate(bind) && !bind->of_image && path_below(place, bind->destination))
			topmost = bind;

	int suitable = topmost ? may_be_project(plan, topmost) : 0;
	*found = suitable > 0 ? topmost : NULL;
	return suitable;
}

/* Returns 1, 0 or -1. */
static int looks_like_project(const struct plan *plan, const struct engine_bind *bind)
{
	if (!is_candidate(bind))
		return 0;

	const int has_sign = directory_has_sign_of_project(bind->source.real);
	return has_sign > 0 ? may_be_project(plan, bind) : has_sign;
}

/* The marked directory is the project only if the user has bound no directory at all. */
static int use_marked(const struct plan *plan, const char *marked, struct policy_sources *sources)
{
	const char *real;

	list_each (bind, plan->binds)
		if (is_candidate(bind) && !bind->of_image)
			return 0;
	if (look_real(marked, &real) < 0)
		return -1;

	/* Since the first start, a link may have taken the directory's place. */
	if (streq(real, marked))
		sources->project = marked;
	return 0;
}

/* A dev container has its project in /workspaces, and no working directory there. */
static const char *usual_place(const struct plan *plan)
{
	const char *place = WORKSPACE;

	list_each (bind, plan->binds) {
		if (!is_candidate(bind) || bind->of_image)
			continue;
		if (path_below(WORKSPACE, bind->destination))
			return WORKSPACE;
		if (streq(path_parent(bind->destination), "/workspaces") && streq(place, WORKSPACE))
			place = bind->destination;
	}
	return place;
}

int projects_find(const struct plan *plan, const char *marked, struct policy_sources *sources,
		  const struct engine_bind **chosen)
{
	const struct engine_bind *working, *usual;

	if (project_at_or_above(plan, path_clean(plan->config->process->cwd ?: "/"), &working) < 0 ||
	    project_at_or_above(plan, usual_place(plan), &usual) < 0)
		return -1;

	*chosen = working ?: usual;
	if (*chosen)
		sources->project = (*chosen)->source.real;
	else if (marked && use_marked(plan, marked, sources) < 0)
		return -1;
	sources->project_is_disputed = usual && !streq(usual->source.real, sources->project);

	list_each (bind, plan->binds) {
		const char *source = bind->source.real;

		if (streq(source, sources->project) || strings_contain(sources->other_projects, source))
			continue;

		int is_project = bind == usual ? 1 : looks_like_project(plan, bind);
		if (is_project < 0)
			return -1;
		if (is_project)
			list_push(&sources->other_projects, source);
	}
	return 0;
}
