/* A file of an engine's configuration, which is edited in memory and then saved. */
#pragma once

#include "util/list.h"

struct engine_file {
	const char *path;
	const char *saved, *text; /* on the disk, and as edited; NULL for no such file */
	const char *newline;      /* as the file writes it */
};

/* If the file does not exist, this succeeds and leaves its text NULL. */
int engine_file_read(struct engine_file *file, const char *path);

/* Adds the paths that match an absolute pattern with *, ? and [...], in sorted order. */
int engine_files_matching(const char *pattern, struct strings *paths);

/* Replaces the bytes from `start` up to `end`. Each \n in `text` becomes the file's own newline. */
void engine_file_splice(struct engine_file *file, size_t start, size_t end, const char *text);

/* Marks an emptied file for removal. A link stays, since removing it would leave our settings in its target. */
void engine_file_drop(struct engine_file *file);

bool engine_file_is_changed(const struct engine_file *file);

/*
 * A failure or a crash leaves all of the old file or all of the new. The file keeps its owner, mode and extended
 * attributes, such as an ACL or an SELinux label, and a link to it stays a link.
 */
int engine_file_save(const struct engine_file *file);
