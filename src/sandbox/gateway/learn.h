/* The end of a run with --learn, during which every public host was allowed. */
#pragma once

#include "container/container.h"

/* The file in the state directory to which the gateway appends each server that was connected to. */
#define GATEWAY_LEARNED "learned"

/* Prints the least that the policy must gain for the same run to work without --learn. */
void gateway_print_learned(const struct container *container);
