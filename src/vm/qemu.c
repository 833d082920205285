#include "vm/qemu.h"

#include "util/clock.h"
#include "vm/vm.h"

/*
 * An emulated guest reads the host's time stamp counter. Left to find its rate on a busy host, it hangs,
 * or its clock runs at twice the speed.
 */

enum {
	TRIES = 8,
	NS_PER_MS = 1000 * 1000,
};

struct moment {
	uint64_t ticks, ns;
};

static uint64_t ticks(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	return 0;
#endif
}

/* Reads the counter and the clock together. Of a few tries, it keeps the one that took the least time. */
static struct moment now(void)
{
	struct moment best = { 0 };
	uint64_t shortest = UINT64_MAX;
	struct timespec time;

	for (int try = 0; try < TRIES; try++) {
		uint64_t before = ticks();
		clock_gettime(CLOCK_MONOTONIC, &time);
		uint64_t taken = ticks() - before;

		if (taken < shortest) {
			shortest = taken;
			best.ticks = before;
			best.ns = (uint64_t)clock_nanoseconds(time);
		}
	}
	return best;
}

/* Measures the rate of the time stamp counter, which takes two milliseconds. */
static uint64_t tsc_kilohertz(void)
{
	struct moment start = now(), end = start;

	while (end.ns - start.ns < 2 * (uint64_t)NS_PER_MS)
		end = now();
	return (end.ticks - start.ticks) * NS_PER_MS / (end.ns - start.ns);
}

/* The machine is q35, since microvm has no second timer for the kernel to check its clock against on a busy host. */
static const char machine[] = "-nodefaults -no-user-config -display none -no-reboot -bios qboot.rom "
			      "-machine q35,smm=off,usb=off,sata=off,smbus=off,vmport=off,dump-guest-core=off "
			      "-chardev file,id=console,path=/dev/stdout,append=on -serial chardev:console "
			      "-sandbox on,obsolete=deny,elevateprivileges=deny,spawn=deny";

/* The guest prints only a panic, which ends QEMU. Its hardening is off, since the command is root there anyway. */
static const char kernel_options[] =
	"console=ttyS0 loglevel=1 panic=-1 reboot=t rdinit=" VM_GUEST_INIT " mitigations=off rodata=off "
	"init_on_alloc=0 audit=0 cryptomgr.notests no_timer_check nowatchdog pci=lastbus=0";

static void add_words(struct strings *args, const char *text)
{
	list_append(args, strings_split(text, " "));
}

static void add(struct strings *args, const char *option, const char *value)
{
	list_push(args, option);
	list_push(args, value);
}

static struct program bare_machine(const struct vm_order *order, const char *kernel, int initramfs)
{
	struct strings args = strings_of(order->qemu);

	add_words(&args, machine);
	add_words(&args, order->kvm ? "-accel kvm -cpu host" : "-accel tcg -cpu max,la57=off");
	add(&args, "-m", arena_printf("%" PRIu64 "M", order->memory >> 20));
	add(&args, "-smp", arena_printf("%u", order->kvm ? order->cpus : order->emulated_cpus));
	add(&args, "-kernel", kernel);
	add(&args, "-initrd", arena_printf("/proc/self/fd/%d", initramfs));
	return (struct program){ .path = order->qemu, .args = args, .directory = "/", .inherits = true };
}

struct program qemu_for_trial(const char *qemu, const char *kernel, int initramfs)
{
	const struct vm_order order = { .qemu = qemu, .kvm = true, .cpus = 1, .memory = 256 << 20 };
	struct program program = bare_machine(&order, kernel, initramfs);

	add(&program.args, "-append", arena_printf("%s -- " VM_PROBE_WORD, kernel_options));
	return program;
}

/* With no security model, QEMU stores nothing beside the files, and they get its own user. */
static void add_export(struct strings *args, const char *tag, const char *read_only)
{
	add(args, "-fsdev",
	    arena_printf("local,id=%s,path=" VM_EXPORT_PATH ",security_model=none,multidevs=remap,readonly=%s", tag,
			 read_only));
	add(args, "-device", arena_printf("virtio-9p-pci,fsdev=%s,mount_tag=%s", tag, tag));
}

static void add_disk(struct strings *args, const struct vm_order *order)
{
	add(args, "-add-fd", arena_printf("fd=%d,set=1", order->disk));
	add(args, "-blockdev",
	    arena_printf("file,node-name=disk,filename=/dev/fdset/1,locking=off,cache.no-flush=%s",
			 order->keeps_disk ? "off" : "on"));
	add(args, "-device", "virtio-blk-pci,drive=disk");
}

static void add_network(struct strings *args, const struct vm_order *order)
{
	struct strings options = strings_of("user", "id=network", "ipv6=off");

	for (size_t i = 0; i < order->published.count; i++)
		list_push(&options, arena_printf("hostfwd=tcp:127.0.0.1:%u-" VM_GUEST_ADDRESS ":%zu",
						 order->published.items[i], VM_FIRST_ENTRY_PORT + i));
	add(args, "-netdev", strings_join(options, ","));
	add(args, "-device", "virtio-net-pci,netdev=network,romfile=");
}

struct program qemu_for_order(const struct vm_order *order, int initramfs)
{
	struct program program = bare_machine(order, VM_KERNEL_PATH, initramfs);
	struct strings *args = &program.args;

	/* The serial port comes first, since its position decides the device's name in the guest. */
	add_words(args, "-device virtio-serial-pci,max_ports=2 -chardev socket,id=link,fd=0 "
			"-device virtserialport,chardev=link");
	add_export(args, VM_SYSTEM_TAG, "on");
	add_export(args, VM_LIVE_TAG, "off");
	add_disk(args, order);
	add_network(args, order);
	add(args, "-append",
	    order->kvm ? kernel_options
		       : arena_printf("%s tsc=reliable tsc_early_khz=%" PRIu64, kernel_options, tsc_kilohertz()));

	/* QEMU gets its own session, since signals from the terminal are meant for the command. */
	program.own_session = true;
	return program;
}
