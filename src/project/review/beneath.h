/*
 * Files below a directory, reached through no link and no mount. Both a layer and a project may hold
 * anything. Paths are relative and clean, or ".". All but beneath_sync leave the message to the caller.
 */
#pragma once

#include "util/file.h"

int beneath_open(int top, const char *path, int flags);

/* The directory that holds `path`, for the calls that take one and a name. */
int beneath_open_parent(int top, const char *path);

/* For reading. It opens nothing but a regular file, so it neither blocks on a FIFO nor wakes a device. */
int beneath_open_file(int top, const char *path);

/* A regular file's bytes or a link's target. Past `limit` it fails with errno EFBIG. */
int beneath_read(int top, const char *path, size_t limit, struct bytes *content);

/* Waits until a regular file or a directory is on the disk. */
int beneath_sync(int top, const char *path);
