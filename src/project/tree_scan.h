/* Scans a whole guarded tree from outside the view, to plan its mounts and to tell the user what is masked. */
#pragma once

#include "project/scan.h"

struct tree_scan {
	struct judge judge;
	struct scan scan; /* set its limit beforehand */
	int state;        /* the tree's state directory, or -1 if it has none yet */
};

#define cleanup_tree_scan __attribute__((cleanup(tree_scan_close)))

/* This changes nothing. Call tree_scan_close afterwards, even after a failure. */
int tree_scan_run(struct tree_scan *scanned, const struct oci_guards *guards, const struct oci_guarded_tree *tree);
void tree_scan_close(struct tree_scan *scanned);

/* The type and the verdict of a real file. Returns 1, or 0 if there is none, or -1. */
int tree_scan_look(struct judge *judge, const char *path, mode_t *type, struct verdict *verdict);

/* The view's server stores which guarded paths are masked, so that the next start can name them without a search. */
int tree_scan_remember_masked(struct judge *judge, struct strings guarded, int state);
int tree_scan_recall_masked(int state, struct strings *paths);

/* The sorted hashes in guards->old_masks, for tracked.h. They matter only until the tree's names are stored. */
int tree_scan_list_old_masks(const struct oci_guards *guards, struct strings *marks);
