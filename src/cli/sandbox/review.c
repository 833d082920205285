/* sandbox diff, apply, discard and remove. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/sandbox/verbs.h"
#include "project/review/apply.h"
#include "project/review/owner.h"
#include "project/review/patch.h"
#include "sandbox/project/keeping.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/lock.h"
#include "util/path.h"
#include "util/text.h"

enum {
	OBJECTIONS_TOLD_MAX = 20
};

/* As git takes them: from the current directory. Outside the project, from its top. */
static int choose(struct review *review, struct strings typed)
{
	const char *project = review->sandbox->record.kept.project, *here = path_real(".");
	const char *start = !project ? "/" : here && path_below(here, project) ? here : project;
	struct strings paths = { 0 };

	/* A script's unset variable must not discard everything. */
	if (strings_contain(typed, ""))
		return fail("an empty path names nothing; for the current directory, write \".\"");
	list_each (path, typed)
		list_push(&paths, path_clean(**path == '/' ? *path : path_join(start, *path)));
	return review_choose(review, paths);
}

/* The lock lasts as long as this process, and keeps the sandbox from starting. */
static int open_stopped(struct sandbox *sandbox, const char *name)
{
	const char *path = sandbox_locate(name);

	if (!path || sandbox_open_locked(sandbox, path, false) < 0)
		return -1;
	if (keeping_is_running(sandbox))
		return fail("sandbox %s is running; end it first", name);
	owner_override_modes();
	return 0;
}

static char letter_of(const struct change *change)
{
	return (char)(!change->real.mode ? 'A' : !change->kept.mode ? 'D' : 'M');
}

static void print_stat(const struct review *review)
{
	review_each (tree, change, review)
		if (!patch_omits(review, tree, change))
			printf("%c %s\n", letter_of(change), patch_label(review, tree, change));
	puts(tally_words(review_tally(review)));
}

int sandbox_diff(const struct call *call, const char *name, struct strings rest)
{
	const struct sandbox_options *options = call->options;
	const char *path = sandbox_locate(name);
	struct sandbox sandbox;
	struct review review;

	if (!path || sandbox_open(&sandbox, path) < 0)
		return -1;
	owner_override_modes();
	if (review_read(&review, &sandbox) < 0 || choose(&review, rest) < 0)
		return -1;

	if (options->stat) {
		print_stat(&review);
		return 0;
	}
	return patch_print(&review, !isatty(STDOUT_FILENO)           ? PATCH_EXACT
				    : text_empty(getenv("NO_COLOR")) ? PATCH_COLOURED
								     : PATCH_PLAIN);
}

/* Silent for the first second. Then a terminal has one line that is rewritten, and a log a line now and then. */
static void show_progress(size_t done, size_t total)
{
	static int64_t due;
	static bool shown;
	const int64_t now = clock_now();

	if (!due)
		due = now + NANOSECONDS_PER_SECOND;
	if (done < total ? now < due : !shown)
		return;

	const bool terminal = isatty(STDERR_FILENO);
	fprintf(stderr, "applying: %zu of %zu%c", done, total, terminal && done < total ? '\r' : '\n');
	due = now + (terminal ? NANOSECONDS_PER_SECOND / 10 : 5 * NANOSECONDS_PER_SECOND);
	shown = true;
}

static int tell_objections(const struct review *review, const struct apply_options *options)
{
	const struct tally tally = review_tally(review);
	size_t count = 0;

	review_each (tree, change, review)
		if (apply_objection(change, options) && count++ < OBJECTIONS_TOLD_MAX)
			printf("%c %s\n", letter_of(change), patch_label(review, tree, change));
	if (!count)
		return 0;

	fflush(stdout);
	return fail("nothing was applied, because of %zu path%s; "
		    "drop the sandbox's change with \"agent-runc sandbox discard %s PATH\"%s%s",
		    count, count == 1 ? "" : "s", review->sandbox->name,
		    tally.conflicts && !options->force ? ", or let it win a conflict with --force" : "",
		    tally.protected && !options->protected ? ", or accept protected files with --protected" : "");
}

static int finish(struct sandbox *sandbox, const char *verb, const char *what)
{
	struct tally left;

	if (keeping_conclude(sandbox, &left) < 0)
		return -1;
	printf("%s %s%s\n", verb, what, left.total ? arena_printf("; left: %s", tally_words(left)) : "");
	return 0;
}

/* Two applies to one project must not both find it unchanged. A sandbox could hold a lock on the project itself. */
static int wait_for_turn(const struct sandbox *sandbox)
{
	return lock_directory(path_parent(sandbox->path));
}

int sandbox_apply(const struct call *call, const char *name, struct strings rest)
{
	const struct sandbox_options *flags = call->options;
	const struct apply_options options = { flags->protected, flags->force, show_progress };
	struct sandbox sandbox;
	struct review review;

	cleanup_fd int turn = open_stopped(&sandbox, name) < 0 ? -1 : wait_for_turn(&sandbox);
	if (turn < 0 || review_settle(&review, &sandbox) < 0 || choose(&review, rest) < 0)
		return -1;

	apply_choose_parents(&review);
	if (tell_objections(&review, &options) < 0 || review_apply(&review, &options) < 0)
		return -1;
	return finish(&sandbox, "applied", tally_words(review_tally(&review)));
}

int sandbox_discard(const struct call *call, const char *name, struct strings rest)
{
	struct sandbox sandbox;
	struct review review;

	(void)call;
	if (open_stopped(&sandbox, name) < 0)
		return -1;
	if (!rest.count)
		return review_discard_all(&sandbox) < 0 ? -1 : finish(&sandbox, "discarded", "all changes");

	if (review_settle(&review, &sandbox) < 0 || choose(&review, rest) < 0 || review_discard(&review) < 0)
		return -1;
	return finish(&sandbox, "discarded", tally_words(review_tally(&review)));
}

static int check_reviewed(struct sandbox *sandbox)
{
	struct review review;

	if (review_read(&review, sandbox) < 0)
		return fail("%s; --force removes the sandbox unread", fail_message());

	const struct tally tally = review_tally(&review);
	return tally.total ? fail("sandbox %s holds %s; apply or discard them first, or use --force", sandbox->name,
				  tally_words(tally))
			   : 0;
}

int sandbox_delete(const struct call *call, const char *name, struct strings rest)
{
	const struct sandbox_options *options = call->options;
	struct sandbox sandbox;

	(void)rest;
	if (open_stopped(&sandbox, name) < 0 || (!options->force && check_reviewed(&sandbox) < 0))
		return -1;
	return review_discard_all(&sandbox) < 0 ? -1 : sandbox_remove(&sandbox);
}
