/* Removing what a sandbox has made, which may be a tree of any depth. */
#pragma once

/* Moves `name` into the directory `trash` in one step, and then empties that. Leaves the message to the caller. */
int trash_dispose(int trash, int at, const char *name);
