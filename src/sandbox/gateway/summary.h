/* The list of refused connections that the user sees when a run ends. */
#pragma once

#include "container/container.h"

/* The file in the state directory to which the gateway appends a line for each refusal. */
#define GATEWAY_REFUSED "refused"

/* Warns of each refused host, and names the flags that would allow them. */
void gateway_summary(const struct container *container);

/* A reason that the gateway gave, in words. */
const char *refusal_explain(const char *reason);

/* The rule that would allow a refused HOST[:PORT], or NULL. */
const char *refusal_rule(const char *subject);
