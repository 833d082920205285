/*
 * The verdict on a path of a project: whether it is ordinary, protected or masked. This one function serves the view,
 * review, project-mode=direct and explain.
 *
 * A verdict goes by the path and the file's type, so it covers names that do not exist yet. It also rests on a few
 * facts about the real tree, chosen so that no sandbox can change them:
 *
 *  - A directory is a git directory if its name ends in ".git", or if it has a valid HEAD. Anywhere else HEAD is
 *    protected, so a sandbox cannot build a repository on the host whose hooks and configuration go unjudged.
 *  - A guarded link, a hard link or a git setting can give a guarded file a second name. scan.h finds these aliases.
 *  - A secret's name is public if git tracks the file; see tracked.h.
 *
 * Paths are relative to the project's top, which is "".
 */
#pragma once

#include <sys/stat.h>

#include "libocispec/guards.h"
#include "project/glob.h"
#include "project/tracked.h"

enum guard {
	GUARD_NONE,
	GUARD_PROTECTED, /* the host would execute or trust it, so the sandbox's changes are held */
	GUARD_MASKED,    /* the sandbox never sees the real file, and its changes are held */
};

/* Protected files of git's that reach the host all the same while their content is harmless; see git_files.h. */
enum git_file {
	GIT_FILE_NONE,
	GIT_FILE_CONFIG,
	GIT_FILE_POINTER, /* a ".git" that names a git directory */
	GIT_FILE_COMMONDIR,
	GIT_FILE_TODO, /* the steps of a rebase */
};

/* Why a path is guarded. Those up to TRAIT_IN_HOOKS pass from a directory to all that is in it. */
enum trait {
	TRAIT_MASKED = 1 << 0,
	TRAIT_PROTECTED = 1 << 1,
	TRAIT_TRUSTED = 1 << 2, /* protected by a built-in name */
	TRAIT_UNMASKED = 1 << 3,
	TRAIT_UNPROTECTED = 1 << 4,
	TRAIT_DEPENDENCY = 1 << 5, /* in node_modules or the like, where the built-in names mean nothing */
	TRAIT_IN_GIT = 1 << 6,
	TRAIT_IN_REFS = 1 << 7, /* where "config" and "hooks" are only the names of branches */
	TRAIT_IN_HOOKS = 1 << 8,

	TRAIT_GIT_TOP = 1 << 9,        /* a git directory that lies in no other */
	TRAIT_GIT_LOGS = 1 << 10,      /* the "logs" directory of such a one */
	TRAIT_GIT_BY_HEAD = 1 << 11,   /* only its HEAD makes it a git directory */
	TRAIT_SECRET = 1 << 12,        /* masked, unless git tracks it */
	TRAIT_CONFIG = 1 << 13,        /* git reads it as configuration */
	TRAIT_ON_THE_WAY = 1 << 14,    /* the host reaches a guarded file through this directory or link */
	TRAIT_WORKTREE_LOCK = 1 << 15, /* the "locked" file of a worktree that the sandbox cannot see */
};

struct verdict {
	enum guard guard;
	enum git_file git_file;
	unsigned traits;
};

/* All that the verdicts on one project rest on. */
struct judge {
	struct open_directory top;
	const char *destination;     /* where the sandbox sees the top */
	struct open_directory layer; /* at an apply, the files that are to reach the top; otherwise its path is NULL */

	struct globs secrets, templates, trusted, dependencies, worktrees; /* built in */
	struct globs mask, unmask, protect, unprotect;

	struct tracked tracked;
	struct path_map aliases;    /* each with the traits that it adds */
	struct path_map hard_links; /* from "DEVICE:INODE" of a guarded file with several names to the guarded name */
	struct path_map named;      /* relative paths that the user's git settings name in every working tree */
	bool had_repository;        /* the top was a working tree at the start */
	unsigned generation;        /* changes whenever a verdict that was given earlier may have changed */
};

int judge_init(struct judge *judge, struct open_directory top, const struct oci_guard_globs *globs);

/* Frees what the judge has learned. The top's descriptor stays open. */
void judge_release(struct judge *judge);

/* The verdict on the top, and on a path whose parent has the verdict `parent`. `type` is S_IFREG or the like. */
struct verdict verdict_of_top(const struct judge *judge);
struct verdict verdict_in(struct judge *judge, struct verdict parent, const char *path, mode_t type);

/* Whether the content of a git file decides. One that is protected for another reason too is held whatever it says. */
static inline bool verdict_goes_by_content(struct verdict verdict)
{
	return verdict.git_file != GIT_FILE_NONE && !(verdict.traits & (TRAIT_PROTECTED | TRAIT_TRUSTED));
}

/* The verdict on a path, starting from the top. */
struct verdict verdict_of(struct judge *judge, const char *path, mode_t type);

/* Tightens the verdict on a real file if that is a hard link to a guarded one. */
struct verdict verdict_with_hard_links(struct judge *judge, struct verdict verdict, const struct stat *status);
const char *verdict_hard_link_key(const struct stat *status);

/* Whether the directory `first` can be renamed to `second` without changing any verdict. */
bool verdicts_agree_below(const struct judge *judge, const char *first, struct verdict first_verdict,
			  const char *second, struct verdict second_verdict);
