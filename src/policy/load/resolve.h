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

	/* The container is that of `agent-jail --image`, so it may publish ports. */
	bool image_jail;

	/* If a project's owner may use the engine through this socket, that user's trust counts too. May be NULL. */
	const char *engine_socket;

	/* The jail is an MCP server's. The files that it shares with the agent's sandbox do not give it `mcp` or
	 * `name`. */
	bool mcp_server;

	/* The name of the user's command, which selects a preset if there is one of that name. May be NULL. */
	const char *preset;

	/* The project, unless the key of that name gives another. NULL for none. */
	const char *project;

	/* The real paths of the other projects that are bound. Their files only tighten. */
	struct strings other_projects;

	/* The file of `project` only tightens too, if the working directory chose it over another at /workspace. */
	bool project_is_disputed;

	/* Relative paths in flags start at `directory`. The first flags are those of an earlier start. */
	struct policy_flags {
		struct json_map pairs;
		const char *directory;
	} first_flags, flags;

	struct json_map annotations;
};

/*
 * Returns the policy, which nothing changes afterwards. A project that would expose anything sensitive is refused. A
 * setting that a file lacks the authority for is reported in a warning, and added to `changes`.
 */
const struct policy *policy_resolve(const struct policy_sources *sources, struct sensitive *sensitive,
				    struct policy_changes *changes);
