/* Everything is checked before anything is done. */
#pragma once

#include "libocispec/config.h"
#include "linux/namespaces.h"

int validate_config(const struct oci_config *config, const struct namespaces *namespaces);
int validate_process(const struct oci_config *config, const struct oci_process *process);
