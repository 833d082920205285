/* sandbox list. */
#include <fts.h>
#include <stdio.h>

#include "cli/sandbox/running.h"
#include "cli/sandbox/verbs.h"
#include "libocispec/table.h"
#include "policy/host/kept.h"
#include "project/review/owner.h"
#include "sandbox/detached/detached.h"
#include "sandbox/project/keeping.h"
#include "util/arena.h"
#include "util/look.h"
#include "util/text.h"

struct row {
	const char *name, *state, *project;
	uint64_t size;
	opt_u64 changes; /* absent unless the sandbox is in review mode and its changes could be read */
};
struct rows LIST(struct row);

static const struct json_field row_fields[] = {
	JSON_FIELD(row, name, "name"),       JSON_FIELD(row, state, "state"),
	JSON_FIELD(row, project, "project"), JSON_FIELD(row, size, "size", .always = true),
	JSON_FIELD(row, changes, "changes"),
};
static const struct json_type row_type = JSON_OBJECT(row, row_fields);

static uint64_t disk_usage(const char *path)
{
	FTS *walk = fts_open((char *[]){ arena_strdup(path), NULL }, FTS_PHYSICAL | FTS_XDEV | FTS_NOCHDIR, NULL);
	uint64_t size = 0;

	if (!walk)
		return 0;
	for (const FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk))
		if (entry->fts_info != FTS_DP && entry->fts_info != FTS_NS && entry->fts_info != FTS_ERR)
			size += (uint64_t)entry->fts_statp->st_blocks * S_BLKSIZE;
	fts_close(walk);
	return size;
}

static struct row describe(struct sandbox *sandbox)
{
	struct row row = { sandbox->name, keeping_is_running(sandbox) ? "running" : "stopped",
			   sandbox->record.kept.project, .size = disk_usage(sandbox->path) };
	struct review review;

	if (sandbox->held)
		row.state = "held";
	if (review_read(&review, sandbox) < 0)
		warning("%s", fail_message());
	else
		row.changes = (opt_u64){ review_tally(&review).total, review.trees.count };
	review_close(&review);
	return row;
}

/* Every project has a place for held changes, and most are empty. */
static void add_row(struct rows *rows, struct sandbox *sandbox)
{
	if (sandbox->held && !review_may_have_changes(sandbox))
		return;

	const struct row row = describe(sandbox);
	if (!sandbox->held || !row.changes.set || row.changes.value)
		list_push(rows, row);
}

static int tell_of_set_aside(void)
{
	const struct strings directories = kept_paths_everywhere("set-aside");

	list_each (directory, directories) {
		struct strings names;

		if (look_list(AT_FDCWD, *directory, &names) < 0)
			return -1;
		if (names.count)
			notice("files that version 0.1.0 set aside are in %s; delete that when you have what you need",
			       *directory);
	}
	return 0;
}

static const char *size_words(uint64_t bytes)
{
	const char *unit = "KMGT";
	double size = (double)bytes / 1024;

	for (; size >= 1000 && unit[1]; unit++)
		size /= 1024;
	return arena_printf("%.*f%c", size < 10, size, *unit);
}

static void print_rows(struct rows rows)
{
	struct output_rows table = { 0 };

	list_push(&table, strings_of("NAME", "STATE", "CHANGES", "SIZE", "PROJECT"));
	list_each (row, rows)
		list_push(&table,
			  strings_of(row->name, row->state,
				     row->changes.set ? arena_printf("%ju", (uintmax_t)row->changes.value) : "-",
				     size_words(row->size), row->project ? row->project : "-"));
	output_table(table);
}

static struct row *row_called(struct rows *rows, const char *name, const char *project)
{
	list_each (row, *rows)
		if (streq(row->name, name))
			return row;
	list_push(rows, (struct row){ name, "stopped", project, .size = 0 });
	return &rows->items[rows->count - 1];
}

/* Adds the sandboxes that store nothing: those that run, and the detached jails whose end nobody has seen yet. */
static int add_unstored(struct rows *rows, const char *root)
{
	struct detached_endings endings;
	struct runnings runnings;

	if (running_list(root, &runnings) < 0 || detached_endings_list(root, &endings) < 0)
		return -1;
	list_each (ending, endings)
		row_called(rows, ending->name, ending->project)->state = "exited";
	list_each (running, runnings)
		row_called(rows, running->name, running->project)->state = "running";
	return 0;
}

int sandbox_list(const struct call *call, const char *name, struct strings rest)
{
	const struct sandbox_options *options = call->options;
	struct strings directories;
	struct rows rows = { 0 };
	struct sandbox sandbox;

	(void)name;
	(void)rest;
	if (sandbox_directories(&directories) < 0)
		return -1;
	owner_override_modes();
	list_each (directory, directories) {
		int found = sandbox_open_optional(&sandbox, *directory);

		if (found > 0)
			add_row(&rows, &sandbox);
		else if (found < 0)
			warning("%s", fail_message());
		sandbox_close(&sandbox);
	}

	if (add_unstored(&rows, call->globals.root) < 0)
		return -1;
	if (options->format == OUTPUT_JSON)
		output_json(JSON_LIST_OF(&row_type), &rows, JSON_PRETTY);
	else
		print_rows(rows);
	fflush(stdout);
	return tell_of_set_aside();
}
