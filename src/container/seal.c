/*
 * A process that enters a container can be made to execute /proc/self/exe, and the container can then write to that
 * file (CVE-2019-5736). So such commands run from a sealed file, through which not even root can write. That is either
 * our executable seen through a read-only overlay, or a sealed copy in memory. The overlay is a millisecond quicker,
 * but needs the right to mount.
 */
#include <link.h>
#include <linux/magic.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

#include "container/container.h"
#include "linux/mount/call.h"
#include "linux/procfs.h"

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U
#endif

#define SEALS (F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE)

size_t container_loaded_size(void)
{
	const ElfW(Phdr) *segments = (const ElfW(Phdr) *)getauxval(AT_PHDR); /* NOLINT(performance-no-int-to-ptr) */
	size_t size = 0;

	for (size_t i = 0; i < getauxval(AT_PHNUM); i++)
		if (segments[i].p_offset + segments[i].p_filesz > size)
			size = segments[i].p_offset + segments[i].p_filesz;
	return size;
}

static int sealed_copy(int original)
{
	const unsigned flags = MFD_CLOEXEC | MFD_ALLOW_SEALING;

	/* MFD_EXEC came with Linux 6.3. */
	cleanup_fd int copy = memfd_create("agent-runc", flags | MFD_EXEC);
	if (copy < 0 && errno == EINVAL)
		copy = memfd_create("agent-runc", flags);
	if (copy < 0)
		return -1;

	for (size_t left = container_loaded_size(); left > 0;) {
		ssize_t count = sendfile(copy, original, NULL, left);
		if (count <= 0)
			return -1;
		left -= (size_t)count;
	}
	if (fcntl(copy, F_ADD_SEALS, SEALS) < 0)
		return -1;
	return take_fd(&copy);
}

/* An overlay ignores mounts, so it shows another file if ours is a bind mount or has just been replaced. */
static bool is_same_file(int file, int original)
{
	struct stat seen, ours;

	return fstat(file, &seen) == 0 && fstat(original, &ours) == 0 && seen.st_ino == ours.st_ino &&
	       seen.st_size == ours.st_size && memcmp(&seen.st_ctim, &ours.st_ctim, sizeof(ours.st_ctim)) == 0;
}

/* Opens our executable through an overlay with no upper directory. That needs a second lower directory; any will do. */
static int sealed_overlay(int original)
{
	const char *path = procfs_path_of(original);

	cleanup_fd int directory = open(path_parent(path), O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (directory < 0)
		return -1;

	const char *lower = arena_printf("lowerdir=/proc/self/fd/%d:/dev/pts", directory);
	cleanup_fd int overlay = mount_new("overlay", NULL, strings_of(lower, "xino=off"));
	if (overlay < 0)
		return -1;

	cleanup_fd int file = openat(overlay, path_name(path), O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	if (file < 0 || !is_same_file(file, original))
		return -1;
	return take_fd(&file);
}

/* Our overlay is attached nowhere, so the file's path is directly below "/", unlike that of an installed file. */
static bool is_sealed(int program)
{
	struct statfs status;
	int seals = fcntl(program, F_GET_SEALS);

	if (seals >= 0)
		return (seals & SEALS) == SEALS;
	return fstatfs(program, &status) == 0 && status.f_type == OVERLAYFS_SUPER_MAGIC &&
	       (status.f_flags & ST_RDONLY) && streq(path_parent(procfs_path_of(program)), "/");
}

int container_seal_self(char **argv)
{
	cleanup_fd int self = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	if (self < 0)
		return fail_errno("open /proc/self/exe");
	if (is_sealed(self)) {
		prctl(PR_SET_NAME, "agent-runc");
		return 0;
	}

	cleanup_fd int sealed = sealed_overlay(self);
	if (!is_sealed(sealed)) {
		close_fd(&sealed);
		sealed = sealed_copy(self);
	}
	if (sealed >= 0)
		fexecve(sealed, argv, environ);
	return fail_errno("run from a sealed copy of this program (vm.memfd_noexec must be below 2)");
}
