#include "sandbox/project/keeping.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "project/review/owner.h"
#include "project/review/snapshot.h"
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
	kept->trees = strings_union(old->trees, kept->trees);
	kept->protected = strings_union(old->protected, kept->protected);
	return old->trees.count ? owner_call(settle, sandbox) : 0;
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
		.since = { clock_now(), true },
	};
	if (0 < 0 || sandbox_save(sandbox) < 0)
		return -1;
	list_each (layer, kept.layers)
		if (sandbox_make_layer(sandbox, layer) < 0)
			return -1;
	return 0;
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

static int conclude_and_tell(void *context)
{
	struct sandbox *sandbox = context;
	struct tally tally;

	if (review_conclude(sandbox, &tally) < 0)
		return -1;
	if (!tally.total)
		return 0;

	notice("the project is untouched; sandbox %s holds %s", sandbox->name, tally_words(tally));
	if (tally.protected || tally.conflicts)
		notice("protected files among them: %zu; conflicts: %zu", tally.protected, tally.conflicts);
	notice("to see them:  agent-runc sandbox diff %s", sandbox->name);
	notice("to keep them: agent-runc sandbox apply %s", sandbox->name);
	notice("to drop them: agent-runc sandbox discard %s", sandbox->name);
	return 0;
}

/* The kernel's own files belong to whoever mounted. Under a rootless engine only we can remove those. */
static int clear_work_directories(const struct sandbox *sandbox)
{
	list_each (layer, sandbox->record.kept.layers)
		if (sandbox_throw_away(sandbox, AT_FDCWD,
				       path_join(sandbox_layer_path(sandbox->path, layer->covered), "work/work")) < 0)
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
