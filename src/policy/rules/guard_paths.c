/* Protecting a path takes more than its own name: the host gets there through parents and links. */
#include "git/dir.h"
#include "guard/plain.h"
#include "policy/rules/guard_plan.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

enum {
	LINKS_FOLLOWED_MAX = 40 /* as in the kernel */
};

bool guard_plan_is_full(const struct guard_plan *plan)
{
	const struct oci_guards *guards = plan->guards;

	return guards->read_only.count + guards->masked.count + guards->pinned.count + guards->absent.count +
		       guards->git_configs.count + plan->configs_read.count >
	       GUARDED_PATHS_MAX;
}

/* Returns whether it was added. */
static bool add(struct guard_plan *plan, struct strings *list, const char *path)
{
	if (!guarded_is_writable(plan->guards, path) || guard_plan_is_full(plan) || strings_contain(*list, path))
		return false;
	list_push(list, path);
	return true;
}

/* A tree is a mount point already, unless it is also seen through one around it. */
void guard_pin_parents(struct guard_plan *plan, const char *path)
{
	do
		path = path_parent(path);
	while (guarded_is_writable(plan->guards, path_parent(path)) && add(plan, &plan->guards->pinned, path));
}

static bool add_guard(struct guard_plan *plan, struct strings *list, const char *path)
{
	if (survey_is_unprotected(&plan->survey, path) || !add(plan, list, path))
		return false;
	guard_pin_parents(plan, path);
	return true;
}

static void watch_for(struct guard_plan *plan, const char *missing, const char *rest)
{
	const char *path = strstr(rest, "..") ? missing : path_clean(path_join(missing, rest));

	if (!survey_is_unprotected(&plan->survey, path) && add(plan, &plan->guards->absent, path))
		guard_pin_parents(plan, missing);
}

const char *guard_way_to(struct guard_plan *plan, const char *path)
{
	const char *reached = "/";
	unsigned links = 0;

	if (streq(path_clean(path), path) && plain_type(path) && plain_type(path) != S_IFLNK)
		return path;

	while (*(path += strspn(path, "/"))) {
		const char *name = arena_copy(path, strcspn(path, "/"));
		const char *next = path_clean(path_join(reached, name));
		const char *target = plain_link_target(next);

		path += strlen(name);
		if (streq(name, ".."))
			guard_pin_parents(plan, path_join(reached, name));
		if (!plain_type(next)) {
			watch_for(plan, next, path);
			return NULL;
		}
		if (!target) {
			reached = next;
			continue;
		}

		add_guard(plan, &plan->guards->read_only, next);
		if (++links > LINKS_FOLLOWED_MAX)
			return NULL;
		path = arena_printf("%s/%s", target, path);
		reached = *target == '/' ? "/" : reached;
	}
	return reached;
}

void guard_protect(struct guard_plan *plan, const char *path)
{
	const struct strings links = plan->survey.links;

	if (guard_plan_is_full(plan) || survey_is_unprotected(&plan->survey, path_clean(path)) ||
	    !(path = guard_way_to(plan, path)) || !add_guard(plan, &plan->guards->read_only, path))
		return;

	const char *prefix = arena_printf("%s/", path);
	for (size_t i = strings_rank(links, prefix); i < links.count && text_after(links.items[i], prefix); i++)
		guard_protect(plan, links.items[i]);
}

const char *guard_working_tree(const char *directory)
{
	for (; !streq(directory, "/"); directory = path_parent(directory))
		if (git_dir_of(directory))
			return directory;
	return NULL;
}
