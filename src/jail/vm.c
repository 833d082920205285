/* isolation=vm: turns the jail that was planned for the command into a jail for the VM supervisor and QEMU. */
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "jail/file_tree.h"
#include "jail/steps.h"
#include "linux/mount/options.h"
#include "policy/load/egress.h"
#include "policy/rules/mounts.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"
#include "vm/boot.h"
#include "vm/disk.h"
#include "vm/kvm.h"
#include "vm/order.h"
#include "vm/vm.h"

#define MEMORY_MIN (UINT64_C(256) << 20)
#define DEFAULT_MEMORY_MAX (UINT64_C(4) << 30)
#define DISK_SIZE_MIN (UINT64_C(16) << 20)

enum {
	DEFAULT_CPUS_MAX = 4,
	CPUS_MAX = 255,
};

struct vm {
	struct vm_parts parts;
	struct vm_order order;
};

static uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static uint64_t host_cpus(void)
{
	cpu_set_t ours;

	return sched_getaffinity(0, sizeof(ours), &ours) < 0 ? CPUS_MAX : (uint64_t)CPU_COUNT(&ours);
}

/* The keys memory, cpus and pids give the guest's size. */
static int take_limits(const struct policy *policy, struct vm_order *order)
{
	uint64_t host_memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
	uint64_t millicpus = policy->cpus.text ? policy->cpus.number : DEFAULT_CPUS_MAX * MILLICPUS_PER_CPU;

	order->memory = policy->memory.text ? least(policy->memory.number, host_memory)
					    : least(host_memory / 2, DEFAULT_MEMORY_MAX);
	order->cpus =
		(uint32_t)least((millicpus + MILLICPUS_PER_CPU - 1) / MILLICPUS_PER_CPU, least(host_cpus(), CPUS_MAX));
	/* Emulated processors spend much of a boot waiting for each other, so there is one unless the key asks for
	 * more. */
	order->emulated_cpus = policy->cpus.text ? order->cpus : 1;
	order->pids = policy->pids.text ? policy->pids.number : 0;
	if (order->memory < MEMORY_MIN)
		return fail("a guest needs at least 256M of memory; raise the key memory");
	if (policy->vm_disk_size.number < DISK_SIZE_MIN)
		return fail("a guest needs a disk of at least 16M; raise the key vm-disk-size");

	return 0;
}

int jail_size_guest(struct jail *jail)
{
	const struct policy *policy = jail->policy;

	if (policy->isolation.number != ISOLATION_VM)
		return 0;

	struct vm *vm = arena_new(struct vm);
	if (take_limits(policy, &vm->order) < 0)
		return -1;

	jail->vm = vm;
	changes_add(&jail->changes, "isolation", policy->isolation.layer,
		    "the command is root in a guest with at most %u CPU%s, %" PRIu64
		    "M of memory and a copy-on-write system on a disk of %s; the rest holds for QEMU",
		    vm->order.cpus, vm->order.cpus > 1 ? "s" : "", vm->order.memory >> 20, policy->vm_disk_size.text);
	return 0;
}

void jail_fit_to_qemu(struct jail *jail)
{
	struct oci_config *config = &jail->config;

	/*
	 * The user is mapped to root, so that the user's files are root's in the guest, and root's new files the
	 * user's.
	 */
	list_each (mapping, config->linux.uid_mappings)
		mapping->container_id = config->process->user.uid = 0;
	list_each (mapping, config->linux.gid_mappings)
		mapping->container_id = config->process->user.gid = 0;

	jail->capabilities = (struct settings){ 0 };

	/* The guest's overlay cannot copy up a directory that QEMU may not read, and apt writes to this one. */
	file_tree_hide(jail, "/var/lib/apt/lists/partial");
}

/* Whether the guest shares the mount with the jail, uncached, rather than seeing it through its copy-on-write root. */
static bool is_live(const struct jail *jail, const struct oci_mount *mount)
{
	const char *path = mount->destination;

	if (streq(path, jail->home) || streq(path, jail->project) || streq(mount->type, MOUNT_TYPE_STATE))
		return true;
	if (!mount_is_bind(mount) && !streq(mount->type, "scratch"))
		return false;
	return !mount_is_read_only(mount) || settings_find(jail->policy->ro, path);
}

static struct strings live_paths(const struct jail *jail)
{
	struct strings paths = { 0 };

	list_each (mount, jail->config.mounts)
		if (!path_innermost(paths, mount->destination) && is_live(jail, mount))
			list_push(&paths, mount->destination);
	return paths;
}

