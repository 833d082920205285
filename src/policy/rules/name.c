/* Decides whether the sandbox outlives its run, under which name, and whether its project is reviewed. */
#include <ctype.h>
#include <string.h>

#include "linux/mount/options.h"
#include "policy/rules/rules.h"
#include "project/review/sandbox.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/random.h"

enum {
	ENGINE_ID_LENGTH = 64
};

/* Under an engine the name is the container's short id, so that a restart finds the same sandbox. */
static const char *automatic_name(const struct plan *plan)
{
	if (plan->id)
		return strlen(plan->id) == ENGINE_ID_LENGTH ? arena_printf("%.12s", plan->id) : plan->id;

	char *stem = arena_printf("%.24s", path_name(plan->policy->project_directory));
	for (char *at = stem; *at; at++)
		if (!isalnum((unsigned char)*at))
			*at = at == stem ? 'x' : '-'; /* a name must start with a letter or a digit */
	return arena_printf("%s-%.6s", stem, random_name());
}

/* A sandbox that began in review mode stays in it, since the user believes that the project is not being written. */
static int stay_in_review(struct plan *plan, const char *directory)
{
	struct sandbox sandbox;

	int found = sandbox_open_optional(&sandbox, directory);
	if (found <= 0)
		return found;
	sandbox_close(&sandbox);
	if (sandbox.record.kept.trees.count && !sandbox.record.kept.applies_at_exit) {
		plan->reviewed = true;
		plan->applies_at_exit = false;
	}
	return 0;
}

/* Review mode without a project is refused if a user's directory is writable. A pod's pause container has none. */
static int check_nothing_to_review(const struct plan *plan)
{
	list_each (bind, plan->binds)
		if (engine_bind_is_user_directory(bind) && !mount_is_read_only(bind->mount))
			return fail("project-mode=review would not cover %s, which is not the project; bind it at the "
				    "working directory or at /workspace",
				    bind->source.real);
	return 0;
}

int rule_name(struct plan *plan)
{
	const struct policy *policy = plan->policy;
	struct oci_kept *kept = &plan->config->sandbox.kept;
	const char *name = policy->name.text;
	const bool asked = policy->project_mode.number == PROJECT_REVIEW;

	if (asked && !policy->project_directory && check_nothing_to_review(plan) < 0)
		return -1;
	plan->reviewed = (asked && policy->project_directory) || plan->applies_at_exit;
	if (!name && !plan->reviewed)
		return 0;

	const char *store = plan_kept_path(plan, SANDBOXES);
	if (!store)
		return -1;

	kept->automatic = !name;
	kept->directory = path_join(store, name ? name : automatic_name(plan));
	kept->project = policy->project_directory;
	if (name && kept->project && policy->project_mode.number >= PROJECT_WRITE)
		return stay_in_review(plan, kept->directory);
	return 0;
}
