/* Whether KVM works. In some nested machines the device opens, and then no guest ever boots. */
#pragma once

#include "vm/parts.h"

#define VM_KVM_DEVICE "/dev/kvm"

/* Fails with the reason if KVM does not work. The trial boot takes seconds, so its result is kept until a reboot. */
int vm_kvm_check(const struct vm_parts *parts);

/* Whether the result that is kept among the boot files in `files` says that KVM works, and the device still opens. */
bool vm_kvm_is_usable(const char *files);

int vm_kvm_open(void);
