/* The runs that have changed a project, as their journals (journal.h) tell. Failures here have a message. */
#pragma once

#include "libocispec/sandbox.h"
#include "project/undo/journal.h"

struct stored_journal {
	const char *name; /* of its directory, relative to the tree's state */
	struct journal_header header;
	int64_t modified;
};

/* A directory tree that the view serves: the project, or its git directory if that lies elsewhere. */
struct undo_tree {
	const char *path;
	bool is_git_directory;
	int top, state, layer;
	struct LIST(struct stored_journal) journals; /* the oldest first */
};

struct undo_project {
	struct LIST(struct undo_tree) trees;
	struct LIST(struct journal_header) runs; /* the oldest first, with the kept bytes of all their journals */
};

/*
 * Opens the trees of the project whose held changes are `held`, and calls `function` in a child that has no more
 * rights than the project's owner.
 */
typedef int undo_function(struct undo_project *project, void *context);
int runs_as_owner(const struct oci_kept *held, undo_function *function, void *context);

/* Lists the journals and runs anew. */
int runs_list(struct undo_project *project);

/* Whether a run has a journal in that state directory. Most runs that change nothing end after this one look. */
bool runs_has_journal(const char *state, uint32_t run);

const struct journal_header *runs_find(const struct undo_project *project, uint32_t run);

/* 1 if `run` is an undo of `original`, 2 if it is an undo of such an undo, and so on. Otherwise 0. */
size_t runs_undo_depth(const struct undo_project *project, uint32_t run, uint32_t original);

struct records LIST(const struct record *);

/* Reads a journal's records, less those whose change was not made. `is_live` says whether its writer is running. */
int runs_read(const struct undo_tree *tree, const struct stored_journal *journal, struct records *records,
	      bool *is_live);

/* Opens the directory that holds a path of any length. No link is followed. Leaves the message to the caller. */
int runs_open_parent(int top, const char *path);
