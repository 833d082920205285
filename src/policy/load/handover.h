/*
 * What `agent-jail --image` hands over to the runtime. An engine gives its runtime none of the caller's variables, and
 * Docker no flags either. So agent-jail writes them to a private file, and asks the engine to bind that file. The
 * runtime takes the bind out of the config, reads the file and empties it.
 *
 * The file has the authority of flags, because only someone who commands the engine can ask for a bind, and could as
 * well choose another runtime. An image cannot ask for one. A pod can, so a pod's is refused.
 */
#pragma once

#include "libocispec/config.h"

#define HANDOVER_DESTINATION "/run/agent-runc-handover"

struct handover {
	uint32_t format; /* 0 if there is none */
	const char *profile, *preset;
	struct json_map flags;
	const char *directory;      /* where relative paths in the flags start */
	struct json_map variables;  /* for the runtime, and not for the container */
	struct json_map home_files; /* the text of files for the container's home, by their paths below it */
};

/* Writes the file, which is removed when this process has ended, whatever program it has become by then. */
int handover_write(const char *path, struct handover *handover);

/* Reads the file that the config binds, if there is one, and sets its variables in this process. */
int handover_take(struct oci_config *config, const char *bundle, bool starts, struct handover *handover);
