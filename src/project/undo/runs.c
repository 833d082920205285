#include "project/undo/runs.h"

#include <grp.h>
#include <stdio.h>
#include <stdlib.h>

#include "project/review/layer.h"
#include "project/review/owner.h"
#include "project/review/sandbox.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/lock.h"
#include "util/look.h"
#include "util/untrusted.h"

static int by_start(const void *a, const void *b)
{
	const struct stored_journal *first = a, *second = b;

	return (first->header.started > second->header.started) - (first->header.started < second->header.started);
}

/* A directory without a whole header belongs to a writer that was killed before its first change. */
static int add_journal(struct undo_tree *tree, const char *name)
{
	struct stored_journal journal = { .name = path_join(JOURNAL_RUNS, name) };
	cleanup_fd int file = untrusted_open_file(tree->state, path_join(journal.name, JOURNAL_FILE));
	struct stat status;

	if (file < 0)
		return errno == ENOENT ? 0 : -1;
	if (pread(file, &journal.header, sizeof(journal.header), 0) != sizeof(journal.header) ||
	    memcmp(journal.header.magic, JOURNAL_MAGIC, sizeof(journal.header.magic)) != 0 || fstat(file, &status) < 0)
		return 0;
	journal.header.command[sizeof(journal.header.command) - 1] = '\0';
	journal.modified = clock_nanoseconds(status.st_mtim);
	list_push(&tree->journals, journal);
	return 0;
}

const struct journal_header *runs_find(const struct undo_project *project, uint32_t run)
{
	list_each (header, project->runs)
		if (header->run == run)
			return header;
	return NULL;
}

int runs_list(struct undo_project *project)
{
	struct LIST(struct stored_journal) all = { 0 };
	struct strings names;

	project->runs.count = 0;
	list_each (tree, project->trees) {
		tree->journals.count = 0;
		if (look_list(tree->state, JOURNAL_RUNS, &names) < 0)
			return -1;
		list_each (name, names)
			if (add_journal(tree, *name) < 0)
				return -1;
		if (tree->journals.count)
			qsort(tree->journals.items, tree->journals.count, sizeof(*all.items), by_start);
		list_append(&all, tree->journals);
	}
	if (all.count)
		qsort(all.items, all.count, sizeof(*all.items), by_start);
	list_each (journal, all) {
		struct journal_header *run = (struct journal_header *)runs_find(project, journal->header.run);

		if (run)
			run->kept_bytes += journal->header.kept_bytes;
		else
			list_push(&project->runs, journal->header);
	}
	return 0;
}

