/* sandbox log, show and undo: what runs have changed in the real project. */
#include "cli/pager.h"
#include "cli/sandbox/verbs.h"
#include "project/names.h"
#include "project/undo/revert.h"
#include "project/undo/trim.h"
#include "util/clock.h"
#include "util/lock.h"
#include "util/untrusted.h"

enum {
	PATHS_TOLD_MAX = 20
};

struct request {
	const struct sandbox_options *options;
	struct strings paths;
	enum patch_style style;
};

/* These verbs take no sandbox's name, so `first` is a path like the rest. */
static int run_in_project(const struct call *call, const char *first, struct strings rest, undo_function *function,
			  bool pages)
{
	struct request request = { call->options, .style = sandbox_patch_style() };
	struct strings typed = strings_of(first);
	const char *directory = sandbox_locate_held();
	struct sandbox held;

	list_append(&typed, rest);
	if (!directory || sandbox_open(&held, directory) < 0 || sandbox_resolve_paths(&held, typed, &request.paths) < 0)
		return -1;
	held.record.kept.directory = directory;
	if (pages && pager_start() < 0)
		return -1;
	return runs_as_owner(&held.record.kept, function, &request);
}

static const char *local_time(int64_t nanoseconds)
{
	const time_t seconds = clock_timespec(nanoseconds).tv_sec;
	char text[sizeof("-2147483648-01-01 00:00")] = "";
	struct tm parts;

	if (localtime_r(&seconds, &parts))
		strftime(text, sizeof(text), "%Y-%m-%d %H:%M", &parts);
	return arena_strdup(text);
}

static int add_row(const struct undo_project *project, const struct journal_header *run, struct output_rows *rows)
{
	struct effect_count all, left;
	const char *state = "ended";

	if (effect_count(project, run->run, EFFECT_WHOLE, &all) < 0)
		return -1;
	if (!all.files && !all.git && !all.held)
		return 0;

	list_each (other, project->runs) {
		if (other->undoes != run->run)
			continue;
		if (effect_count(project, run->run, EFFECT_REMAINING, &left) < 0)
			return -1;
		if (!left.files && !left.git)
			state = "undone";
		else if (left.files != all.files || left.git != all.git)
			state = "partly undone";
		break;
	}
	list_push(rows, strings_of(arena_printf("%08x", run->run), local_time(run->started),
				   all.is_live ? "running" : state, effect_count_words(all), run->command));
	return 0;
}

static int print_log(struct undo_project *project, __attribute__((unused)) void *request)
{
	struct output_rows rows = { 0 };

	list_push(&rows, strings_of("RUN", "STARTED", "STATE", "CHANGED", "COMMAND"));
	if (trim_store(project) < 0)
		return -1;
	for (size_t i = project->runs.count; i-- > 0;)
		if (add_row(project, &project->runs.items[i], &rows) < 0)
			return -1;
	output_table(rows);
	return 0;
}

int sandbox_log(const struct call *call, const char *name, struct strings rest)
{
	return run_in_project(call, name, rest, print_log, false);
}

/* An undo is never the default, so that repeating an interrupted one finishes it. */
static int choose_latest(const struct undo_project *project, uint32_t *run)
{
	struct effect_count count;

	for (size_t i = project->runs.count; i-- > 0;) {
		*run = project->runs.items[i].run;
		if (project->runs.items[i].undoes)
			continue;
		if (effect_count(project, *run, EFFECT_WHOLE, &count) < 0)
			return -1;
		if (count.files || count.git || count.held)
			return 0;
	}
	return fail("no run has changed %s in the last %d days", project->trees.items->path, TRIM_DAYS);
}

static int choose_run(const struct undo_project *project, const char *typed, uint32_t *run)
{
	size_t matches = 0;

	if (!typed)
		return choose_latest(project, run);
	list_each (header, project->runs) {
		if (*typed && text_after(arena_printf("%08x", header->run), typed)) {
			*run = header->run;
			matches++;
		}
	}
	if (matches != 1)
		return fail("%s run \"%s\"; see \"agent-runc sandbox log\"",
			    matches ? "there is more than one" : "this project has no", typed);
	return 0;
}

