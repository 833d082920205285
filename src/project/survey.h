/* One look at a whole guarded tree from outside the view: for a plan, and for what a start says it has masked. */
#pragma once

#include "project/scan.h"

struct survey {
	struct judge judge;
	struct scan scan; /* set its limit beforehand */
	int state;        /* the tree's state directory, or -1 if it has none yet */
};

#define cleanup_survey __attribute__((cleanup(survey_close)))

/* This changes nothing. Call survey_close afterwards, even after a failure. */
int survey_take(struct survey *survey, const struct oci_guards *guards, const struct oci_guarded_tree *tree);
void survey_close(struct survey *survey);

/* The type and the verdict of a real file. Returns 1, or 0 if there is none, or -1. */
int survey_look(struct judge *judge, const char *path, mode_t *type, struct verdict *verdict);

/* The view's server stores which guarded paths are masked, so that the next start can name them without a search. */
int survey_remember_masked(struct judge *judge, struct strings guarded, int state);
int survey_recall_masked(int state, struct strings *paths);

/* The sorted hashes in guards->old_masks, for tracked.h. They matter only until the tree's names are stored. */
int survey_list_old_masks(const struct oci_guards *guards, struct strings *marks);
