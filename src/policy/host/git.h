/*
 * The host's git settings for a project, as they are at this moment. They are read here, and never by running git.
 * The repository's own file is read too, though a sandbox may have added a remote to it, or made the whole repository.
 * So a remote is used only once the user has trusted its fingerprint.
 */
#pragma once

#include "git/config.h"

struct host_git {
	const char *repository;    /* the git directory that all its worktrees share, or NULL if there is none */
	struct git_settings users; /* from the system's files and the user's */
	struct git_settings local; /* from the repository's */
	struct git_settings all;   /* both, in that order */
};

struct host_git_remote {
	const char *fetch_url, *push_url; /* after url.*.insteadOf; each may hold a login */
	const char *shown;                /* both of those for a message, without logins */
	struct strings spellings;         /* the URLs by which git in a sandbox may know the remote */
	const char *fingerprint;          /* of the URLs, and of the repository's own transport settings */
};

/* `project` may be NULL. A file below one of the `writable` paths is skipped with a warning. */
int host_git_read(const char *project, struct strings writable, struct host_git *git);

/* Fails unless the repository has that remote, with one SSH or HTTP(S) URL for each direction. */
int host_git_find_remote(const struct host_git *git, const char *name, struct host_git_remote *remote);

/* The settings that say how to reach a server and log in to it. */
struct git_settings host_git_transport(struct git_settings settings);

/* Makes absolute a path that is the value of a setting in the file `written_in`. */
const char *host_git_path(const char *path, const char *written_in);

/*
 * Sets *path to the file that a setting includes for this project, or to NULL. Returns 1, 0 or -1. Of includeIf's
 * conditions only "gitdir" counts, since a sandbox could choose the branch or add a remote.
 */
int host_git_included(const char *project, const struct git_setting *setting, const char *written_in,
		      const char **path);
