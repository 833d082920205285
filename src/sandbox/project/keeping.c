#include "sandbox/project/keeping.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "git/dir.h"
#include "git/staged.h"
#include "project/review/apply.h"
#include "project/review/layer.h"
#include "project/review/owner.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/fail.h"
#include "util/path.h"
#include "util/text.h"

bool keeping_find_container(const struct sandbox *sandbox, struct container *container)
{
	const struct sandbox_record *record = &sandbox->record;

	if (!record->id || container_open(container, record->root, record->id) < 0)
		return false;
	if (streq(container->record.created, record->created) && container_status(container) != CONTAINER_STOPPED)
		return true;
	container_close(container);
	return false;
}

bool keeping_is_running(const struct sandbox *sandbox)
{
	struct container container;

	if (!keeping_find_container(sandbox, &container))
		return false;
	container_close(&container);
	return true;
}

static int settle(void *sandbox)
{
	struct review review;

	int result = review_settle(&review, sandbox);
	review_close(&review);
	return result;
}

/* Between two runs the user's edits are their own affair, so the ledgers are closed before the new time is set. */
static int resume(struct sandbox *sandbox, struct oci_kept *kept)
{
	const struct oci_kept *old = &sandbox->record.kept;

	if (!streq(old->project, kept->project) && (old->project || kept->project))
		return fail("sandbox %s belongs to the project %s; choose another name, or remove it", sandbox->name,
			    old->project ? old->project : "(none)");

	kept->automatic &= old->automatic;
	if (!old->trees.count)
		return 0;

	/* What awaits review is never applied at an exit. */
	kept->applies_at_exit = old->applies_at_exit && (kept->applies_at_exit || !kept->trees.count);
	kept->trees = strings_union(old->trees, kept->trees);
	kept->protected = strings_union(old->protected, kept->protected);
	sandbox_tighten_patterns(kept, old);
	return owner_call(settle, sandbox);
}

/*
 * Records what is staged in the real index before the run. Even "git status" rewrites the index, so comparing its
 * timestamps would report a conflict after nearly every run.
 */
