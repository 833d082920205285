/* Taking a file out of a project without losing it. */
#pragma once

/*
 * Moves `path` to `name` below `directory`, which is created if need be. If it cannot get there, as when a
 * disk is full, it stays beside its old place under a name that means nothing. Returns where it now is.
 */
const char *aside_move(const char *path, const char *directory, const char *name);
