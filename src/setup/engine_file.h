/* A file of an engine's configuration, which is edited in memory and then saved. */
#pragma once

#include "util/list.h"

struct engine_file {
	const char *path;
	const char *saved, *text; /* on the disk, and as edited; NULL for no such file */
	const char *newline;      /* as the file writes it */
};

/* A missing file is no failure. */
int engine_file_read(struct engine_file *file, const char *path);

/* The paths that match an absolute pattern with *, ? and [...], sorted. */
struct strings engine_files_matching(const char *pattern);

/* Replaces the bytes from `start` up to `end`. Each \n in `text` becomes the file's own newline. */
void engine_file_splice(struct engine_file *file, size_t start, size_t end, const char *text);

/* For a file with nothing left in it. A link stays, since removing it would leave our settings in its target. */
void engine_file_drop(struct engine_file *file);

bool engine_file_is_changed(const struct engine_file *file);

/*
 * A failure or a crash leaves all of the old file or all of the new. It keeps its owner, mode and extended
 * attributes, such as an ACL or an SELinux label, and a link to it stays a link.
 */
int engine_file_save(const struct engine_file *file);
