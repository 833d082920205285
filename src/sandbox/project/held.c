#include "sandbox/project/held.h"

#include <stdlib.h>
#include <unistd.h>

#include "project/key.h"
#include "project/review/layer.h"
#include "project/review/owner.h"
#include "project/review/review.h"
#include "project/tracked.h"
#include "sandbox/engine_user.h"
#include "util/arena.h"
#include "util/clock.h"
#include "util/fail.h"
#include "util/path.h"
#include "util/text.h"

/* A file's times come from a clock that lags by up to one tick. */
#define CLOCK_TICK_MAX (NANOSECONDS_PER_SECOND / 100)

static struct oci_kept merged(const struct sandbox *sandbox, const struct oci_kept *kept)
{
	const struct oci_kept *earlier = sandbox->record.format ? &sandbox->record.kept : kept;
	struct oci_kept result = *kept;

	result.directory = NULL;
	result.trees = strings_union(earlier->trees, kept->trees);
	sandbox_tighten_patterns(&result, earlier);
	return result;
}

static bool is_up_to_date(const struct sandbox *sandbox, const struct oci_kept *kept)
{
	const struct oci_kept wanted = merged(sandbox, kept);

	list_each (layer, kept->layers)
		if (access(path_join(sandbox_layer_path(sandbox->path, layer->covered), LAYER_UPPER), F_OK) < 0)
			return false;
	return streq(json_encode(&oci_kept_type, &wanted, JSON_PRETTY).data,
		     json_encode(&oci_kept_type, &sandbox->record.kept, JSON_PRETTY).data);
}

static int update(struct sandbox *sandbox, const struct oci_kept *kept)
{
	if (sandbox->record.format && sandbox_follow_project(sandbox, kept->project) < 0)
		return -1;

	sandbox->record.kept = merged(sandbox, kept);
	if (sandbox_save(sandbox) < 0)
		return -1;
	list_each (layer, kept->layers)
		if (sandbox_make_layer(sandbox, layer) < 0)
			return -1;
	return 0;
}

static int bring_up_to_date(void *context)
{
	const struct oci_kept *kept = context;
	struct sandbox sandbox;

	const int found = sandbox_open_optional(&sandbox, kept->directory);
	if (found < 0)
		return -1;
	sandbox_close(&sandbox);
	if (found && is_up_to_date(&sandbox, kept))
		return 0;

	if (sandbox_open_locked(&sandbox, kept->directory, true) < 0)
		return -1;
	const int result = update(&sandbox, kept);
	sandbox_close(&sandbox);
	return result;
}

int held_begin(const struct container *container, const struct oci_kept *kept)
{
	struct oci_kept copy = *kept;

	return engine_user_call(container->config, bring_up_to_date, &copy);
}

struct ending {
	struct sandbox sandbox;
	int64_t started;
};

/* The timestamp is one from clock_timestamp. If it cannot be read, every held change counts as new. */
static int64_t time_of(const char *timestamp)
{
	struct tm parts = { 0 };
	const char *fraction = strptime(timestamp, "%Y-%m-%dT%H:%M:%S.", &parts);

	return fraction ? timegm(&parts) * NANOSECONDS_PER_SECOND + strtoll(fraction, NULL, 10) : 0;
}

/* The commands need no name where they would find the project by the current directory. */
static const char *name_to_type(const struct sandbox *sandbox)
{
	const char *here = path_real(".");

	return here && path_below(here, sandbox->record.kept.project) ? "" : arena_printf(" %s", sandbox->name);
}

static void tell(const struct review *review, int64_t started)
{
	const char *name = name_to_type(review->sandbox);
	struct strings paths = { 0 }, tracked = { 0 };

	review_each (tree, change, review) {
		const struct open_directory top = { tree->real, tree->path };

		if (!change->in_upper || change->written < started - CLOCK_TICK_MAX)
			continue;
		if (change->kept.mode && !review_is_listed(tree, change))
			continue;
		list_push(&paths, review_path(review, tree, change));
		if (!change->git_data && tracked_compare(top, change->path) != GIT_UNTRACKED)
			list_push(&tracked, review_path(review, tree, change));
	}
	if (!paths.count)
		return;

	const char *stale = tracked.count ? arena_printf("; git tracks %s, so your copy now differs from the sandbox's",
							 strings_summary(tracked, PATHS_NAMED_MAX))
					  : "";
	notice("held back from the project: %s%s; see \"agent-runc sandbox diff%s\", and accept with \"agent-runc "
	       "sandbox "
	       "apply%s --protected\"",
	       strings_summary(paths, PATHS_NAMED_MAX), stale, name, name);
}

static int tidy_and_tell(void *context)
{
	struct ending *ending = context;
	struct review review;

	const int result = review_settle(&review, &ending->sandbox);
	if (result == 0)
		tell(&review, ending->started);
	review_close(&review);
	return result;
}

/* After a rename during the run, the record leads nowhere until the next command in the project follows it. */
static bool is_in_place(const struct sandbox *sandbox)
{
	return streq(project_key(sandbox->record.kept.project), sandbox->name);
}

static int end(void *context)
{
	struct ending *ending = context;
	struct sandbox *sandbox = &ending->sandbox;
	int result = 0;

	/* If it cannot be opened it is gone, or that is what stopped the start. */
	if (sandbox_open_locked(sandbox, sandbox->path, false) < 0)
		return 0;

	if (is_in_place(sandbox))
		result = owner_call(tidy_and_tell, ending);
	else
		notice("the project has moved; to see what is held back from it, run \"agent-runc sandbox diff\" "
		       "there");
	sandbox_close(sandbox);
	return result;
}

void held_end(const struct container *container, const struct oci_kept *kept)
{
	struct ending ending = { .sandbox = { .path = kept->directory, .record.kept = *kept } };

	if (!review_may_have_changes(&ending.sandbox))
		return;

	ending.started = time_of(container->record.created);
	if (engine_user_call(container->config, end, &ending) < 0)
		warning("%s", fail_message());
}
