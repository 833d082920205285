/*
 * What a guest is made of, as found on the host. Each failure says what to install.
 *
 * The programs run outside any jail, and the kernel is kept for later guests. So no part may lie where the
 * sandbox can write, nor be reached through a link that lies there.
 */
#pragma once

#include "util/common.h"

struct vm_kernel {
	const char *image, *modules; /* real paths */
	const char *release;
};

struct vm_parts {
	struct strings writable; /* the paths that the sandbox can write */
	const char *qemu, *modprobe, *mkfs;
	struct vm_kernel kernel;
};

/* `kernel` is the key vm-kernel. If that is NULL, the running kernel is used, or else the newest installed. */
int vm_parts_find(struct vm_parts *parts, struct strings writable, const char *kernel);

/* The steps of vm_parts_find, which the doctor reports on one by one. */
struct vm_tool {
	const char *name, *package;
	const char **path; /* the member of the parts that receives the program's path */
};
struct vm_tools LIST(struct vm_tool);

int vm_check_this_program(void);
struct vm_tools vm_tools_of(struct vm_parts *parts);
int vm_find_tool(const struct vm_parts *parts, const struct vm_tool *tool);
int vm_find_kernel(struct vm_parts *parts, const char *named);

/* Finds a host program, and checks that the sandbox cannot change it. A failure names the package to install. */
const char *vm_find_program(const struct vm_parts *parts, const char *name, const char *package);

/* The real path of a part that exists, or a failure if the sandbox could change it. */
const char *vm_trusted_path(const struct vm_parts *parts, const char *path);
