/* The census of a run's start (see guard/census.h), which is kept until the ledgers cover that run. */
#pragma once

#include "guard/census.h"
#include "review/sandbox.h"

/* Adds the trees' git indexes to the directories that the guards have walked. */
int outset_save(const struct sandbox *sandbox);

/* A missing one reads as empty, and then times alone must tell. */
struct census outset_load(const struct sandbox *sandbox);

int outset_remove(const struct sandbox *sandbox);
