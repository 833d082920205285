/*
 * Gives up privilege for good, in stages: files, then user and capabilities, then system calls. What is left
 * is TCP, UDP and the descriptors already open.
 */
#pragma once

#include "util/list.h"

struct confinement {
	/* Keeps CAP_NET_ADMIN, of which the filter leaves nothing but SO_MARK. */
	bool marks_sockets;

	/* Directories that stay readable, if Landlock can close all others. Otherwise no file can be opened. */
	struct strings readable;
};

int confine(const struct confinement *confinement);