static bool has_port(struct vm_ports ports, uint16_t port)
{
	list_each (known, ports)
		if (*known == port)
			return true;
	return false;
}

static void add_port(struct vm_ports *ports, uint16_t port)
{
	if (!has_port(*ports, port))
		list_push(ports, port);
}

/* The guest has a loopback of its own, so each port that is forwarded to or from the jail's needs one more hop. */
static void find_ports(const struct jail *jail, struct vm_order *order)
{
	const struct oci_gateway *gateway = jail->config.sandbox.gateway;

	if (gateway && gateway->sealed)
		return;
	list_each (value, jail->policy->host_port)
		add_port(&order->host_ports, (uint16_t)value->number);
	list_each (value, jail->policy->publish)
		add_port(&order->published, published_port_of(value).port);
	if (!gateway)
		return;

	list_each (secret, gateway->secrets)
		add_port(&order->host_ports, secret->port);

	/* A preset may have published a port for its agent's login. */
	list_each (published, gateway->publish)
		if (!has_port(order->host_ports, published->port))
			add_port(&order->published, published->port);
}

/* Root in the guest may listen on any port, and for a published one QEMU must do so too. */
static void allow_low_ports(struct jail *jail, const struct vm_order *order)
{
	if (order->published.count && jail->policy->network.number == NETWORK_NONE)
		list_push(&jail->config.linux.sysctl, (struct json_pair){ "net.ipv4.ip_unprivileged_port_start", "0" });
}

static void add_read_only(struct jail *jail, const char *source, const char *path)
{
	mounts_insert(&jail->config.mounts, mount_bind(source, path, false));
}

/* QEMU gets the device if the user can open it. Whether a guest boots under KVM is found out just before the run. */
static void add_kvm(struct jail *jail)
{
	struct oci_linux *linux = &jail->config.linux;
	struct stat status;

	cleanup_fd int device = vm_kvm_open();
	if (device < 0 || fstat(device, &status) < 0)
		return;

	struct oci_device kvm = { "c", VM_KVM_DEVICE, major(status.st_rdev), .minor = minor(status.st_rdev) };
	list_push(&linux->devices, kvm);
	list_push(&linux->resources.devices, (struct oci_device_rule){ .allow = true,
								       .type = "c",
								       .major = { kvm.major, true },
								       .minor = { kvm.minor, true },
								       .access = "rw" });
}

static void complete_order(const struct jail *jail, struct vm_order *order)
{
	char *hostname = arena_alloc(HOST_NAME_MAX + 1);

	gethostname(hostname, HOST_NAME_MAX);
	order->hostname = hostname;
	order->qemu = jail->vm->parts.qemu;
	order->keeps_disk = jail->policy->name.text != NULL;
	order->live = live_paths(jail);
	find_ports(jail, order);
}

int jail_add_guest(struct jail *jail)
{
	struct oci_process *process = jail->config.process;
	struct strings args = strings_of(VM_SUPERVISOR);
	struct vm *vm = jail->vm;

	if (vm_parts_find(&vm->parts, jail->writable, jail->policy->vm_kernel.text) < 0)
		return -1;

	const char *boot_files = vm_boot_directory(&vm->parts);
	if (!boot_files)
		return -1;

	complete_order(jail, &vm->order);
	allow_low_ports(jail, &vm->order);
	add_kvm(jail);

	add_read_only(jail, boot_files, VM_BOOT_PATH);
	add_read_only(jail, vm->parts.kernel.modules, VM_MODULES_PATH);
	file_tree_add_text(jail, VM_SUPERVISOR_ORDER_PATH, json_encode(&vm_order_type, &vm->order, JSON_COMPACT).data);
	file_tree_add_link(jail, VM_SUPERVISOR, "/proc/self/exe");
	file_tree_add_private(jail, VM_EXPORT_PATH, "755", strings_of("ro"));
	jail->config.sandbox.mirror = VM_EXPORT_PATH;

	list_append(&args, process->args);
	process->args = args;
	return 0;
}

int jail_prepare_guest(const struct jail *jail)
{
	const struct vm_parts *parts = &jail->vm->parts;
	const uint64_t disk_size = jail->policy->vm_disk_size.number;

	if (!vm_boot_files(parts))
		return -1;
	if (vm_kvm_check(parts) < 0)
		warning("the guest runs under software emulation, which is slow and no hardware boundary. "
			"KVM is of no use: %s",
			fail_message());

	if (jail->vm->order.keeps_disk)
		return vm_disk_kept(parts, disk_size, jail->config.sandbox.kept.directory);
	return vm_disk_scratch(parts, disk_size);
}
