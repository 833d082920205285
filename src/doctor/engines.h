/* Whether each engine's files lead every installed name to this program. No engine is started. */
#pragma once

#include "doctor/doctor.h"

/* Returns whether any engine can select a profile that has a policy. */
bool engines_examine(struct findings *findings);
