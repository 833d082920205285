/* The runtime's part: from a jail for the command to a jail for the supervisor and QEMU. */
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "jail/file_tree.h"
#include "linux/mount/options.h"
#include "policy/rules/mounts.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"
#include "vm/boot.h"
#include "vm/disk.h"
#include "vm/kvm.h"
#include "vm/order.h"
#include "vm/ports.h"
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
	bool cpus_were_asked;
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

/* The guest's size is the limit, so it takes no cgroup. Only a fraction of a processor still does. */
static int take_limits(struct policy *policy, struct vm_order *order)
{
	uint64_t host_memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
	uint64_t millicpus = policy->cpus.text ? policy->cpus.number : DEFAULT_CPUS_MAX * MILLICPUS_PER_CPU;

	order->memory = policy->memory.text ? least(policy->memory.number, host_memory)
					    : least(host_memory / 2, DEFAULT_MEMORY_MAX);
	order->cpus =
		(uint32_t)least((millicpus + MILLICPUS_PER_CPU - 1) / MILLICPUS_PER_CPU, least(host_cpus(), CPUS_MAX));
	order->pids = policy->pids.text ? policy->pids.number : 0;
	if (order->memory < MEMORY_MIN)
		return fail("a guest needs at least 256M of memory; raise the key memory");
	if (policy->vm_disk_size.number < DISK_SIZE_MIN)
		return fail("a guest needs a disk of at least 16M; raise the key vm-disk-size");

	policy->memory.text = policy->pids.text = NULL;
	if (millicpus % MILLICPUS_PER_CPU == 0)
		policy->cpus.text = NULL;
	return 0;
}

int vm_resolve(struct jail *jail)
{
	struct policy *policy = &jail->policy;

	if (policy->isolation.number != ISOLATION_VM)
		return 0;

	struct vm *vm = jail->vm = arena_new(struct vm);
	vm->cpus_were_asked = policy->cpus.text != NULL;
	if (take_limits(policy, &vm->order) < 0)
		return -1;

	/* The command has both in the guest, and QEMU needs neither. */
	policy->root.number = ROOT_READ_ONLY;
	policy->nested.number = false;

	changes_add(&jail->changes, "isolation", policy->isolation.layer,
		    "the command is root in a guest with at most %u CPU%s, %" PRIu64
		    "M of memory and a copy-on-write system on a disk of %s; the rest holds for QEMU",
		    vm->order.cpus, vm->order.cpus > 1 ? "s" : "", vm->order.memory >> 20, policy->vm_disk_size.text);
	return 0;
}

void vm_adjust_jail(struct jail *jail)
{
	struct oci_config *config = &jail->config;

	/* So the user's files are root's in the guest, and root's new files are the user's on the host. */
	list_each (mapping, config->linux.uid_mappings)
		mapping->container_id = config->process->user.uid = 0;
	list_each (mapping, config->linux.gid_mappings)
		mapping->container_id = config->process->user.gid = 0;

	jail->policy.capabilities = (struct settings){ 0 };

	/* The guest cannot write over a directory that QEMU may not read. */
	file_tree_hide(jail, "/var/lib/apt/lists/partial");
}

/* What is written there must reach the jail, or what the host changes there must be seen. */
static bool is_live(const struct jail *jail, const struct oci_mount *mount)
{
	const char *path = mount->destination;

	if (streq(path, jail->home) || streq(path, jail->project) || streq(mount->type, MOUNT_TYPE_STATE))
		return true;
	if (!mount_is_bind(mount) && !streq(mount->type, "scratch"))
		return false;
	return !mount_is_read_only(mount) || settings_find(jail->policy.ro, path);
}

static struct strings live_paths(const struct jail *jail)
{
	struct strings paths = { 0 };

	list_each (mount, jail->config.mounts)
		if (!path_innermost(paths, mount->destination) && is_live(jail, mount))
			list_push(&paths, mount->destination);
	return paths;
}

static void show(struct jail *jail, const char *source, const char *path)
{
	mounts_insert(&jail->config.mounts, mount_bind(source, path, false));
}

int vm_wrap_command(struct jail *jail)
{
	struct oci_process *process = jail->config.process;
	struct strings args = strings_of(VM_KEEPER);

	if (vm_parts_find(&jail->vm->parts, jail) < 0)
		return -1;
	jail->vm->order.live = live_paths(jail);
	vm_forward_ports(jail, &jail->vm->order);

	list_append(&args, process->args);
	process->args = args;
	file_tree_add_link(jail, VM_KEEPER, "/proc/self/exe");
	show(jail, jail->vm->parts.kernel.modules, VM_MODULES_PATH);
	file_tree_add_private(jail, VM_EXPORT_PATH, "755", strings_of("ro"));
	jail->config.sandbox.mirror = VM_EXPORT_PATH;
	return 0;
}

static bool add_kvm(struct jail *jail)
{
	struct oci_linux *linux = &jail->config.linux;
	struct stat device;

	if (vm_kvm_check(&jail->vm->parts) < 0 || stat(VM_KVM_DEVICE, &device) < 0) {
		warning("the guest runs under software emulation, which is slow and no hardware boundary. "
			"KVM is of no use: %s",
			fail_message());
		return false;
	}

	struct oci_device kvm = { "c", VM_KVM_DEVICE, major(device.st_rdev), .minor = minor(device.st_rdev) };
	list_push(&linux->devices, kvm);
	list_push(&linux->resources.devices, (struct oci_device_rule){ .allow = true,
								       .type = "c",
								       .major = { kvm.major, true },
								       .minor = { kvm.minor, true },
								       .access = "rw" });
	return true;
}

static int open_disk(const struct jail *jail)
{
	uint64_t size = jail->policy.vm_disk_size.number;

	if (jail->vm->order.keeps_disk)
		return vm_disk_kept(&jail->vm->parts, size, jail->config.sandbox.kept.directory);
	return vm_disk_scratch(&jail->vm->parts, size);
}

int vm_prepare(struct jail *jail)
{
	struct vm_order *order = &jail->vm->order;
	char *hostname = arena_alloc(HOST_NAME_MAX + 1);

	const char *files = vm_boot_files(&jail->vm->parts);
	if (!files)
		return -1;
	show(jail, path_join(files, "kernel"), VM_KERNEL_PATH);
	show(jail, path_join(files, "modules.cpio"), VM_BOOT_MODULES_PATH);

	gethostname(hostname, HOST_NAME_MAX);
	order->hostname = hostname;
	order->qemu = jail->vm->parts.qemu;
	order->kvm = add_kvm(jail);
	if (!order->kvm && !jail->vm->cpus_were_asked)
		order->cpus = 1; /* emulated ones spend much of a boot waiting for each other */
	order->keeps_disk = jail->policy.name.text != NULL;
	order->disk = open_disk(jail);
	file_tree_add_text(jail, VM_SUPERVISOR_ORDER_PATH, json_encode(&vm_order_type, order, JSON_COMPACT).data);
	return order->disk;
}
