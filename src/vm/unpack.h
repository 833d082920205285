/* Decompressing once, on the host, what a guest would otherwise decompress at every boot. */
#pragma once

#include "vm/parts.h"

/* Replaces a compressed module with its content. Any other stays as it is. */
int unpack_module(const struct vm_parts *parts, struct bytes *module);

/* Takes the ELF file out of a bzImage. An image that QEMU could not start that way stays as it is. */
int unpack_kernel(const struct vm_parts *parts, struct bytes *image);
