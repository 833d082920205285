/* sandbox diff, apply, discard and remove. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/pager.h"
#include "cli/sandbox/verbs.h"
#include "project/review/apply.h"
#include "project/review/branch.h"
#include "project/review/commits.h"
#include "project/review/ignored.h"
#include "project/review/layer.h"
#include "project/review/owner.h"
#include "project/review/patch.h"
#include "sandbox/detached/detached.h"
#include "sandbox/project/keeping.h"
#include "util/arena.h"
#include "util/clock.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"

enum {
	OBJECTIONS_TOLD_MAX = 20
};

/* A relative path starts at the current directory, as in git. If that is outside the project, it starts at its top. */
int sandbox_resolve_paths(const struct sandbox *sandbox, struct strings typed, struct strings *paths)
{
	const char *start = sandbox->record.kept.project ?: "/", *here;

	/* A script's unset variable must not discard everything. */
	if (strings_contain(typed, ""))
		return fail("an empty path names nothing; for the current directory, write \".\"");
	if (look_real(".", &here) < 0)
		return -1;
	if (here && path_below(here, start))
		start = here;

	*paths = (struct strings){ 0 };
	list_each (path, typed)
		list_push(paths, path_clean(**path == '/' ? *path : path_join(start, *path)));
	return 0;
}

/* The lock lasts as long as this process, and keeps the sandbox from starting. Held changes belong to no one run. */
static int open_stopped(struct sandbox *sandbox, const char *path)
{
	if (!path || sandbox_open_locked(sandbox, path, false) < 0)
		return -1;
	if (keeping_is_running(sandbox))
		return fail("sandbox %s is running; end it first", sandbox->name);
	owner_override_modes();
	return 0;
}

static void print_change(const struct review *review, const struct tree *tree, const struct change *change)
{
	char letter = 'M';

	if (!change->real.mode)
		letter = 'A';
	else if (!change->kept.mode)
		letter = 'D';
	printf("%c %s\n", letter, patch_label(review, tree, change));
}

static void print_stat(const struct review *review)
{
	review_each (tree, change, review)
		if (!patch_omits(tree, change))
			print_change(review, tree, change);

	const char *ignored = patch_ignored_words(review);
	if (ignored)
		puts(ignored);
	puts(tally_words(review_tally(review)));
}

/* A path that the user has typed is shown even if git ignores it. */
static int hide_ignored(struct review *review, struct strings paths)
{
	if (ignored_mark(review) < 0)
		return -1;
	list_each (tree, review->trees) {
		struct strings asked = { 0 };

		list_each (change, tree->changes) {
			const char *path = change->ignored && paths.count ? path_join(tree->path, change->path) : NULL;

			if (path && strings_contain(paths, path))
				list_push(&asked, path);
			if (path && path_innermost(asked, path))
				change->ignored = false;
		}
	}
	return 0;
}

static void tell_of_superseded(const struct sandbox *sandbox)
{
	list_each (tree, sandbox->record.kept.trees) {
		const char *layer = sandbox_layer_path(sandbox->path, *tree);

		if (layer_has_files(layer, LAYER_SUPERSEDED))
			notice("held files that your own changes replaced are in %s/" LAYER_SUPERSEDED, layer);
	}
}

enum patch_style sandbox_patch_style(void)
{
	if (!isatty(STDOUT_FILENO))
		return PATCH_EXACT;
	return text_empty(getenv("NO_COLOR")) ? PATCH_COLOURED : PATCH_PLAIN;
}

int sandbox_diff(const struct call *call, const char *name, struct strings rest)
{
	const struct sandbox_options *options = call->options;
	const enum patch_style style = sandbox_patch_style();
	const char *path = sandbox_locate_changes(name, &rest);
	struct sandbox sandbox;
	struct review review;
	struct strings paths;

	if (!path || sandbox_open(&sandbox, path) < 0 || sandbox_resolve_paths(&sandbox, rest, &paths) < 0)
		return -1;
	tell_of_superseded(&sandbox);
	if (pager_start() < 0)
		return -1;

	owner_override_modes();
	if (review_read(&review, &sandbox) < 0 || review_choose(&review, paths) < 0 || review_judge(&review) < 0 ||
	    (!options->ignored && hide_ignored(&review, paths) < 0))
		return -1;
	if (!options->stat)
		return patch_print(&review, style);
	print_stat(&review);
	return 0;
}

/* Prints nothing in the first second. After that it rewrites one line on a terminal, or adds lines to a log. */
static void show_progress(size_t done, size_t total)
{
	static int64_t due;
	static bool shown;
	const int64_t now = clock_now();

	if (!due)
		due = now + NANOSECONDS_PER_SECOND;
	if ((done < total && now < due) || (done == total && !shown))
		return;

	const bool terminal = isatty(STDERR_FILENO);
	fprintf(stderr, "applying: %zu of %zu%c", done, total, terminal && done < total ? '\r' : '\n');
	due = now + (terminal ? NANOSECONDS_PER_SECOND / 10 : 5 * NANOSECONDS_PER_SECOND);
	shown = true;
}

