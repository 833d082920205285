/*
 * Which changes to a git configuration may reach the host at once: those of daily work that can run no program and
 * change no existing remote's URL. Whatever is not listed is held.
 */
#pragma once

#include "git/config.h"

/* The change of one key in the real file. */
struct git_change {
	const struct git_setting *key;
	struct git_settings old, new; /* the key's values, in order */
	bool is_harmless;             /* the result */
};
struct git_changes LIST(struct git_change);

struct git_repository {
	struct git_settings settings; /* of the real file, before the changes */
	bool nested, per_worktree;    /* these four are as in struct git_merge */
	bool (*is_working_tree)(const void *context, const char *value);
	const void *context;
};

/* Sets is_harmless in each change. They are judged together, since a branch may name a remote that is being added. */
void git_judge_changes(const struct git_repository *repository, struct git_changes changes);

/* Whether a text that has only harmless settings is also laid out so that git cannot later misread it. */
bool git_layout_is_harmless(const char *text);
