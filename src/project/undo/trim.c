#include "project/undo/trim.h"

#include <inttypes.h>
#include <sys/param.h>

#include "project/glob.h"
#include "project/names.h"
#include "project/undo/effect.h"
#include "util/clock.h"
#include "util/lock.h"
#include "util/untrusted.h"

enum {
	IGNORE_FILE_SIZE_MAX = 1 << 20
};

/* Not all that git ignores can be made again, so a directory is build output only if it also has one of these names. */
static const char *const build_directories[] = { "build/", "dist/",    "out/",   "target/",      "obj/",
						 ".next/", ".gradle/", ".venv/", "__pycache__/", NULL };

/* Each pass reads all runs. Disguises come first, since a later run can disguise what an earlier one has deleted. */
enum pass {
	PASS_DISGUISES,
	PASS_BUILD_OUTPUT,
	PASS_MADE_FILES,
};

struct trim {
	const struct undo_project *project;
	const struct undo_tree *tree;
	uint64_t excess; /* by how many bytes the store is above the cap */
	struct globs dependencies, build, ignored;
	struct path_map made; /* the last state of each file that the runs so far have made */
};

struct globs trim_globs_from(struct strings patterns)
{
	struct globs globs = { 0 };
	struct glob glob;

	list_each (pattern, patterns) {
		/* An exception may lie in an ignored directory, as "!build/script" does. */
		if (**pattern == '!' && strchr(*pattern, '/'))
			return (struct globs){ 0 };
		if (!strchr("#!", **pattern) && glob_parse(*pattern, &glob) == 0)
			list_push(&globs, glob);
	}
	return globs;
}

static bool is_build_output(const struct trim *trim, const char *path, bool directory)
{
	return path && (globs_cover(trim->dependencies, path, directory) ||
			(globs_cover(trim->build, path, directory) && globs_cover(trim->ignored, path, directory)));
}

static const char *state_key(const struct stamp *stamp)
{
	return arena_printf("%" PRIx64 " %" PRIx64 " %" PRIx64, stamp->inode, stamp->size, (uint64_t)stamp->modified);
}

static int drop(struct trim *trim, const struct item *item)
{
	struct journal_header *header = (struct journal_header *)&item->kept.journal->header;
	const uint64_t size = journal_room_for(&item->before);
	cleanup_fd int directory = untrusted_open(trim->tree->state, item->kept.journal->name, O_PATH | O_DIRECTORY);

	if (unlinkat(directory, journal_kept_name(item->kept.number, false), 0) < 0)
		return 0;
	(void)unlinkat(directory, journal_kept_name(item->kept.number, true), 0);
	header->kept_bytes -= MIN(size, header->kept_bytes);
	trim->excess -= MIN(size, trim->excess);

	cleanup_fd int file = untrusted_open(directory, JOURNAL_FILE, O_WRONLY | O_NONBLOCK);
	if (file < 0 || fd_write_all(file, header, sizeof(*header)) < 0)
		return fail_errno("write the journal of run %08x", header->run);
	return 0;
}

/* A sandbox must not turn the user's files into build output, by moving them or by changing what git ignores. */
static void distrust_disguises(struct trim *trim, const struct effect *effect, const struct slot *slot)
{
	const struct item *item = slot->current;

	if (slot->changed && streq(slot->path, ".gitignore"))
		trim->ignored = (struct globs){ 0 };
	if (!item || !item->home || item->home == slot)
		return;

	const bool is_directory = stamp_is_dir(&item->before);
	if (is_build_output(trim, slot->path, is_directory) &&
	    !is_build_output(trim, effect_path(effect, item->home, true), is_directory))
		trim->ignored = trim->dependencies = (struct globs){ 0 };
}

static int trim_run(struct trim *trim, uint32_t run, enum pass pass)
{
	struct effect effect;

	if (effect_of(&effect, trim->project, trim->tree, run, EFFECT_WHOLE) < 0)
		return -1;
	if (pass == PASS_DISGUISES) {
		list_each (slot, effect.slots)
			distrust_disguises(trim, &effect, *slot);
		return 0;
	}

	list_each (slot, effect.slots) {
		const struct item *old = (*slot)->original, *new = (*slot)->current;

		if (new &&new->is_new && !new->home && !new->shared && !(*slot)->repository &&
		    !runs_find(trim->project, run)->undoes)
			path_map_add(&trim->made, state_key(&new->after), 1);
		if (!old || !old->kept.journal || old->kept_for_other_names || !trim->excess)
			continue;

		const bool is_junk = pass == PASS_MADE_FILES
					     ? path_map_find(&trim->made, state_key(&old->before)) != NULL
					     : is_build_output(trim, effect_path(&effect, *slot, true), false);
		if (is_junk && drop(trim, old) < 0)
			return -1;
	}
	return 0;
}

static int trim_tree(struct trim *trim, const struct undo_tree *tree)
{
	struct bytes rules = { "", 0 };

	if (untrusted_read(tree->top, ".gitignore", IGNORE_FILE_SIZE_MAX, &rules) <= 0)
		rules = bytes_from("");
	trim->tree = tree;
	trim->dependencies = trim_globs_from(strings_from(names_dependencies));
	trim->build = trim_globs_from(strings_from(build_directories));
	trim->ignored = trim_globs_from(strings_split(rules.data, "\r\n"));

	for (enum pass pass = PASS_DISGUISES; pass <= PASS_MADE_FILES; pass++) {
		list_each (run, trim->project->runs) {
			void *mark = arena_mark();

			if (trim->excess && trim_run(trim, run->run, pass) < 0)
				return -1;
			arena_release(mark);
		}
	}
	return 0;
}

static bool has_expired(const struct undo_tree *tree, const struct stored_journal *journal)
{
	if (clock_now() - journal->modified < TRIM_DAYS * 24 * 3600 * NANOSECONDS_PER_SECOND)
		return false;

	cleanup_fd int file = untrusted_open_file(tree->state, path_join(journal->name, JOURNAL_FILE));
	return file >= 0 && lock_try_shared(file) == 0;
}

int trim_store(const struct undo_project *project)
{
	struct trim trim = { .project = project };
	uint64_t bytes = 0;

	list_each (tree, project->trees) {
		size_t count = 0;

		list_each (journal, tree->journals) {
			if (!has_expired(tree, journal)) {
				tree->journals.items[count++] = *journal;
				bytes += journal->header.kept_bytes;
			} else if (tree_remove(tree->state, journal->name) < 0) {
				return -1;
			}
		}
		tree->journals.count = count;
	}
	if (bytes <= TRIM_BYTES)
		return 0;
	trim.excess = bytes - TRIM_BYTES;
	return trim_tree(&trim, project->trees.items);
}
