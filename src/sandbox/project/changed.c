#include "sandbox/project/changed.h"

#include "project/undo/effect.h"
#include "project/undo/trim.h"

static int tell_and_trim(struct undo_project *project, void *run)
{
	struct effect_count count;

	if (effect_count(project, *(uint32_t *)run, true, &count) < 0)
		return -1;
	if (count.files || count.git)
		notice("changed %s; see \"agent-runc sandbox show\", or take it back with \"agent-runc sandbox undo\"",
		       effect_count_words(count));
	return trim_store(project);
}

void changed_end(const struct container *container, const struct oci_kept *held)
{
	uint32_t run = journal_run_of(container->id, container->record.created);
	bool has_journal = false;

	list_each (tree, container->config->sandbox.guards.trees)
		has_journal |= strings_contain(held->trees, tree->path) && runs_has_journal(tree->state, run);

	/* If the project has been renamed, "sandbox log" finds it again. */
	if (has_journal && access(held->project, F_OK) == 0 && runs_as_owner(held, tell_and_trim, &run) < 0)
		warning("%s", fail_message());
}
