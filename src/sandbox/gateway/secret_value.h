/* The value of a secret. It is read where it is needed, and never put in a config. */
#pragma once

#include "libocispec/gateway.h"

/*
 * Reads the value from the secret's file if it has one, and else from our environment, without surrounding white space.
 * Returns 1, 0 with a message if there is no value, or -1. No message quotes the value.
 */
int secret_value(const struct oci_secret *secret, const char **value);

/* Returns a file in memory that tells the gateway the secret's URL, header and value. */
int secret_message(const struct oci_secret *secret);
