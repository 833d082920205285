/*
 * isolation=vm: QEMU is the workload of an ordinary jail, and the command runs in its guest.
 *
 *	runtime ── jail: init ── supervisor ── QEMU ── guest: our init ── the jail's init ── command
 *
 * The guest gets the jail's root over 9p and the jail's network through QEMU's user-mode stack. So no rule
 * of the policy is written twice, and all of them still hold for a guest that has taken QEMU over.
 * The supervisor trusts nothing that the guest sends. jail/vm.c plans the jail.
 */
#pragma once

#include "util/common.h"

/* When it is run under one of these names, this program is the VM supervisor or the guest's first process. */
#define VM_SUPERVISOR "/.vm/supervisor"
#define VM_GUEST_INIT "/agent-guest"

/* Given VM_PROBE_WORD as its last argument, the guest's first process prints VM_PROBE_ANSWER and stops. */
#define VM_PROBE_WORD "probe"
#define VM_PROBE_ANSWER "the guest runs"

/*
 * The supervisor returns the command's exit code. The guest's first process returns only if it is run outside a guest.
 */
int vm_supervisor_main(char **argv);
int vm_guest_main(int argc, char **argv);

struct vm_need {
	const char *name;
	bool met, optional;
	const char *detail; /* what was found, or else what is wrong and what to do */
};
struct vm_needs LIST(struct vm_need);

/* What the mode needs of this host. `kernel` is the key vm-kernel, or NULL. Trying KVM may take seconds. */
struct vm_needs vm_needs(const char *kernel);
