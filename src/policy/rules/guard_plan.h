/* The parts of rule_guards, which turn a survey of the project into the config's "guards" section. */
#pragma once

#include "guard/survey.h"
#include "policy/rules/rules.h"

enum {
	GUARDED_PATHS_MAX = 4096 /* each is a mount */
};

struct guard_plan {
	struct oci_guards *guards;
	struct survey survey;
	struct strings configs_read;
};

/* Settles which trees are guarded, where the container sees them, and which of them it cannot write. */
int guard_trees(struct plan *plan, struct oci_guards *guards);

/* After guard_repositories: tells the copy of a submodule's configuration where the container has its files. */
void guard_move_working_tree(const struct plan *plan, struct oci_guards *guards);

/* Nothing more is added then, and rule_guards fails. */
bool guard_plan_is_full(const struct guard_plan *plan);

/* Pins the directories above a path. */
void guard_pin_parents(struct guard_plan *plan, const char *path);

/*
 * Follows a path as the host would, and fixes each link and directory on the way that a sandbox could change.
 * Returns where it leads. If that is nowhere it returns NULL, and the name is watched for.
 */
const char *guard_way_to(struct guard_plan *plan, const char *path);

/* Makes read-only what a path leads to, and what the links in such a directory lead to. */
void guard_protect(struct guard_plan *plan, const char *path);

/* The nearest directory at or above `directory` that has a git directory, or NULL. */
const char *guard_working_tree(const char *directory);

/* Adds text to the copy of a file, if git_configs or git_excludes has it. */
void guard_add_to_copy(struct json_map *files, const char *path, const char *text);

void guard_repositories(struct guard_plan *plan);

/* After guard_repositories, whose copies it adds to. */
void guard_masks(struct guard_plan *plan);

/* After guard_trees: the four keys' patterns. A host's path is translated, masked in the jail, or refused. */
int guard_globs(struct plan *plan, struct oci_guard_globs *globs);
