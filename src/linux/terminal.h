/*
 * A container's pseudo-terminal. It comes from the container's own devpts, and is never opened through a path that the
 * container could redirect (CVE-2025-52565).
 */
#pragma once

#include "libocispec/process.h"
#include "linux/mount/root_path.h"

/* Returns the master. *peer is the other end, which belongs to the process's user and has its consoleSize. */
int terminal_open(int root, const struct oci_process *process, int *peer);

int terminal_bind_console(const struct root *root, int peer);

/* Makes `peer` the session's controlling terminal, and each standard stream whose bit is set in `streams`. */
int terminal_attach(int peer, unsigned streams);
