/* Builds the guest's root: an overlay of the jail's root on the guest's disk, with the live paths bound on top. */
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "linux/mount/call.h"
#include "linux/mount/devices.h"
#include "vm/boot.h"
#include "vm/guest.h"

#define NINE_P "trans=virtio,version=9p2000.L,msize=512000,"

struct guest_mount {
	const char *path, *type, *source, *options;
};

/*
 * A write to a live path has reached the host when it returns. For that, kernels from 6.4 on need directio,
 * and older ones ignore it.
 */
static const struct guest_mount base_mounts[] = {
	{ "/system", "9p", VM_SYSTEM_TAG, NINE_P "cache=loose,noxattr" },
	{ "/live", "9p", VM_LIVE_TAG, NINE_P "cache=mmap,directio,noxattr" },
	{ "/disk", "ext4", "/dev/vda", "noinit_itable" },
};

static const struct guest_mount root_overlay = {
	"/new", "overlay", "overlay", "lowerdir=/system,upperdir=/disk/upper,workdir=/disk/work,redirect_dir=on"
};

static const struct guest_mount kernel_mounts[] = {
	{ "/proc", "proc", "proc", NULL },
	{ "/sys", "sysfs", "sysfs", NULL },
	{ "/sys/fs/cgroup", "cgroup2", "cgroup2", NULL },
	{ "/dev", "devtmpfs", "devtmpfs", NULL },
	{ "/dev/pts", "devpts", "devpts", "ptmxmode=0666,mode=0620" },
	{ "/dev/shm", "tmpfs", "tmpfs", NULL },
};

/* These are emptied at each boot, even on a named sandbox's disk. */
static const char *const cleared_at_boot[] = { "/disk/upper/run", "/disk/upper/tmp" };

/* Engines make overlays in these directories, which cannot be stacked on the root's. So they lie on the disk itself. */
static const char *const stores[] = { "/var/lib/containerd", "/var/lib/containers", "/var/lib/docker" };

int guest_load_modules(void)
{
	struct strings names;

	if (dir_list(AT_FDCWD, VM_INITRAMFS_MODULES, &names) < 0)
		return -1;
	strings_sort_unique(&names);

	/* ENODEV comes from a module that is optimised for another processor. A generic one does the same job. */
	list_each (name, names) {
		cleanup_fd int module = open(path_join(VM_INITRAMFS_MODULES, *name), O_RDONLY | O_CLOEXEC);

		if (syscall(SYS_finit_module, module, "", 0) < 0 && errno != ENODEV)
			return fail_errno("load the module %s", *name);
	}
	return tree_remove(AT_FDCWD, VM_INITRAMFS_MODULES);
}

static int add_mount(const struct guest_mount *wanted)
{
	if (dir_create(wanted->path, 0755) < 0)
		return -1;
	if (mount(wanted->source, wanted->path, wanted->type, MS_NOATIME, wanted->options) < 0)
		return fail_errno("mount %s on %s", wanted->source, wanted->path);
	return 0;
}

static int add_mounts(const struct guest_mount *mounts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (add_mount(&mounts[i]) < 0)
			return -1;
	return 0;
}

static int make_root(void)
{
	array_each (path, cleared_at_boot)
		if (tree_remove(AT_FDCWD, *path) < 0)
			return -1;
	array_each (path, stores)
		if (dir_create(path_join("/disk/stores", path_name(*path)), 0711) < 0)
			return -1;
	if (dir_create("/disk/upper", 0755) < 0 || dir_create("/disk/work", 0700) < 0 || add_mount(&root_overlay) < 0)
		return -1;

	if (chdir(root_overlay.path) < 0 || mount(".", "/", NULL, MS_MOVE, NULL) < 0 || chroot(".") < 0)
		return fail_errno("enter the new root");
	return 0;
}

/* `source` lies in the old root. */
static int bind_in(const struct root *root, int old_root, const char *source, const char *path)
{
	struct stat status;

	cleanup_fd int from = openat(old_root, source, O_PATH | O_CLOEXEC);
	if (from < 0 || fstat(from, &status) < 0)
		return fail_errno("open %s", source);

	cleanup_fd int target = root_path_create(root, path, S_ISDIR(status.st_mode) ? S_IFDIR : S_IFREG);
	if (target < 0)
		return -1;

	cleanup_fd int copy = mount_clone(from, false);
	if (copy < 0 || mount_attach(copy, target) < 0)
		return fail_errno("bind %s", path);
	return 0;
}

static int add_binds(const struct root *root, int old_root, const struct vm_order *order)
{
	struct utsname kernel;

	uname(&kernel);
	if (bind_in(root, old_root, "system" VM_MODULES_PATH, path_join("/lib/modules", kernel.release)) < 0)
		return -1;
	array_each (path, stores)
		if (bind_in(root, old_root, path_join("disk/stores", path_name(*path)), *path) < 0)
			return -1;
	list_each (path, order->live)
		if (bind_in(root, old_root, arena_printf("live%s", *path), *path) < 0)
			return -1;
	return 0;
}

int guest_enter_system(struct vm_order *order)
{
	cleanup_fd int old_root = open("/", O_PATH | O_CLOEXEC);

	if (add_mounts(base_mounts, array_count(base_mounts)) < 0 ||
	    json_load(&vm_order_type, AT_FDCWD, "/system" VM_GUEST_ORDER_PATH, order) < 0 || make_root() < 0)
		return -1;

	cleanup_fd int new_root = open("/", O_PATH | O_CLOEXEC);
	const struct root root = { .fd = new_root };
	if (add_mounts(kernel_mounts, array_count(kernel_mounts)) < 0 ||
	    devices_create(&root, &(struct oci_config){ 0 }) < 0 || add_binds(&root, old_root, order) < 0)
		return -1;

	/* The command is root, and some programs take its home from /etc/passwd rather than from $HOME. */
	const char *home = strings_value(order->process.env, "HOME");
	return home ? root_path_link(&root, "/root", home) : 0;
}
