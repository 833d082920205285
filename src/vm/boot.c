#include "vm/boot.h"

#include <elf.h>

#include "container/container.h"
#include "policy/host/host.h"
#include "policy/host/kept.h"
#include "util/hash.h"
#include "util/lock.h"
#include "util/program.h"
#include "vm/vm.h"

enum {
	UNPACKED_MAX = 256 << 20,
};

static const struct packer {
	const char *magic, *program, *package;
} packers[] = {
	{ "\3757zXZ", "xz", "xz-utils" },
	{ "\050\265\057\375", "zstd", "zstd" },
	{ "\037\213", "gzip", "gzip" },
};

static const struct packer *packer_of(struct bytes packed)
{
	array_each (packer, packers)
		if (packed.size > strlen(packer->magic) && text_after(packed.data, packer->magic))
			return packer;
	return NULL;
}

static int unpack(const struct vm_parts *parts, const struct packer *packer, struct bytes *content)
{
	struct program program = {
		.path = vm_find_program(parts, packer->program, packer->package),
		.args = strings_of(packer->program, "-dc"),
		.input = *content,
		.output_max = UNPACKED_MAX,
	};

	return program.path ? program_run(&program, content) : -1;
}

int unpack_module(const struct vm_parts *parts, struct bytes *module)
{
	const struct packer *packer = packer_of(*module);

	return packer ? unpack(parts, packer, module) : 0;
}

/* Whether the kernel has the PVH note, which tells QEMU where to enter an ELF image. */
static bool has_pvh_entry(struct bytes kernel)
{
	static const char type_and_name[] = "\22\0\0\0Xen";

	return text_after(kernel.data, ELFMAG) &&
	       memmem(kernel.data, kernel.size, type_and_name, sizeof(type_and_name));
}

static uint32_t number_at(struct bytes image, size_t offset)
{
	uint32_t number;

	memcpy(&number, image.data + offset, sizeof(number));
	return number;
}

int unpack_kernel(const struct vm_parts *parts, struct bytes *image)
{
	/* These offsets are from the kernel's Documentation/arch/x86/boot.rst. */
	enum {
		SECTOR = 512,
		SETUP_SECTORS_AT = 0x1f1,
		MAGIC_AT = 0x202,
		PAYLOAD_OFFSET_AT = 0x248,
		PAYLOAD_SIZE_AT = 0x24c,
	};

	if (image->size < 2 * (size_t)SECTOR || !text_after(image->data + MAGIC_AT, "HdrS"))
		return has_pvh_entry(*image) ? 0 : fail("this is no x86 Linux kernel");

	size_t start =
		((size_t)(uint8_t)image->data[SETUP_SECTORS_AT] + 1) * SECTOR + number_at(*image, PAYLOAD_OFFSET_AT);
	size_t size = number_at(*image, PAYLOAD_SIZE_AT);
	if (size < sizeof(uint32_t) || start + size > image->size)
		return fail("this kernel is cut short");

	/* The kernel's build appends the unpacked size, which is part of the format only for gzip. */
	struct bytes payload = { image->data + start, size };
	const struct packer *packer = packer_of(payload);
	if (packer && !streq(packer->program, "gzip"))
		payload.size -= sizeof(uint32_t);

	if (packer && unpack(parts, packer, &payload) == 0 && has_pvh_entry(payload))
		*image = payload;
	return 0;
}

#define DRAFT "draft"

enum {
	FORMAT = 1,
	FILE_SIZE_MAX = 256 << 20,
};

/* crc32c is listed because ext4 asks for it only at mount time, when the guest has no modprobe yet. */
static const char needed_modules[] =
	"virtio_pci virtio_console virtio_blk virtio_net 9pnet_virtio 9p overlay crc32c ext4";

static int write_padded(int archive, const void *data, size_t size)
{
	if (fd_write_all(archive, data, size) < 0)
		return -1;
	return fd_write_all(archive, "\0\0\0", -size % 4);
}

/* Adds a file in cpio's "newc" format. The kernel needs no trailer, so archives can simply be joined. */
static int archive_add(int archive, const char *name, mode_t mode, struct bytes content)
{
	const char *header = arena_printf("070701%08x%08x%016x%08x%08x%08zx%032x%08zx%08x%s", 0, mode, 0, 1, 0,
					  content.size, 0, strlen(name) + 1, 0, name);

	if (write_padded(archive, header, strlen(header) + 1) < 0 ||
	    write_padded(archive, content.data, content.size) < 0)
		return fail_errno("write the guest's %s", name);
	return 0;
}

