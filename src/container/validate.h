/* Checks a config or an exec's process before anything is created. */
#pragma once

#include "libocispec/config.h"
#include "linux/namespaces.h"

int validate_config(const struct oci_config *config, const struct namespaces *namespaces);
int validate_process(const struct oci_config *config, const struct oci_process *process);
