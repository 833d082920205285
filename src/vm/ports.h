/* The guest has a loopback of its own, so what is forwarded to or from the jail's must go one step more. */
#pragma once

#include "jail/jail.h"
#include "vm/order.h"

/* After the rules: lists those ports in the order, and lets QEMU listen on them. */
void vm_forward_ports(struct jail *jail, struct vm_order *order);
