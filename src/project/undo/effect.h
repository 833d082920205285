/*
 * The net effect of a run on one tree: its records, replayed on a model that holds only the names they touch. The model
 * has items, which are files and directories, and slots, which are the names in a directory. A slot knows the item that
 * it had before the run and the one that it has now, so the rename of a directory moves one item, with all below it.
 */
#pragma once

#include "project/undo/runs.h"

/* An old state of a file. */
struct kept {
	const struct stored_journal *journal; /* NULL if none was kept */
	uint64_t number;
};

struct item {
	struct slot *home; /* where it was before the run, or NULL if the run has made it */
	struct slot *at;   /* where it is now, or NULL if it was removed */
	struct stamp before, after;
	struct kept kept;
	int64_t writing_until; /* a kill has cut a change short, so a state with a ctime up to this is the run's own */

	bool kept_for_other_names; /* the old state is also that of the file's other hard links */

	bool is_new;    /* the run has made the file itself, and not just a further name for it */
	bool touched;   /* the run has made or edited it, and not only moved it */
	bool rewritten; /* the run has changed its content, whatever the stamps say */
	bool restored;  /* an undo was the last to write it, so its stamp can be believed */
	bool shared;    /* the user changed it between two of the run's changes, and `before` is the user's version */
	bool shown;     /* for a directory: a slot in it has changed */
	struct path_map slots;
};

struct slot {
	struct item *directory;
	const char *name;
	struct item *original, *current; /* each may be NULL */

	/* These are set once all records are in. */
	const char *path;        /* where it is now, or where it would be if its directory came back */
	struct slot *repository; /* the git directory that it is or lies in, or NULL */
	bool changed;

	/* An undo sets these. */
	bool chosen;   /* the user has asked to undo this path */
	bool conflict; /* someone else has changed it since the run did */
	bool left;     /* the undo leaves it as it is */
	bool listed;   /* it counts as one of the files that were undone */
};

struct slots LIST(struct slot *);

struct effect {
	const struct undo_tree *tree;
	struct slot top;
	struct slots slots; /* sorted by path */
	struct records held;
	struct path_map inodes; /* the last record that has written each inode, under any of its names */
	bool is_live, is_forced;
};

enum effect_scope {
	EFFECT_WHOLE,
	EFFECT_REMAINING, /* after the undos so far */
	EFFECT_FORCED, /* the same, but a file that the user and the run wrote in turn is compared with its first state
			*/
};

int effect_of(struct effect *effect, const struct undo_project *project, const struct undo_tree *tree, uint32_t run,
	      enum effect_scope scope);

/* Whether the run, and not the user, has left an item in the state `now`. */
bool effect_accounts_for(const struct effect *effect, const struct item *item, const struct stamp *now);

/* Whether the run has given this inode the state `now`, through whichever of its names. */
bool effect_has_written(const struct effect *effect, const struct stamp *now);

/* The last record that has written an inode, if a kill has cut its change short. Otherwise NULL. */
struct record *effect_unfinished_write(const struct effect *effect, const struct stamp *file);

/* Whether two stamps are of one state, even if of a file and its restored copy. */
bool effect_states_agree(const struct stamp *first, const struct stamp *second);

struct slot *effect_slot_in(struct effect *effect, struct item *directory, const char *name);

/* Moves an item to a slot, or with NULL out of the tree. */
void effect_place(struct item *item, struct slot *slot);

/* The path of a slot as the model stands, or with `at_start` as it was before the run. NULL if it has none. */
const char *effect_path(const struct effect *effect, const struct slot *slot, bool at_start);

/* Whether a changed slot gets a line of its own. The old name of a moved item does not, nor does git's data. */
bool effect_is_listed(const struct slot *slot);

/* Whether a slot is, or lies below, one of these clean host paths, by its old or its new name. True for no paths. */
bool effect_is_named(const struct effect *effect, const struct slot *slot, struct strings paths);

/* Opens an old state with O_PATH. With `link`, it opens the hard link beside the copy. */
int effect_open_kept(const struct effect *effect, struct kept kept, bool link);

struct effect_count {
	size_t files, held;
	bool git, is_live;
};

/* Counts over all of the project's trees. */
int effect_count(const struct undo_project *project, uint32_t run, enum effect_scope scope, struct effect_count *count);

/* Such as "3 files and git's data". */
const char *effect_count_words(struct effect_count count);
