/* What the runtime asks of the supervisor, and the supervisor of the guest. All three are the same program. */
#pragma once

#include "libocispec/process.h"

/* In the jail. */
#define VM_KERNEL_PATH "/.vm/kernel"
#define VM_BOOT_MODULES_PATH "/.vm/modules.cpio"
#define VM_MODULES_PATH "/.vm/modules"
#define VM_EXPORT_PATH "/.vm/root"
#define VM_SUPERVISOR_ORDER_PATH "/.vm/order.json"
#define VM_GUEST_ORDER_PATH "/run/vm-order.json" /* the same, with the process */

/* Two views of the export: one read-only, which the guest may cache, and one that it must not. */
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
	bool kvm;
	uint32_t cpus;
	uint64_t memory, pids; /* pids is 0 for no limit */

	int32_t disk; /* a descriptor */
	bool keeps_disk;

	const char *hostname;
	struct strings live; /* the paths that the guest shares with the jail; none lies in another */
	struct vm_ports published, host_ports;

	struct oci_process process;
};

extern const struct json_type vm_order_type;
