/* The content of a regular file as the sandbox sees it, and moving that between the real and the upper side. */
#pragma once

#include "project/view/upper.h"

/* A git configuration is shown without the user's logins. */
bool content_is_filtered(const struct place *place);

/* Whether what the sandbox writes there must go through content_commit_git_file. */
bool content_is_written_in_memory(const struct place *place);

/* Reads what the sandbox sees of a file that is at most as large as a git configuration may be. */
int content_read(const struct place *place, struct bytes *text);

/* Opens the file itself, and fails with EINPROGRESS if the host has replaced it since the place was found. */
int content_open_source(const struct place *place, int flags);

/* Opens what the sandbox sees, for reading. For a mask or a filtered file that is a copy in memory. */
int content_open(const struct place *place);

/* Builds a copy of what the sandbox sees at a place, which is no directory. After a failure the draft is gone. */
int content_copy(const struct place *place, struct draft draft);

/* Gives a held place an upper side of its own, which can then be changed. With `empty`, the content is left out. */
int content_copy_up(struct place *place, bool empty);

/*
 * Stores the text that the sandbox has written to one of git's files in place of `before`. What is harmless reaches
 * the real file at once, and the rest is held.
 */
int content_commit_git_file(struct place *place, const char *before, struct bytes after, mode_t mode);

/* Whether deleting a held place may delete the real file too, because that is a harmless file of git's. */
bool content_may_delete_real(const struct place *place);

/* Gives a directory its real side, for an ordinary file below a directory that was only held so far. */
int content_make_real_directory(struct node *directory);
