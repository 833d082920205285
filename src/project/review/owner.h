/*
 * A sandbox may leave files and directories that their own owner cannot read or write. In a user namespace
 * of its own, a process may ignore the modes of its user's files, and of nobody else's. So no mode has to be
 * changed and put back, and an interruption leaves none wrong.
 */
#pragma once

/* For good. Root needs none, and where there is none to be had, such files fail as they would have. */
void owner_override_modes(void);

/* Calls `function` in a child that has done so. Its result, and the message of its failure, become ours. */
int owner_call(int (*function)(void *context), void *context);
