/* The JSON schema of policy files, for editors. It knows the keys and their shapes, not every value's syntax. */
#pragma once

#include "util/common.h"

struct bytes policy_schema(void);
