/* What a guest is made of, as found on the host. Each failure says what to install. */
#pragma once

#include "util/list.h"

struct vm_kernel {
	const char *image, *modules; /* real paths */
	const char *release;
};

struct vm_parts {
	const char *qemu, *modprobe, *mkfs;
	struct vm_kernel kernel;
};

/* `kernel` is the path of an image, or NULL for the running kernel's, or else the newest installed. */
int vm_parts_find(struct vm_parts *parts, const char *kernel);

/* A program of the system. PATH has no say: it may lead to what a sandbox wrote, and we run these outside. */
const char *vm_find_program(const char *name, const char *package);