/* Lists the changes that stand in the way, and fails. */
static int refuse(const struct review *review, const struct apply_options *options)
{
	const struct tally tally = review_tally(review);
	bool both_committed = false;
	size_t count = 0;

	review_each (tree, change, review) {
		if (!apply_objection(change, options))
			continue;
		if (count < OBJECTIONS_TOLD_MAX)
			print_change(review, tree, change);
		count++;
		both_committed |= change->names_commits && change_conflict(change);
	}

	fflush(stdout);
	if (both_committed)
		return fail("nothing was applied, because you and the sandbox have both changed git's history; keep "
			    "both with "
			    "\"agent-runc sandbox apply %s --branch BRANCH\"",
			    review->sandbox->name);
	return fail("nothing was applied, because of %zu path%s; "
		    "drop the sandbox's change with \"agent-runc sandbox discard %s PATH\"%s%s",
		    count, count == 1 ? "" : "s", review->sandbox->name,
		    tally.conflicts && !options->force ? ", or let it win a conflict with --force" : "",
		    tally.protected && !options->protected ? ", or accept protected files with --protected" : "");
}

static void print_outcome(const char *verb, const char *what, struct tally left)
{
	printf("%s %s%s\n", verb, what, left.total ? arena_printf("; left: %s", tally_words(left)) : "");
}

static int apply_as_branch(struct sandbox *sandbox, const char *branch)
{
	struct branch_outcome outcome;
	struct review review;

	if (review_read(&review, sandbox) < 0 || review_judge(&review) < 0 || ignored_mark(&review) < 0 ||
	    branch_make(&review, branch, &outcome) < 0)
		return -1;

	printf("the branch %s has the sandbox's work; your files are untouched\n", text_printable(branch));
	fflush(stdout);
	if (outcome.protected.count)
		notice("a checkout or merge of it brings protected files: %s",
		       strings_summary(outcome.protected, PATHS_NAMED_MAX));
	if (outcome.conflicts.count)
		notice("it has the sandbox's version of files that you changed too: %s",
		       strings_summary(outcome.conflicts, PATHS_NAMED_MAX));
	notice("the sandbox keeps its changes until you run \"agent-runc sandbox discard %s\"", sandbox->name);
	return 0;
}

int sandbox_apply(const struct call *call, const char *name, struct strings rest)
{
	const struct sandbox_options *flags = call->options;
	struct apply_options options = { .protected = flags->protected,
					 .force = flags->force,
					 .progress = show_progress };
	const char *path = sandbox_locate_changes(name, &rest);
	struct apply_outcome outcome;
	struct sandbox sandbox;
	struct review review;

	if (open_stopped(&sandbox, path) < 0 || sandbox_resolve_paths(&sandbox, rest, &options.paths) < 0)
		return -1;
	if (flags->branch && (rest.count || flags->force || flags->protected))
		return fail("--branch takes the whole sandbox, so it goes with no path, --force or --protected");
	if (flags->branch)
		return apply_as_branch(&sandbox, flags->branch);

	const enum apply_result result = review_apply(&review, &sandbox, &options, &outcome);
	if (result == APPLY_FAILED)
		return -1;
	if (result == APPLY_REFUSED)
		return refuse(&review, &options);

	print_outcome("applied", tally_words(review_tally(&review)), outcome.left);
	fflush(stdout);
	if (outcome.spared.count)
		notice("left out, so as not to destroy a masked file or a repository of yours: %s; to apply such a "
		       "change, "
		       "name its path",
		       strings_summary(outcome.spared, PATHS_NAMED_MAX));
	if (outcome.saved_commits.count)
		notice("the sandbox dropped %zu of your refs' commits; see \"git for-each-ref " COMMITS_SAVED_REFS "\"",
		       outcome.saved_commits.count);
	return 0;
}

int sandbox_discard(const struct call *call, const char *name, struct strings rest)
{
	const char *path = sandbox_locate_changes(name, &rest);
	struct sandbox sandbox;
	struct review review;
	struct strings paths;
	struct tally left;

	(void)call;
	if (open_stopped(&sandbox, path) < 0 || sandbox_resolve_paths(&sandbox, rest, &paths) < 0)
		return -1;

	if (!paths.count) {
		if (review_discard_all(&sandbox) < 0)
			return -1;
	} else if (review_settle(&review, &sandbox) < 0 || review_choose(&review, paths) < 0 ||
		   review_discard(&review) < 0) {
		return -1;
	}
	if (review_conclude(&sandbox, &left) < 0)
		return -1;
	print_outcome("discarded", paths.count ? tally_words(review_tally(&review)) : "all changes", left);
	return 0;
}

static int check_reviewed(struct sandbox *sandbox)
{
	struct review review;

	if (review_read(&review, sandbox) < 0)
		return fail("%s; --force removes the sandbox unread", fail_message());

	const struct tally tally = review_tally(&review);
	if (tally.total)
		return fail("sandbox %s holds %s; apply or discard them first, or use --force", sandbox->name,
			    tally_words(tally));
	return 0;
}

int sandbox_delete(const struct call *call, const char *name, struct strings rest)
{
	const struct sandbox_options *options = call->options;
	const char *path = sandbox_locate(name);
	struct sandbox sandbox = { 0 };

	(void)rest;
	if (open_stopped(&sandbox, path) < 0) {
		if (!sandbox.damaged || sandbox.held || !options->force)
			return -1;
		owner_override_modes();
		return sandbox_remove_damaged(path);
	}
	if ((!options->force && check_reviewed(&sandbox) < 0) || review_discard_all(&sandbox) < 0)
		return -1;
	detached_ending_forget(call->globals.root, sandbox.name);

	/* The place for held changes stays, since it also remembers which of the project's files are public. */
	return sandbox.held ? 0 : sandbox_remove(&sandbox);
}
