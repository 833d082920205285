/* Whether KVM works. In some nested machines the device opens, and then no guest ever boots. */
#pragma once

#include "vm/parts.h"

#define VM_KVM_DEVICE "/dev/kvm"

/* As the first process's last argument, it makes the guest print the second and stop. */
#define VM_PROBE_WORD "probe"
#define VM_PROBE_ANSWER "the guest runs"

/* Fails with the reason if it does not. A trial takes seconds, and holds until the host restarts. */
int vm_kvm_check(const struct vm_parts *parts);
