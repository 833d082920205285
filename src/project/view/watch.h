/* The inotify watches on the directories that the sandbox has looked at. */
#pragma once

#include <stdbool.h>

struct watch {
	int number; /* inotify's, or 0 if there is no watch */
	bool upper; /* on the upper directory, and not on the real one */
	void *owner;
};

/* Returns the descriptor from which the events are read. */
int watches_begin(void);

/*
 * Watches `name` in a directory, in place of what was watched before. This fails if the watches have run out, or if
 * the file system can be changed from another machine, which causes no events.
 */
int watch_set(struct watch *watch, int directory, const char *name);
void watch_clear(struct watch *watch);

/* The watch with that number, or NULL if it has been cleared. */
struct watch *watch_find(int number);
