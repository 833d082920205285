/*
 * The jail's file tree: the mounts of its config. The root starts empty, so a path is absent unless one of these
 * functions shows it. What is shown keeps its host path. All paths are real ones, unless a comment says otherwise.
 */
#pragma once

#include "jail/jail.h"

void file_tree_add(struct jail *jail, const char *path, const char *type, const char *source, struct strings options);

/* Adds an empty tmpfs that vanishes at exit. `extra` holds further mount options. */
void file_tree_add_private(struct jail *jail, const char *path, const char *mode, struct strings extra);

/* Each of these does nothing if the path is shown already. */
void file_tree_add_read_only(struct jail *jail, const char *path);
void file_tree_add_link(struct jail *jail, const char *path, const char *target);

/* Shows a host directory as an overlay, whose upper directory vanishes at exit. */
void file_tree_add_layered(struct jail *jail, const char *path, struct strings extra);

/* These make a file from a host file or from `text`. The second does nothing if `ro` or `rw` lists the path. */
void file_tree_add_copy(struct jail *jail, const char *path, const char *source);
void file_tree_add_text(struct jail *jail, const char *path, const char *text);

/* Whether `ro` or `rw` lists that very path, or a link to it. */
bool file_tree_is_asked_for(const struct jail *jail, const char *path);

/* Makes a file or directory read as empty, under each name that it has inside, unless `ro` or `rw` lists it. */
void file_tree_hide(struct jail *jail, const char *path);

/* The same for a file that is shown, which reads as `text` instead. */
void file_tree_replace(struct jail *jail, const char *path, const char *text);

/* Whether the host's file at `path` can be seen inside, counting what the policy will bind. */
bool file_tree_shows(const struct jail *jail, const char *path);

/* The same, but also true if the file is seen below a link that `ro` or `rw` lists. */
bool file_tree_shows_under_any_name(const struct jail *jail, const char *path);

/* Whether a sandbox with this policy can have written `path`. */
bool jail_can_write(const struct jail *jail, const char *path);

/* Whether showing `path` would give away credentials, a home or the like. */
bool file_tree_would_expose(struct jail *jail, const char *path);

/*
 * Resolves a path that may hold links. Returns 1 if it leads to a file, 0 if it does not, or -1. A link that a sandbox
 * can have written leads nowhere, since what one run leaves behind must not choose what the next one sees.
 */
int file_tree_follow(const struct jail *jail, const char *path, struct host_path *found);

/* Creates the links on the way to `found` inside, so that its written path leads to the same place there. */
void file_tree_add_links(struct jail *jail, const struct host_path *found);
