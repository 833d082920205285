#include "vm/order.h"

#include "libocispec/table.h"

static const struct json_field order_fields[] = {
	JSON_FIELD(vm_order, qemu, "qemu", .required = true),
	JSON_FIELD(vm_order, emulated_cpus, "emulatedCpus"),
	JSON_FIELD(vm_order, cpus, "cpus"),
	JSON_FIELD(vm_order, memory, "memory"),
	JSON_FIELD(vm_order, pids, "pids"),
	JSON_FIELD(vm_order, keeps_disk, "keepsDisk"),
	JSON_FIELD(vm_order, hostname, "hostname", .required = true),
	JSON_FIELD(vm_order, live, "live"),
	JSON_FIELD_AS(vm_order, published, "published", JSON_LIST_OF(&json_u16)),
	JSON_FIELD_AS(vm_order, host_ports, "hostPorts", JSON_LIST_OF(&json_u16)),
	JSON_FIELD(vm_order, process.args, "args"),
	JSON_FIELD(vm_order, process.env, "env"),
	JSON_FIELD(vm_order, process.cwd, "cwd"),
	JSON_FIELD(vm_order, process.user.umask, "umask"),
};
const struct json_type vm_order_type = JSON_OBJECT(vm_order, order_fields);
