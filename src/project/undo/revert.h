/*
 * Taking a run back. What the user has changed since is left alone, and so is the whole of a git directory in which
 * they have changed one of the run's files, since half of a repository's past and half of its present make a broken
 * one. Every step goes through a journal of the undo's own, so nothing that it replaces is lost.
 */
#pragma once

#include "project/undo/effect.h"

struct revert_request {
	uint32_t run;
	struct strings paths; /* clean host paths; none stands for everything */
	bool force;           /* the user's later changes give way */
};

struct revert_outcome {
	uint32_t run; /* the undo's own */
	struct effect_count undone;
	struct strings conflicts; /* the paths that the user has changed since */
	struct strings shared;    /* the paths that went back to a version of the user's from during the run */
	struct strings failures;  /* each a path and its error */
};

int revert_run(const struct undo_project *project, const struct revert_request *request,
	       struct revert_outcome *outcome);
