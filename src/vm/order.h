/* The description of a guest, which the runtime passes to the VM supervisor, and the supervisor to the guest. */
#pragma once

#include "libocispec/process.h"

/* Paths in the jail. */
#define VM_BOOT_PATH "/.vm/boot" /* the files of boot.h */
#define VM_KERNEL_PATH VM_BOOT_PATH "/kernel"
#define VM_BOOT_MODULES_PATH VM_BOOT_PATH "/modules.cpio"
#define VM_MODULES_PATH "/.vm/modules"
#define VM_EXPORT_PATH "/.vm/root"
#define VM_SUPERVISOR_ORDER_PATH "/.vm/order.json"
#define VM_GUEST_ORDER_PATH "/run/vm-order.json" /* the same, with the process */

/* The jail's root is exported twice over 9p: read-only, which the guest may cache, and writable, which it must not. */
#define VM_SYSTEM_TAG "system"
#define VM_LIVE_TAG "live"

/* QEMU's user-mode network. */
#define VM_GUEST_ADDRESS "10.0.2.15"
#define VM_NETMASK "255.255.255.0"
#define VM_JAIL_ADDRESS "10.0.2.2" /* the router, and the jail's loopback */
#define VM_RESOLVER_ADDRESS "10.0.2.3"

enum {
	/* Published port number N enters the guest at this port plus N, above the ephemeral ones. */
	VM_FIRST_ENTRY_PORT = 65000
};

struct vm_ports LIST(uint16_t);

struct vm_order {
	const char *qemu;
	uint32_t cpus, emulated_cpus; /* with KVM, and without */
	uint64_t memory, pids;        /* pids is 0 for no limit */

	bool keeps_disk;

	const char *hostname;
	struct strings live; /* the paths that the guest shares with the jail; none lies in another */
	struct vm_ports published, host_ports;

	/* The plan cannot know these, so the supervisor fills them in. */
	bool kvm;
	int disk; /* a descriptor */
	struct oci_process process;
};

extern const struct json_type vm_order_type;
