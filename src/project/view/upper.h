/*
 * Changing the upper directory. Each new file is built under a temporary name and then renamed into place, after its
 * base is in the ledger, so a server that is killed leaves either the old state or the new one.
 */
#pragma once

#include "project/view/place.h"

/* A file that is being built in the layer's directory for temporary files. */
struct draft {
	int directory;
	const char *name;
};

int upper_begin(void);

struct draft upper_new_draft(void);

/* Puts the draft at the place, and refreshes that. After a failure the draft is gone. */
int upper_install(struct place *place, struct draft draft);

/* Gets the place ready for a change on its upper side, and returns the descriptor of the directory there. */
int upper_prepare(struct place *place);

/* Gives a directory its upper side, with the mode that it has. */
int upper_make_directory(struct node *directory);

/* Makes a new, empty directory at the place, in which nothing of a real directory shows. */
int upper_make_empty_directory(struct place *place, mode_t mode);

/* Leaves nothing at the place: hides the real file if there is one, and removes the held one. */
int upper_delete(struct place *place);

/* Removes the held file, so that the real one shows again. */
int upper_drop(struct place *place);

/* Removes the upper side of an ordinary directory if that holds nothing but empty directories. */
void upper_prune(struct place *place);
