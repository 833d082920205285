/* The values of the key `secret`. Each setting's `details` is a struct secret. */
#pragma once

#include "libocispec/tree.h"
#include "policy/load/layer.h"

struct secret {
	const char *variable; /* NULL for a server that takes no key */
	const char *url;
	const char *header, *scheme; /* the server gets "HEADER: [SCHEME ]VALUE" */
	const char *url_variable;
	const char *url_suffix; /* what a client expects after the host in that variable */
	const char *file;       /* with the value, or NULL */
	bool optional;          /* without a value the secret is left out */
};

/* For the key table: VAR=URL, and the object that a file may have in its place. */
int value_secret(struct setting *value);
int object_secret(const struct layer *layer, const struct json_node *node, struct setting *value);

/* Checks a secret, and fills in what follows from its variable's name. */
int secret_complete(const struct layer *layer, struct secret *secret);
