/* Finds the stored sandbox that the user means, whether a jail or an engine made it. */
#include <fcntl.h>
#include <string.h>

#include "cli/sandbox/verbs.h"
#include "policy/host/kept.h"
#include "project/key.h"
#include "project/review/layer.h"
#include "project/review/review.h"
#include "project/undo/journal.h"
#include "util/arena.h"
#include "util/clock.h"
#include "util/look.h"
#include "util/parse/spelling.h"
#include "util/path.h"
#include "util/text.h"

int sandbox_directories(struct strings *directories)
{
	struct strings stores = strings_union(kept_paths_everywhere(SANDBOXES), kept_paths_everywhere(PROJECTS)), names;

	*directories = (struct strings){ 0 };
	list_each (store, stores) {
		if (look_list(AT_FDCWD, *store, &names) < 0)
			return -1;
		list_each (name, names)
			list_push(directories, path_join(*store, *name));
	}
	strings_sort_unique(directories);
	return 0;
}

/* Returns 1, or 0 with a message if no sandbox has that name or directory, or -1. */
static int find_named(struct strings directories, const char *name, const char **directory)
{
	struct strings names = { 0 }, found = { 0 };
	const char *path = NULL;

	if (strchr(name, '/') && look_real(name, &path) < 0)
		return -1;
	list_each (each, directories) {
		if (streq(path_name(path_parent(*each)), SANDBOXES))
			list_push(&names, path_name(*each));
		if (streq(path_name(*each), name) || streq(*each, path))
			list_push(&found, *each);
	}
	if (found.count > 1)
		return fail("several sandboxes are called %s; name one of %s", name, strings_join(found, ", "));
	if (found.count) {
		*directory = found.items[0];
		return 1;
	}

	const char *nearest = spelling_nearest(name, names);
	if (nearest)
		fail_record("there is no sandbox \"%s\"; the nearest is \"%s\"", name, nearest);
	else if (names.count)
		fail_record("there is no sandbox \"%s\"; see \"agent-runc sandbox list\"%s", name, kept_hint_of_root());
	else
		fail_record("there is no sandbox \"%s\", nor any other%s", name, kept_hint_of_root());
	return 0;
}

/* Held changes are found by the key of their project, which may have been renamed since its last run. */
static int follow_project(const char *directory, const char *project)
{
	struct sandbox sandbox;

	if (sandbox_open_locked(&sandbox, directory, false) < 0)
		return -1;

	const int result = sandbox_follow_project(&sandbox, project);
	sandbox_close(&sandbox);
	return result;
}

struct sandboxes LIST(struct sandbox);

/* Adds the sandboxes of exactly this project, closed. Those that cannot be read belong to no project that we know. */
static int add_sandboxes_of(struct strings directories, const char *project, struct sandboxes *found)
{
	const char *key = project_key(project);
	struct sandbox sandbox;

	if (!key)
		return -1;
	list_each (directory, directories) {
		const bool held = streq(path_name(path_parent(*directory)), PROJECTS);

		if (held && !streq(path_name(*directory), key))
			continue;
		if (held && follow_project(*directory, project) < 0)
			return -1;
		if (sandbox_open_optional(&sandbox, *directory) > 0 && streq(sandbox.record.kept.project, project)) {
			sandbox_close(&sandbox);
			list_push(found, sandbox);
		}
		sandbox_close(&sandbox);
	}
	return 0;
}

/* Lists the sandboxes of the innermost project that holds the current directory. */
static int list_here(struct strings directories, struct sandboxes *found)
{
	const char *project = path_real(".");

	*found = (struct sandboxes){ 0 };
	for (; project; project = path_parent(project)) {
		if (add_sandboxes_of(directories, project, found) < 0)
			return -1;
		if (found->count || streq(project, "/"))
			return 0;
	}
	return -1;
}

static const char *the_only_one(struct sandboxes sandboxes, const char *what)
{
	struct strings names = { 0 };

	if (sandboxes.count == 1)
		return sandboxes.items->path;
	if (!sandboxes.count)
		return fail_null("the current directory is in no project with %s; see \"agent-runc sandbox list\"%s",
				 what, kept_hint_of_root());
	list_each (sandbox, sandboxes)
		list_push(&names, arena_printf("%s%s", sandbox->name, sandbox->held ? " (its held changes)" : ""));
	return fail_null("this project has several sandboxes; name one of %s", strings_join(names, ", "));
}

const char *sandbox_locate(const char *name)
{
	struct sandboxes here, stored = { 0 };
	struct strings directories;
	const char *directory;

	if (sandbox_directories(&directories) < 0)
		return NULL;
	if (name)
		return find_named(directories, name, &directory) > 0 ? directory : NULL;

	if (list_here(directories, &here) < 0)
		return NULL;
	list_each (sandbox, here)
		if (!sandbox->held)
			list_push(&stored, *sandbox);
	return the_only_one(stored, "a stored sandbox");
}

/* A jail and a rootful engine keep their state in different places. The one that was used last is meant. */
const char *sandbox_locate_held(void)
{
	const char *latest = NULL;
	struct strings directories;
	struct sandboxes here;
	int64_t latest_time = -1;

	if (sandbox_directories(&directories) < 0 || list_here(directories, &here) < 0)
		return NULL;
	list_each (sandbox, here) {
		const char *layer = sandbox_layer_path(sandbox->path, sandbox->record.kept.project);
		struct stat runs = { 0 };

		(void)stat(arena_printf("%s" LAYER_STATE_SUFFIX "/" JOURNAL_RUNS, layer), &runs);
		if (sandbox->held && clock_nanoseconds(runs.st_mtim) > latest_time) {
			latest_time = clock_nanoseconds(runs.st_mtim);
			latest = sandbox->path;
		}
	}
	if (!latest)
		return fail_null("the current directory is in no project in which a sandbox of yours has run%s",
				 geteuid() == 0 ? "" : "; for an engine that runs as root, use sudo");
	return latest;
}

/* Changes that cannot be read count, so that the user hears why. */
static bool has_changes(struct sandbox *sandbox)
{
	struct review review;

	if (!review_may_have_changes(sandbox))
		return false;

	const bool result = review_read(&review, sandbox) < 0 || review_tally(&review).total;
	review_close(&review);
	return result;
}

const char *sandbox_locate_changes(const char *name, struct strings *paths)
{
	struct sandboxes here, changed = { 0 };
	const char *directory = NULL;
	struct strings directories;

	if (sandbox_directories(&directories) < 0)
		return NULL;
	if (name && find_named(directories, name, &directory) != 0)
		return directory;
	if (list_here(directories, &here) < 0)
		return NULL;
	list_each (sandbox, here)
		if (has_changes(sandbox))
			list_push(&changed, *sandbox);

	/* With no changes here, the argument cannot be a path to one, so it was meant as a name. */
	if (name && !changed.count)
		return sandbox_locate(name);
	if (name) {
		struct strings all = strings_of(name);

		list_append(&all, *paths);
		*paths = all;
	}
	return !changed.count && here.count ? here.items->path : the_only_one(changed, "held or reviewed changes");
}

int sandbox_look_up(struct sandbox *sandbox, const char *name)
{
	const char *path = sandbox_locate(name);

	if (!path || sandbox_open(sandbox, path) < 0)
		return -1;
	sandbox_close(sandbox);
	return 0;
}