/* Lists the needed modules that are not built in, each after the modules that it depends on. */
static int list_modules(const struct vm_parts *parts, struct strings *paths)
{
	const struct vm_kernel *kernel = &parts->kernel;
	const char *root = path_parent(path_parent(path_parent(kernel->modules)));
	struct strings names = strings_split(needed_modules, " ");
	struct program modprobe = {
		.path = parts->modprobe,
		.args = strings_of("modprobe", "--config=/dev/null", "--dirname", root, "--set-version",
				   kernel->release, "--show-depends", "--all"),
	};
	struct bytes output;

	list_append(&modprobe.args, names);
	if (program_run(&modprobe, &output) < 0)
		return fail_within("the kernel %s does not suit a guest (see the key vm-kernel)", kernel->image);

	struct strings lines = strings_split(output.data, "\n");
	list_each (line, lines) {
		const char *rest = text_after(*line, "insmod ");
		const char *end = rest ? strrchr(rest, ' ') : NULL;
		const char *path = end ? arena_copy(rest, (size_t)(end - rest)) : NULL;

		if (!path || strings_contain(*paths, path))
			continue;
		if (access(path, R_OK) < 0)
			return fail_errno("read the module %s", path);
		if (!vm_trusted_path(parts, path))
			return -1;
		list_push(paths, path);
	}
	return 0;
}

static int write_modules(const struct vm_parts *parts, int directory)
{
	struct strings paths = { 0 };
	struct bytes module;

	cleanup_fd int archive = openat(directory, "modules.cpio", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (archive < 0)
		return fail_errno("create modules.cpio");
	if (list_modules(parts, &paths) < 0 ||
	    archive_add(archive, VM_INITRAMFS_MODULES, S_IFDIR | 0700, (struct bytes){ 0 }) < 0)
		return -1;

	for (size_t i = 0; i < paths.count; i++)
		if (file_read(AT_FDCWD, paths.items[i], FILE_SIZE_MAX, &module) < 0 ||
		    unpack_module(parts, &module) < 0 ||
		    archive_add(archive, arena_printf(VM_INITRAMFS_MODULES "/%03zu-%s", i, path_name(paths.items[i])),
				S_IFREG | 0600, module) < 0)
			return -1;
	return 0;
}

static int write_kernel(const struct vm_parts *parts, int directory)
{
	const char *image = parts->kernel.image;
	struct bytes kernel;

	if (file_read(AT_FDCWD, image, FILE_SIZE_MAX, &kernel) < 0)
		return -1;
	if (unpack_kernel(parts, &kernel) < 0)
		return fail_within("%s", image);
	return file_replace(directory, "kernel", kernel.data, kernel.size, 0600);
}

/* The name of the directory for this version of the image, or NULL if the image is gone. */
static const char *cache_name(const char *image)
{
	struct stat status;

	if (!image || stat(image, &status) < 0)
		return NULL;

	const char *version =
		arena_printf("%d %jd %jd", FORMAT, (intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec);
	return arena_printf("%016" PRIx64, hash_text(hash_text(HASH_START, image), version));
}

/* Removes the files of kernels that have changed or gone, and any draft that a killed run has left. */
static int remove_outdated(int kept, const char *path)
{
	struct strings names;

	if (dir_list(kept, ".", &names) < 0)
		return -1;
	list_each (name, names) {
		const char *image = path_real(arena_printf("%s/%s/source", path, *name));

		if (!streq(*name, cache_name(image)) && tree_remove(kept, *name) < 0)
			return -1;
	}
	return 0;
}

static int make(const struct vm_parts *parts, int kept, const char *name)
{
	if (mkdirat(kept, DRAFT, 0700) < 0)
		return fail_errno("create a directory");

	cleanup_fd int draft = openat(kept, DRAFT, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (write_kernel(parts, draft) < 0 || write_modules(parts, draft) < 0)
		return -1;
	if (symlinkat(parts->kernel.image, draft, "source") < 0 || renameat(kept, DRAFT, kept, name) < 0)
		return fail_errno("keep the guest's kernel");
	return 0;
}

const char *vm_boot_directory(const struct vm_parts *parts)
{
	const char *name = cache_name(parts->kernel.image);
	if (!name)
		return fail_errno_null("look at %s", parts->kernel.image);

	const char *cache = kept_path(KEPT_USER, VM_KEPT);
	struct host_path found;
	if (!cache || host_path_inspect(cache, &found) < 0)
		return NULL;
	return path_join(found.real, name);
}

const char *vm_boot_files(const struct vm_parts *parts)
{
	const char *directory = vm_boot_directory(parts);
	if (!directory)
		return NULL;

	const char *path = path_parent(directory), *name = path_name(directory);
	cleanup_fd int kept = kept_open(KEPT_USER, VM_KEPT);
	if (kept < 0 || lock_take(kept, path) < 0)
		return NULL;

	if (faccessat(kept, name, F_OK, 0) < 0) {
		void *mark = arena_mark();

		if (remove_outdated(kept, path) < 0 || make(parts, kept, name) < 0)
			return NULL;
		arena_release(mark);
	}
	return directory;
}

int vm_initramfs(const char *modules)
{
	struct bytes start, self;

	if (file_read(AT_FDCWD, modules, FILE_SIZE_MAX, &start) < 0 ||
	    file_read(AT_FDCWD, "/proc/self/exe", FILE_SIZE_MAX, &self) < 0)
		return -1;
	self.size = container_loaded_size();

	cleanup_fd int archive = memory_file(start);
	if (archive < 0 || lseek(archive, 0, SEEK_END) < 0 || fcntl(archive, F_SETFD, 0) < 0)
		return fail_errno("make the guest's initramfs");
	if (archive_add(archive, VM_GUEST_INIT, S_IFREG | 0700, self) < 0)
		return -1;
	return take_fd(&archive);
}
