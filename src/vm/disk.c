#include "vm/disk.h"

#include "policy/host/kept.h"
#include "util/program.h"
#include "vm/boot.h"

/* The number is the format's version. */
#define KEPT_NAME "disk-1"

/* The features of ext4 are listed, since the host's defaults may be too new for the guest's kernel. */
static const char features[] = "none,extent,dir_index,filetype,ext_attr,sparse_super2,flex_bg,large_file,"
			       "huge_file,dir_nlink,extra_isize,uninit_bg";

/* mkfs need not zero anything, since the holes of a sparse file read as zeros. */
static const char no_clearing[] = "nodiscard,lazy_itable_init,lazy_journal_init,num_backup_sb=0";

static int create(const struct vm_parts *parts, uint64_t size, const char *directory, bool journal)
{
	/* NOLINTNEXTLINE(android-cloexec-open): it is there to be inherited. */
	cleanup_fd int disk = open(directory, O_TMPFILE | O_RDWR, 0600);
	if (disk < 0 || ftruncate(disk, (off_t)size) < 0)
		return fail_errno("create the guest's disk in %s (XDG_STATE_HOME moves that)", directory);

	struct program mkfs = {
		.path = parts->mkfs,
		.args = strings_of("mkfs.ext4", "-qF", "-b4096", "-I256", "-m0", "-E", no_clearing, "-O", features,
				   "-O", journal ? "has_journal" : "^has_journal",
				   arena_printf("/proc/self/fd/%d", disk)),
		.inherits = true,
	};
	if (program_run(&mkfs, NULL) < 0)
		return fail_within("format the guest's disk");
	return take_fd(&disk);
}

int vm_disk_scratch(const struct vm_parts *parts, uint64_t size)
{
	const char *directory = kept_path(KEPT_USER, VM_KEPT);

	return directory ? create(parts, size, directory, false) : -1;
}

int vm_disk_kept(const struct vm_parts *parts, uint64_t size, const char *directory)
{
	const char *path = path_join(directory, KEPT_NAME);

	/* NOLINTNEXTLINE(android-cloexec-open) */
	cleanup_fd int disk = open(path, O_RDWR | O_NOFOLLOW);
	if (disk >= 0)
		return take_fd(&disk);
	if (errno != ENOENT)
		return fail_errno("open %s", path);

	if (dir_create(directory, 0700) < 0)
		return -1;
	disk = create(parts, size, directory, true);
	if (disk < 0)
		return -1;
	if (linkat(AT_FDCWD, arena_printf("/proc/self/fd/%d", disk), AT_FDCWD, path, AT_SYMLINK_FOLLOW) < 0)
		return fail_errno("create %s", path);
	return take_fd(&disk);
}
