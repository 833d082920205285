/*
 * The files that a guest boots from. For each kernel, the user's kept data has a directory vm/HASH with:
 *
 *	kernel          the image, unpacked if QEMU can start it that way
 *	modules.cpio    the modules that it takes to reach the jail's files and network
 *	source          a link to the image, which tells when the rest is out of date
 *
 * The hash covers the format's version.
 */
#pragma once

#include "vm/parts.h"

#define VM_KEPT "vm"
#define VM_INITRAMFS_MODULES "modules"

/* Makes that directory if it is missing, and returns its path. */
const char *vm_boot_files(const struct vm_parts *parts);

/* An inheritable file in memory that holds the archive `modules`, and this program as the first process. */
int vm_initramfs(const char *modules);
