/*
 * What a guest is made of, as found on the host. Each failure says what to install.
 *
 * The programs run outside any jail, and the kernel is kept for later guests. So no part may lie where the
 * sandbox can write, nor be reached through a link that lies there.
 */
#pragma once

#include "jail/jail.h"

struct vm_kernel {
	const char *image, *modules; /* real paths */
	const char *release;
};

struct vm_parts {
	const struct jail *jail;
	const char *qemu, *modprobe, *mkfs;
	struct vm_kernel kernel;
};

/* The kernel is the jail's vm-kernel, or the running one, or else the newest installed. */
int vm_parts_find(struct vm_parts *parts, const struct jail *jail);

/* A program of the system. PATH has no say, since it may lead to what a sandbox wrote. */
const char *vm_find_program(const struct vm_parts *parts, const char *name, const char *package);

/* The real path of a part that exists, or a failure if the sandbox could change it. */
const char *vm_part_beyond_reach(const struct vm_parts *parts, const char *path);
