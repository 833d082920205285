/*
 * Hearing of changes that the host or another sandbox has made, and passing them on to the kernel. The queue is
 * drained before each request, so an answer never ignores a change that was complete when the request was made.
 */
#pragma once

#include <sys/inotify.h>

#include "project/view/node.h"

/* Returns the descriptor to wait on, or -1 if there is no inotify and the kernel's caches are short-lived. */
int events_begin(void);

void events_drain(void);

/* The server itself is about to change this name, which the kernel knows of. The next drain skips its events. */
void events_expect(const struct node *directory, const char *name);
void events_expect_nothing(void);

/* The same for a node's name, and only for these inotify events. Any other is the host's. */
void events_expect_on(const struct node *node, uint32_t mask);

/* Drains the queue if anything is expected. Call this before looking at the result of a change. */
void events_drain_expected(void);

/* Checks all that the kernel knows in and below a directory, whose real or upper side may be another one now. */
void events_refresh(struct node *directory);
