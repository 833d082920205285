/*
 * isolation=vm: QEMU is the workload of an ordinary jail, and the command runs in its guest.
 *
 *	runtime ── jail: init ── supervisor ── QEMU ── guest: our init ── the jail's init ── command
 *
 * The guest gets the jail's root over 9p and the jail's network through QEMU's user-mode stack. So no rule
 * of the policy is written twice, and all of them still hold for a guest that has taken QEMU over.
 */
#pragma once

#include "jail/jail.h"

/* The names under which this program is the supervisor, and the guest's first process. */
#define VM_KEEPER "/.vm/supervisor"
#define VM_GUEST_INIT "/agent-guest"

/* Before the host is described: sets jail->vm, and takes the keys that size the guest out of the policy. */
int vm_resolve(struct jail *jail);

/* Before the rules: fits the jail to QEMU. */
void vm_adjust_jail(struct jail *jail);

/* After them: finds QEMU and a kernel, and puts the supervisor before the command. */
int vm_wrap_command(struct jail *jail);

/* Just before the run: fills the cache, tries KVM, and returns the disk, for the supervisor to inherit. */
int vm_prepare(struct jail *jail);

/* Each returns the command's exit code. The second only returns if it is not a guest's first process. */
int vm_keeper_main(char **argv);
int vm_guest_main(int argc, char **argv);

struct vm_need {
	const char *name;
	bool met, optional;
	const char *detail; /* what was found, or else what is wrong and what to do */
};
struct vm_needs LIST(struct vm_need);

/* What the mode needs of this host. `kernel` is the key vm-kernel, or NULL. Trying KVM may take seconds. */
struct vm_needs vm_needs(const char *kernel);
