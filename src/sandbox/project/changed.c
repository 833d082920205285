#include "sandbox/project/changed.h"

#include "project/undo/effect.h"
#include "project/undo/trim.h"

static int tell_and_trim(struct undo_project *project, void *context)
{
	const uint32_t run = *(uint32_t *)context;
	struct effect_count count;

	if (effect_count(project, run, EFFECT_REMAINING, &count) < 0)
		return -1;
	if (count.files || count.git) {
		/* A run that has started later is the one that these commands mean by default. */
		const bool is_latest = project->runs.items[project->runs.count - 1].run == run;
		const char *flag = is_latest ? "" : arena_printf(" --run %08x", run);

		notice("changed %s; see \"agent-runc sandbox show%s\", or take it back with \"agent-runc sandbox "
		       "undo%s\"",
		       effect_count_words(count), flag, flag);
	}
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
