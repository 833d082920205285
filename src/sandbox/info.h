/*
 * /run/sandbox is how the host tells a sandbox things. It is a read-only bind of a directory in the state directory:
 *
 *	policy.json   the parts of the policy that `why` explains
 *	why           that program, which is static and so runs in any image
 *	files/        what the user has handed over with "sandbox give"
 *
 * It holds no socket and nothing writable, so the sandbox can ask for nothing through it.
 */
#pragma once

#include "container/container.h"

#define INFO_DIRECTORY "/run/sandbox"
#define INFO_STATE "info"
#define INFO_FILE "policy.json"
#define INFO_WHY INFO_DIRECTORY "/why"
#define INFO_WHY_PROGRAM PKGLIBEXECDIR "/agent-runc-why"

/* What a preset adds to its agent's instructions. */
#define INFO_INSTRUCTIONS                                                                                          \
	"# Sandbox\n\n"                                                                                            \
	"You run in an agent-runc sandbox. Most hosts cannot be reached, secret files read as empty, and little\n" \
	"outside the project can be written. When a host or a file fails you unexpectedly, run\n"                  \
	"`" INFO_WHY " HOST[:PORT]` or `" INFO_WHY " PATH`, and pass its answer on to the user.\n"                 \
	"Only the user can allow more, from outside, so do not look for a way around a refusal.\n"

/* What a sandbox finds at a mount point. */
#define PLACE_WRITABLE "writable"
#define PLACE_READ_ONLY "read-only"
#define PLACE_KEPT "kept"
#define PLACE_SCRATCH "scratch"
#define PLACE_HIDDEN "hidden"
#define PLACE_OWN "own"
#define PLACE_IMAGE "image"

/* The layer of a rule that was added while the sandbox ran. */
#define INFO_LAYER_GRANTED "sandbox allow"

/* The name of the container's stored sandbox, or else its id. Its config must be loaded. */
const char *info_name(const struct container *container);

/* The file's content for a config. It has no name. */
struct oci_info_file info_of_config(const struct oci_config *config);

/* The file of a running container, with what has been allowed since its start. */
int info_load(const struct container *container, struct oci_info_file *file);

/* Adds rules to that file. The caller holds the gateways' lock. */
int info_add_rules(const struct container *container, const struct oci_egress_rules *rules);

/* Copies an open file into the directory, in place of any of that name. Returns its path in the sandbox, or NULL. */
const char *info_give(const struct container *container, int file, const char *name);
