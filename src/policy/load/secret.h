/* The values of the key `secret`. Each setting's `details` is a struct secret. */
#pragma once

#include "libocispec/tree.h"
#include "policy/settings.h"

struct secret {
	const char *variable; /* NULL for a server that takes no key */
	const char *url;
	const char *header, *scheme; /* the server gets "HEADER: [SCHEME ]VALUE" */
	const char *url_variable;
	const char *url_suffix; /* what a client expects after the host in that variable */
	const char *file;       /* with the value, or NULL */
	bool optional;          /* without a value the secret is left out */
};

/* These parse VAR=URL, and the object that a file may have in its place. A relative "file" starts at `directory`. */
int value_secret(struct setting *value);
int value_secret_object(const char *directory, const struct json_node *node, struct setting *value);

/* Checks a secret, and fills in what follows from its variable's name. */
int secret_complete(const char *directory, struct secret *secret);
