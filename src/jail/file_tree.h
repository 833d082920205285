/*
 * The jail's view of the host: the mounts of its config. The root starts empty, so a path is absent
 * unless something here shows it. What is shown keeps its host path. All paths are real ones.
 */
#pragma once

#include "jail/jail.h"

void file_tree_add(struct jail *jail, const char *path, const char *type, const char *source, struct strings options);

/* The root and the other directories that vanish at exit. `extra` holds further mount options. */
void file_tree_add_private(struct jail *jail, const char *path, const char *mode, struct strings extra);

/* Each does nothing if the path is in view already. */
void file_tree_add_read_only(struct jail *jail, const char *path);
void file_tree_add_link(struct jail *jail, const char *path, const char *target);

/* A host directory under a writable layer that vanishes at exit. */
void file_tree_add_layered(struct jail *jail, const char *path, struct strings extra);

/* A file that we make: a host file's copy, or `text`, unless the host's own file is asked for. */
void file_tree_add_copy(struct jail *jail, const char *path, const char *source);
void file_tree_add_text(struct jail *jail, const char *path, const char *text);

/* Whether `ro` or `rw` lists that very path, or a link to it. */
bool file_tree_is_asked_for(const struct jail *jail, const char *path);

/* Makes a file or directory read as empty, under each name that it has inside, but for what is asked for. */
void file_tree_hide(struct jail *jail, const char *path);

/* Whether the host's file at `path` can be seen inside, counting what the policy will bind. */
bool file_tree_shows(const struct jail *jail, const char *path);

/* The same, or else seen below a link that `ro` or `rw` lists. */
bool file_tree_shows_under_any_name(const struct jail *jail, const char *path);

/* Whether a sandbox with this policy can have written `path`. */
bool jail_can_write(const struct jail *jail, const char *path);

/* Whether showing `path` would give away credentials, a home or the like. */
bool file_tree_would_expose(struct jail *jail, const char *path);
