/* The walls of a default sandbox. Each is tried in the open, where it must give way, and in a jail. */
#pragma once

#include "doctor/doctor.h"
#include "doctor/trial.h"

#define WALL_NETWORK "network"

/* Returns whether a jail started at all. */
bool walls_examine(const struct trial *trial, struct findings *findings);
