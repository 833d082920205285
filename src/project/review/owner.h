/*
 * A sandbox may leave files and directories that their own owner cannot read or write. In a user namespace
 * of its own, a process may ignore the modes of its user's files, and of nobody else's. So no mode has to be
 * changed and put back, and an interruption leaves none wrong.
 */
#pragma once

/* Enters such a namespace for good. Root needs none. Where user namespaces are off, those files stay unreadable. */
void owner_override_modes(void);

/* Calls `function` in a child that has entered one. Its result, and the message of its failure, become ours. */
int owner_call(int (*function)(void *context), void *context);
