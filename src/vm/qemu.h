/* QEMU's command line. The guest's console is its standard output. It ends when the guest resets. */
#pragma once

#include "util/program.h"
#include "vm/order.h"

/* A guest under KVM that has no devices, and only says that it runs. */
struct program qemu_for_trial(const char *qemu, const char *kernel, int initramfs);

/* In the jail. Its standard input is a socket, which becomes the guest's end of the link. */
struct program qemu_for_order(const struct vm_order *order, int initramfs);
