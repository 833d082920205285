/* How a dry run shows what the policy made of a config. */
#pragma once

#include "cli/output.h"
#include "policy/policy.h"

void plan_print(const struct oci_config *config, struct policy_changes changes, enum output_format format);
