/* Making and removing a name, on the side that its verdict chooses. The handlers and a rename share these. */
#pragma once

#include "project/view/upper.h"

/* Finds a place that the sandbox is about to change. */
int change_find(struct node *directory, const char *name, struct place *place);
int change_find_node(struct node *node, struct place *place);

/*
 * Says where a new file of this type is to be made. After making it there, pass the result of that call to
 * change_finish_making. An ordinary file is made in its real place, and a held one as a draft.
 */
int change_begin_making(struct place *place, mode_t type, struct draft *where);
int change_finish_making(struct place *place, struct draft where, int result);

int change_make_directory(struct place *place, mode_t mode);

/* These leave the node alone. */
int change_remove_file(struct place *place);
int change_remove_directory(struct place *place);

/* The sandbox has deleted or replaced a file. `before` is its place as it was found beforehand. */
void change_forget(const struct place *before);
