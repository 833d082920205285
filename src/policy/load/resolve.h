/*
 * From layers to one policy. Later layers win, as far as each has the authority:
 *
 *   1. the built-in profile, then the preset
 *   2. the profile's files
 *   3. the project's file, which only tightens until it is trusted
 *   4. flags
 *   5. annotations, which only tighten unless a key is delegated
 */
#pragma once

#include "libocispec/json.h"
#include "policy/changes.h"
#include "policy/host/exposure.h"
#include "policy/settings.h"

struct policy_sources {
	const char *profile;
	bool jail;

	/* The name of the command that the user asked for, or NULL. Lockdown trims its preset silently. */
	const char *preset;

	/* The project, unless the key of that name gives another. NULL for none. */
	const char *project;

	/* The real paths of the other projects that are bound. Their files only tighten. */
	struct strings other_projects;

	/* So does that of `project`, if the working directory chose it over another at /workspace. */
	bool project_is_disputed;

	/* Relative paths in flags start at `directory`. The first flags are those of an earlier start. */
	struct policy_flags {
		struct json_map pairs;
		const char *directory;
	} first_flags, flags;

	struct json_map annotations;
};

/*
 * Leaves the project's real path in policy->project_directory, and refuses one that would expose
 * anything sensitive. What a file asked for in vain is told in a warning, and added to `changes`.
 */
int policy_resolve(struct policy *policy, const struct policy_sources *sources, struct sensitive *sensitive,
		   struct policy_changes *changes);
