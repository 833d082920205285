/*
 * The view server's side of undo. Every change to a real file goes through these functions, which enter it in the run's
 * journal (journal.h). They pass over what happens on the upper side, and in review mode they record nothing.
 */
#pragma once

#include "project/view/place.h"

void recording_init(uint32_t run, const char *command);

/* From then on the run no longer counts as running. */
void recording_end(void);

/* Call these around the making of a real file. The second takes the result of that, and returns it. */
int recording_begin_making(const struct place *place);
int recording_end_making(const struct place *place, int result);

/* Call these around a change to the content, or else to the attributes, of an open file. `node` may be NULL. */
int recording_begin_edit(const struct node *node, int fd, bool of_content);
void recording_end_edit(int fd);

/* Call this before the real file at a place gets a further name. */
int recording_note_link(const struct node *node, const struct place *place);

/* Like unlinkat, renameat2 and ftruncate. */
int recording_remove(const struct place *place, int flags);
int recording_rename(const struct place *from, const struct place *to, unsigned flags);
int recording_truncate(const struct node *node, int fd, off_t size);

/* Renames a draft in the place's real directory to the place. */
int recording_install(const char *draft, const struct place *place);

/* Call this before a change to a place's upper side. */
int recording_note_held(const struct place *place);