static int record_index(const struct sandbox *sandbox, const char *tree_path, const char *host_path)
{
	const char *path = path_below(host_path, tree_path), *layer_path = sandbox_layer_path(sandbox->path, tree_path);
	cleanup_fd int layer = path ? open(layer_path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	cleanup_fd int real = open(tree_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct stamp base, kept;

	if (layer < 0 || real < 0 || stamp_take(layer, path_join(LAYER_UPPER, path), &kept) < 0 || kept.mode ||
	    stamp_take(real, path, &base) < 0)
		return 0;
	base.staged = staged_digest(real, path);

	cleanup_fd int ledger = ledger_open_shared(layer);
	if (ledger < 0 || ledger_append(ledger, (struct ledger_line){ path, base }) < 0)
		return fail_errno("write the ledger in %s", layer_path);
	return 0;
}

static int record_indexes(const struct sandbox *sandbox)
{
	const struct oci_kept *kept = &sandbox->record.kept;
	const char *git_dir = git_dir_of(kept->project);

	list_each (tree, kept->trees)
		if (git_dir && record_index(sandbox, *tree, path_join(git_dir, "index")) < 0)
			return -1;
	return 0;
}

static int claim(struct sandbox *sandbox, const struct container *container)
{
	struct oci_kept kept = container->config->sandbox.kept;

	if (sandbox->record.format && keeping_is_running(sandbox)) {
		container->config->sandbox.kept.found_running = true;
		return fail("sandbox %s is running; end it, or choose another name", sandbox->name);
	}
	if (sandbox->record.format && resume(sandbox, &kept) < 0)
		return -1;

	sandbox->record = (struct sandbox_record){
		.format = sandbox->record.format,
		.kept = kept,
		.root = container->root,
		.id = container->id,
		.created = container->record.created,
		.git_configs = container->config->sandbox.guards.git_configs,
		.since = { clock_now(), kept.overlay },
	};
	if (sandbox_save(sandbox) < 0)
		return -1;
	list_each (layer, kept.layers)
		if (sandbox_make_layer(sandbox, layer) < 0)
			return -1;
	return kept.overlay ? record_indexes(sandbox) : 0;
}

int keeping_begin(const struct container *container)
{
	const char *path = container->config->sandbox.kept.directory;
	struct sandbox sandbox;

	if (!path)
		return 0;
	if (sandbox_open_locked(&sandbox, path, true) < 0)
		return -1;

	int result = claim(&sandbox, container);
	sandbox_close(&sandbox);
	return result;
}

static void tell_of_review(const struct review *review)
{
	const char *name = review->sandbox->name;
	const struct tally tally = review_tally(review);

	notice("the project is untouched; sandbox %s holds %s", name, tally_words(tally));
	if (tally.protected || tally.conflicts)
		notice("protected files among them: %zu; conflicts: %zu", tally.protected, tally.conflicts);
	notice("to see them:  agent-runc sandbox diff %s", name);
	notice("to keep them: agent-runc sandbox apply %s", name);
	notice("to drop them: agent-runc sandbox discard %s", name);
}

static void tell_of_held(const struct review *review)
{
	const char *name = review->sandbox->name;
	struct strings paths = { 0 };

	review_each (tree, change, review)
		if (review_is_listed(tree, change))
			list_push(&paths, review_path(review, tree, change));
	notice("held back from the project: %s; see \"agent-runc sandbox diff %s\", and accept with \"agent-runc "
	       "sandbox "
	       "apply %s --protected\"",
	       strings_summary(paths, PATHS_NAMED_MAX), name, name);
}

/* Returns 1 if changes are left, or 0, or -1. */
static int apply_ordinary(struct sandbox *sandbox)
{
	struct apply_outcome outcome;
	struct review review;

	const enum apply_result result =
		review_apply(&review, sandbox, &(struct apply_options){ .partly = true }, &outcome);
	review_close(&review);
	if (result != APPLY_DONE)
		return fail_within("the changes stay in sandbox %s", sandbox->name);
	return outcome.left.total > 0;
}

static int conclude(struct review *review, struct sandbox *sandbox)
{
	if (review_settle(review, sandbox) < 0)
		return -1;
	if (!review_tally(review).total)
		return sandbox->record.kept.automatic ? sandbox_remove(sandbox) : 0;
	if (sandbox->record.kept.applies_at_exit) {
		tell_of_held(review);
		return 0;
	}
	if (review_judge(review) < 0)
		return -1;
	tell_of_review(review);
	return 0;
}

static int conclude_and_tell(void *context)
{
	struct sandbox *sandbox = context;
	struct review review;

	const int left = sandbox->record.kept.applies_at_exit ? apply_ordinary(sandbox) : 1;
	if (left <= 0)
		return left;

	const int result = conclude(&review, sandbox);
	review_close(&review);
	return result;
}

/* The kernel's own files belong to whoever mounted. Under a rootless engine only we can remove those. */
static int clear_work_directories(const struct sandbox *sandbox)
{
	list_each (layer, sandbox->record.kept.layers)
		if (sandbox_throw_away(
			    sandbox, AT_FDCWD,
			    path_join(sandbox_layer_path(sandbox->path, layer->covered), LAYER_WORK "/work")) < 0)
			return -1;
	return 0;
}

static int release(struct sandbox *sandbox)
{
	if (geteuid() == 0 && clear_work_directories(sandbox) < 0)
		return -1;
	return sandbox->record.kept.trees.count ? owner_call(conclude_and_tell, sandbox) : 0;
}

void keeping_end(const struct container *container)
{
	const char *path = container->config->sandbox.kept.directory;
	struct sandbox sandbox;

	/* If it cannot be opened it is gone, or that is what stopped the start. */
	if (!path || sandbox_open_locked(&sandbox, path, false) < 0)
		return;

	/* A later container may have it by now. */
	if (streq(sandbox.record.id, container->id) && streq(sandbox.record.created, container->record.created) &&
	    release(&sandbox) < 0)
		warning("%s", fail_message());
	sandbox_close(&sandbox);
}
