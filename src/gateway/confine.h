/*
 * Gives up privilege for good, in stages: files, then user and capabilities, then system calls. What is left
 * is TCP, UDP and the descriptors already open.
 */
#pragma once

#include "util/list.h"

struct confinement {
	/* Keeps CAP_NET_ADMIN. The seccomp filter permits no use of it but to set SO_MARK. */
	bool marks_sockets;

	/* These directories stay readable if Landlock can close all others. Without Landlock no file can be opened. */
	struct strings readable;
};

int confine(const struct confinement *confinement);
