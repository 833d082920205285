/* The value of a secret. It is read where it is needed, and never put in a config. */
#pragma once

#include "libocispec/gateway.h"

/*
 * From the secret's file if it has one, else from our own environment. Space around it is dropped. Fails
 * with errno ENOENT if there is none. No failure quotes it.
 */
int secret_value(const struct oci_secret *secret, const char **value);

/* A file in memory for CONTROL_SECRET. */
int secret_message(const struct oci_secret *secret);