/* Returns 1, or 0 if the file is no longer there in that state. */
static int read_side(int top, const char *path, const struct stamp *stamp, struct patch_side *side)
{
	cleanup_fd int directory = runs_open_parent(top, path);
	struct stamp now;

	if (stamp_take(directory, path_name(path), &now) < 0 || (now.mode & S_IFMT) != (stamp->mode & S_IFMT))
		return 0;
	now.mode = stamp->mode;
	if (patch_read_side(directory, path_name(path), &now, side) < 0)
		return -1;
	return 1;
}

static int read_kept(const struct undo_tree *tree, struct kept kept, const struct stamp *stamp, struct patch_side *side)
{
	return read_side(tree->state, path_join(kept.journal->name, journal_kept_name(kept.number, false)), stamp,
			 side);
}

struct later_states {
	bool is_read;
	struct path_map by_path_and_stamp;
};

static const char *state_key(const char *path, const struct stamp *stamp)
{
	return arena_printf("%" PRIx64 " %" PRIx64 " %s", stamp->size, (uint64_t)stamp->modified, path);
}

/* A later run, or an undo, has kept what this run left if it went on to change that. */
static int read_later_states(const struct undo_tree *tree, struct later_states *later)
{
	struct records records;
	bool is_live;

	later->is_read = true;
	list_each (journal, tree->journals) {
		if (runs_read(tree, journal, &records, &is_live) < 0)
			return -1;
		list_each (record, records)
			if ((*record)->kept)
				*(struct kept *)path_map_add(
					&later->by_path_and_stamp, state_key((*record)->paths, &(*record)->before),
					sizeof(struct kept)) = (struct kept){ journal, (*record)->kept };
	}
	return 0;
}

static int read_result(const struct effect *effect, const struct slot *slot, struct later_states *later,
		       struct patch_side *side)
{
	const struct undo_tree *tree = effect->tree;
	cleanup_fd int directory = runs_open_parent(tree->top, slot->path);
	struct stamp now = { 0 };

	(void)stamp_take(directory, slot->name, &now);
	if (effect_accounts_for(effect, slot->current, &now))
		return read_side(tree->top, slot->path, &now, side);
	if (!later->is_read && read_later_states(tree, later) < 0)
		return -1;

	const struct kept *kept =
		path_map_find(&later->by_path_and_stamp, state_key(slot->path, &slot->current->after));
	return kept ? read_kept(tree, *kept, &slot->current->after, side) : 0;
}

static int print_patch(const struct effect *effect, const struct slot *slot, struct later_states *later,
		       enum patch_style style)
{
	const struct item *new = slot->current, *old = new &&new->home ? new : slot->original;
	const char *label = patch_quoted("", slot->path);
	struct patch_side before = { 0 }, after = { 0 };
	int found = 1;

	if (old && old != new && old->at)
		old = NULL;
	if (new &&new->home &&new->home != slot)
		printf("# %s was renamed to %s\n", patch_quoted("", effect_path(effect, new->home, true) ?: "?"),
		       label);
	if (old && old == new && !old->kept.journal) {
		if (old->before.mode != old->after.mode)
			printf("# %s has mode %03o, and had %03o\n", label, old->after.mode & ALLPERMS,
			       old->before.mode & ALLPERMS);
		return 0;
	}

	if (old && old->kept.journal)
		found = read_kept(effect->tree, old->kept, &old->before, &before);
	if (found > 0 && new)
		found = read_result(effect, slot, later, &after);
	if (found < 0)
		return -1;
	if (!found)
		printf("# %s was changed, but that version of it is no longer kept\n", label);
	else if (!before.mode && !after.mode)
		printf("# %s was %s\n", label, new ? "made" : "deleted");
	else
		patch_print_file(style, slot->path, &before, &after);
	return 0;
}

static void print_name(const struct effect *effect, const struct slot *slot)
{
	const struct item *item = slot->current;
	const char *label = patch_quoted("", slot->path);

	if (!item)
		printf("D %s\n", label);
	else if (item->home && item->home != slot)
		printf("R %s -> %s\n", patch_quoted("", effect_path(effect, item->home, true) ?: "?"), label);
	else
		printf("%c %s\n", slot->original && (slot->original == item || !slot->original->at) ? 'M' : 'A', label);
}

