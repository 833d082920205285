/*
 * When a name has come to stand for another file, we answer ESTALE, and the kernel looks the name up again. It does
 * that only once, so a program would see the error if the host replaced the file a second time. So the file that such
 * a second lookup finds is kept open for a moment, and the program gets that file, as it would in a race on the host.
 */
#pragma once

#include "project/view/handle.h"

/* A thread has been answered ESTALE. */
void retry_expect(pid_t thread);

/* After each lookup that has found a file. */
void retry_note_lookup(pid_t thread, struct node *node, const struct place *place);

/* Whether the node's file is kept open for that thread. */
bool retry_has_kept(pid_t thread, const struct node *node);

/* Closes what has been kept for long enough. Returns whether anything is still kept. */
bool retry_expire(void);
