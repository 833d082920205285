/*
 * The files that a guest boots from. For each kernel, the user's state directory has a directory vm/HASH with:
 *
 *	kernel          the image, unpacked if QEMU can start it that way
 *	modules.cpio    the modules that it takes to reach the jail's files and network
 *	source          a link to the image, which tells when the rest is out of date
 *	kvm             whether a guest has booted under KVM; see kvm.h
 *
 * The hash covers the format's version.
 */
#pragma once

#include "vm/parts.h"

#define VM_KEPT "vm"
#define VM_INITRAMFS_MODULES "modules"

/* The real path of that directory, whether or not it exists yet. */
const char *vm_boot_directory(const struct vm_parts *parts);

/* Makes that directory if it is missing, and returns its path. */
const char *vm_boot_files(const struct vm_parts *parts);

/* An inheritable file in memory that holds the archive `modules`, and this program as the first process. */
int vm_initramfs(const char *modules);

/* Decompressing once, on the host, what a guest would otherwise decompress at every boot. */

/* Replaces a compressed module with its content. Any other stays as it is. */
int unpack_module(const struct vm_parts *parts, struct bytes *module);

/* Takes the ELF file out of a bzImage. An image that QEMU could not start that way stays as it is. */
int unpack_kernel(const struct vm_parts *parts, struct bytes *image);
