/* A layer is one source of settings: a file, the flags or the annotations. resolve.h decides which of them apply. */
#pragma once

#include "libocispec/tree.h"
#include "policy/load/keys.h"

#define POLICY_ANNOTATION_PREFIX "agent-runc."

enum {
	POLICY_FILE_SIZE_MAX = 64 << 10
};

struct layer_entry {
	const struct policy_key *key;
	struct setting value;
};

struct layer {
	const char *name;      /* as it appears in messages; for a file, its path */
	const char *directory; /* where relative paths start, or NULL if there must be none */
	struct LIST(struct layer_entry) entries;
	const char *extends;
};

/* Each of the readers below checks settings, and adds them to a layer whose name and directory are set. */

/* Reads a policy file, which is JSON with comments. A failure names the file and the line. */
int layer_read_file(struct layer *layer, struct bytes text);

/* The same for a file that is parsed already, and may have a member that is the caller's to read. */
int layer_read_object(struct layer *layer, const struct json_node *object, const char *other_member);

/* Reads flags. A key that takes a list appears once for each value. */
int layer_read_pairs(struct layer *layer, struct json_map pairs);

/* Reads the annotations that have our prefix. The values of a list have commas between them. */
int layer_read_annotations(struct layer *layer, struct json_map annotations);

/* Whether a file may give the key's values as objects. */
bool layer_takes_objects(const struct policy_key *key);

/* KEY=VALUE, but without the value of a variable, which may be a secret. */
const char *layer_entry_describe(const struct layer_entry *entry);
