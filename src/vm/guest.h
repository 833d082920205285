/* The parts of the guest's first process. Each has a file; guest.c takes them in this order. */
#pragma once

#include "vm/link.h"
#include "vm/order.h"

/* guest_system.c: loads the initramfs's modules. */
int guest_load_modules(void);

/* Reads the order, and makes an overlay of the jail's root the guest's own, with the live paths bound on top. */
int guest_enter_system(struct vm_order *order);

/* guest_network.c: a listener whose connections go on to `port`, in the jail or on our own loopback. */
struct forwarder {
	int listener;
	bool inward;
	uint16_t port;
};
struct forwarders LIST(struct forwarder);

int guest_start_network(const struct vm_order *order, struct forwarders *forwarders);

/* Accepts each waiting connection, and relays it in child processes. */
void guest_forward(const struct forwarder *forwarder);

/* guest_job.c: the command runs under the jail's own init, in a pid namespace that ends with it. */
struct guest_job {
	pid_t init;
	int channel;  /* messages from that init */
	int terminal; /* the master, or -1 */
};

/* Starts the command, and attaches its streams to the link. `program` is an O_PATH descriptor of this executable. */
int guest_start_job(struct guest_job *job, const struct vm_order *order, const struct link_start *start,
		    struct link *link, int program);
