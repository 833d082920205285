/* Judges each wall, by its attempt in the open, which must get through, and by the same in a jail. */
#pragma once

#include "doctor/doctor.h"
#include "doctor/trial.h"

/* Returns whether a jail started at all. */
bool walls_examine(const struct trial *trial, struct findings *findings);