/* A file of the user's that was moved among the packages is shown. */
static bool is_installed_package(struct globs packages, const struct slot *slot)
{
	const struct item *item = slot->current;

	return globs_cover(packages, slot->path, false) && !(item && item->home && item->home != slot);
}

static int print_run(struct undo_project *project, void *context)
{
	const struct request *request = context;
	struct effect_count count = { 0 };
	const bool hides_packages = !request->options->ignored && !request->paths.count;
	const struct globs packages = trim_globs_from(strings_from(names_dependencies));
	struct effect effect;
	size_t hidden = 0;
	uint32_t run;

	if (choose_run(project, request->options->run, &run) < 0)
		return -1;
	list_each (tree, project->trees) {
		struct later_states later = { 0 };

		if (effect_of(&effect, project, tree, run, EFFECT_WHOLE) < 0)
			return -1;
		list_each (each, effect.slots) {
			const struct slot *slot = *each;
			void *mark = arena_mark();

			if (!slot->changed || !effect_is_named(&effect, slot, request->paths))
				continue;
			count.git |= slot->repository != NULL;
			if (!effect_is_listed(slot))
				continue;
			count.files++;
			if (hides_packages && is_installed_package(packages, slot))
				hidden++;
			else if (request->options->stat)
				print_name(&effect, slot);
			else if (print_patch(&effect, slot, &later, request->style) < 0)
				return -1;
			arena_release(mark);
		}
	}
	if (hidden)
		printf("# %zu more in installed packages; --ignored shows them\n", hidden);
	if (request->options->stat)
		printf("run %08x changed %s\n", run, effect_count_words(count));
	else if (count.git)
		puts("# git's data was changed too; see \"git reflog\"");
	return 0;
}

int sandbox_show(const struct call *call, const char *name, struct strings rest)
{
	return run_in_project(call, name, rest, print_run, true);
}

static void print_paths(const char *what, struct strings paths)
{
	for (size_t i = 0; i < paths.count && i < PATHS_TOLD_MAX; i++)
		printf("%s: %s\n", what, text_printable(paths.items[i]));
	if (paths.count > PATHS_TOLD_MAX)
		printf("%s: %zu more\n", what, paths.count - PATHS_TOLD_MAX);
}

static int undo_run(struct undo_project *project, void *context)
{
	const struct request *request = context;
	struct revert_request revert = { .paths = request->paths, .force = request->options->force };
	struct revert_outcome outcome;

	/* The lock keeps two undos apart, and lasts as long as this process. */
	if (lock_wait(project->trees.items->state) < 0)
		return fail_errno("lock the state of %s", project->trees.items->path);
	if (runs_list(project) < 0 || choose_run(project, request->options->run, &revert.run) < 0 ||
	    revert_run(project, &revert, &outcome) < 0)
		return -1;

	print_paths("put back as you had it during the run (--force goes to before the run)", outcome.shared);
	print_paths("changed by you since", outcome.conflicts);
	print_paths("failed", outcome.failures);
	if (outcome.undone.held)
		printf("took back %zu held change%s\n", outcome.undone.held, outcome.undone.held == 1 ? "" : "s");
	if (outcome.undone.files || outcome.undone.git)
		printf("undid run %08x in %s; to reverse that: agent-runc sandbox undo --run %08x\n", revert.run,
		       effect_count_words(outcome.undone), outcome.run);
	else if (!outcome.undone.held && !outcome.conflicts.count && !outcome.failures.count)
		printf("run %08x has nothing left to undo%s\n", revert.run, revert.paths.count ? " there" : "");

	if (outcome.failures.count)
		return fail("some of run %08x could not be undone; remove the cause, and run this again", revert.run);
	if (outcome.conflicts.count)
		return fail("what you have changed since was left alone, and so was the rest of any git directory "
			    "among it; --force undoes that too");
	return 0;
}

int sandbox_undo(const struct call *call, const char *name, struct strings rest)
{
	return run_in_project(call, name, rest, undo_run, false);
}