static int open_tree(struct undo_project *project, const struct oci_kept *held, const char *path)
{
	const char *layer = sandbox_layer_path(held->directory, path);
	const char *state = arena_printf("%s" LAYER_STATE_SUFFIX, layer);
	struct undo_tree tree = { .path = path, .is_git_directory = !streq(path, held->project) };

	tree.top = untrusted_open(AT_FDCWD, path, O_PATH | O_DIRECTORY);
	if (tree.top < 0)
		return errno == ENOENT && tree.is_git_directory ? 0 : -1;
	tree.layer = open(layer, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	tree.state = open(state, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (tree.layer < 0 || tree.state < 0)
		return fail_errno("open %s", tree.layer < 0 ? layer : state);
	list_push(&project->trees, tree);
	return 0;
}

/* The state directory belongs to the user as whom the view's servers have worked. */
static int become_owner(const struct undo_tree *tree)
{
	struct stat owner;

	if (fstat(tree->state, &owner) < 0)
		return fail_errno("inspect the state of %s", tree->path);
	if (geteuid() != 0 || owner.st_uid == 0) {
		owner_override_modes();
		return 0;
	}

	/* To override modes too, this process would have to let the owner trace it, with root's descriptors open. */
	if ((setgroups(0, NULL) < 0 && errno != EPERM) || setresgid(owner.st_gid, owner.st_gid, owner.st_gid) < 0 ||
	    setresuid(owner.st_uid, owner.st_uid, owner.st_uid) < 0)
		return fail_errno("become user %u:%u", owner.st_uid, owner.st_gid);
	return 0;
}

struct owner_call {
	const struct oci_kept *held;
	undo_function *function;
	void *context;
};

static int call_as_owner(void *argument)
{
	const struct owner_call *call = argument;
	struct undo_project project = { 0 };

	if (open_tree(&project, call->held, call->held->project) < 0)
		return -1;
	list_each (tree, call->held->trees)
		if (!streq(*tree, call->held->project) && open_tree(&project, call->held, *tree) < 0)
			return -1;
	if (!project.trees.count)
		return fail("the project %s is gone", call->held->project);
	if (become_owner(project.trees.items) < 0 || runs_list(&project) < 0)
		return -1;

	umask(0);
	const int result = call->function(&project, call->context);
	fflush(stdout);
	return result;
}

int runs_as_owner(const struct oci_kept *held, undo_function *function, void *context)
{
	fflush(stdout);
	return child_call("the process that reads the project's runs", call_as_owner,
			  &(struct owner_call){ held, function, context });
}

bool runs_has_journal(const char *state, uint32_t run)
{
	cleanup_dir DIR *runs = dir_open(AT_FDCWD, path_join(state, JOURNAL_RUNS));
	const char *prefix = arena_printf("%08x-", run);

	for (const struct dirent *entry; runs && (entry = dir_next(runs));)
		if (text_after(entry->d_name, prefix))
			return true;
	return false;
}

size_t runs_undo_depth(const struct undo_project *project, uint32_t run, uint32_t original)
{
	for (size_t steps = 0; steps < project->runs.count; steps++) {
		const struct journal_header *header = runs_find(project, run);

		if (!header || !header->undoes)
			break;
		run = header->undoes;
		if (run == original)
			return steps + 1;
	}
	return 0;
}

int runs_open_parent(int top, const char *path)
{
	const struct strings names = strings_split(path, "/");
	cleanup_fd int directory = fcntl(top, F_DUPFD_CLOEXEC, 0);

	for (size_t i = 0; directory >= 0 && i + 1 < names.count; i++) {
		const int next = openat(directory, names.items[i], O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

		close_fd(&directory);
		directory = next;
	}
	return take_fd(&directory);
}

static bool is_clean_path(const char *path)
{
	const char *framed = arena_printf("/%s/", path);

	return !strstr(framed, "//") && !strstr(framed, "/./") && !strstr(framed, "/../");
}

static bool is_well_formed(const struct record *record)
{
	const size_t room = record->size - sizeof(*record), length = strnlen(record->paths, room);
	const bool has_two_paths = record->kind == RECORD_MOVE || record->kind == RECORD_EXCHANGE;

	if (length + 1 >= room || !memchr(record->paths + length + 1, '\0', room - length - 1))
		return false;

	void *mark = arena_mark();
	const bool is_clean = (is_clean_path(record->paths) || (record->kind == RECORD_EDIT && !length)) &&
			      (!has_two_paths || is_clean_path(record->paths + length + 1));
	arena_release(mark);
	return is_clean;
}

/* A writer that was killed has left its last change open. The tree tells whether that was made. */
static uint8_t outcome_of(int top, struct record *record)
{
	cleanup_fd int directory = runs_open_parent(top, record->paths);
	struct stamp now = { 0 };

	(void)stamp_take(directory, path_name(record->paths), &now);
	if (record->kind != RECORD_MAKE) {
		const struct stamp *left = record->kind == RECORD_REMOVE ? &record->after : &record->before;

		return now.mode && now.inode == left->inode ? RECORD_FAILED : RECORD_DONE;
	}

	/* A file that is older than the record was there before, and the making has failed on it. */
	record->after = (struct stamp){ .mode = now.mode };
	return now.mode && now.changed > record->time - NANOSECONDS_PER_SECOND / 100 ? RECORD_WRITING : RECORD_FAILED;
}

int runs_read(const struct undo_tree *tree, const struct stored_journal *journal, struct records *records,
	      bool *is_live)
{
	const char *path = path_join(journal->name, JOURNAL_FILE);
	cleanup_fd int file = untrusted_open(tree->state, path, O_RDWR | O_NONBLOCK);
	bool removal_failed = false;
	struct bytes text;

	*records = (struct records){ 0 };
	*is_live = file >= 0 && lock_try_shared(file) < 0;
	if (file < 0 || untrusted_read(tree->state, path, JOURNAL_SIZE_MAX, &text) <= 0)
		return -1;

	for (size_t at = sizeof(struct journal_header); at + sizeof(struct record) <= text.size;) {
		struct record *record = (struct record *)(void *)(text.data + at);

		if (!record->size)
			break;
		if (record->size % sizeof(uint64_t) || record->size <= sizeof(*record) ||
		    record->size > text.size - at || !is_well_formed(record))
			return fail("the journal of run %08x is damaged at byte %zu", journal->header.run, at);

		/* The outcome is stored, since a later undo will change the tree that it was read from. */
		if (record->state == RECORD_BEGUN && !*is_live) {
			record->state = removal_failed ? RECORD_FAILED : outcome_of(tree->top, record);
			removal_failed = record->state == RECORD_FAILED;
			if (pwrite(file, record, sizeof(*record), (off_t)at) != sizeof(*record))
				return fail_errno("write the journal of run %08x", journal->header.run);
		}
		if (record->state == RECORD_DONE || record->state == RECORD_WRITING)
			list_push(records, record);
		at += record->size;
	}
	return 0;
}
