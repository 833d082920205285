#include "linux/mount/scratch.h"

#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "linux/id_map.h"
#include "linux/mount/call.h"
#include "linux/procfs.h"
#include "util/copy.h"

/* The most that is copied into memory at each start, on a kernel where an overlay would not work in full. */
enum {
	COPY_SIZE_MAX = 64 << 20
};

static bool is_tmpfs_option(const char *option)
{
	return text_after(option, "size=") || text_after(option, "nr_inodes=") || text_after(option, "mode=") ||
	       text_after(option, "uid=") || text_after(option, "gid=");
}

/* The top of the tmpfs has the mode of the directory that it stands for, unless `data` gives another. */
static int make_tmpfs(int lower, struct strings data)
{
	struct stat status;

	if (fstat(lower, &status) < 0)
		return fail_errno("inspect the directory that it covers");

	struct strings options = strings_of(arena_printf("mode=%o", status.st_mode & ALLPERMS));
	list_each (option, data)
		if (is_tmpfs_option(*option) || text_after(*option, "context="))
			list_push(&options, *option);
	return mount_new("tmpfs", "scratch", options);
}

/* Reads only the first entry. A directory that cannot be read does not count as empty. */
static bool is_empty(int directory)
{
	cleanup_dir DIR *dir = dir_open(directory, ".");
	if (!dir)
		return false;

	return !dir_next(dir) && errno == 0;
}

/* The upper directory becomes the top of the overlay, so it takes on the mode and owner of the tmpfs. */
static int make_upper_and_work(int tmpfs)
{
	struct stat top;

	if (fstat(tmpfs, &top) < 0 || mkdirat(tmpfs, "work", 0700) < 0 || mkdirat(tmpfs, "upper", 0700) < 0 ||
	    fchownat(tmpfs, "upper", top.st_uid, top.st_gid, 0) < 0 ||
	    fchmodat(tmpfs, "upper", top.st_mode & ALLPERMS, 0) < 0)
		return fail_errno("create the overlay's upper directory");
	return 0;
}

static int open_upper(int directory)
{
	int upper = openat(directory, "upper", O_PATH | O_DIRECTORY | O_CLOEXEC);

	return upper < 0 ? fail_errno("open the overlay's upper directory") : upper;
}

/* overlayfs takes its directories as text. They are named by descriptor, so that no outside string gets into that. */
static int make_overlay(int lower, int directory, struct strings data, int *upper)
{
	*upper = open_upper(directory);
	if (*upper < 0)
		return -1;

	struct strings options =
		strings_of(arena_printf("lowerdir=self/fd/%d", lower), arena_printf("upperdir=self/fd/%d", *upper),
			   arena_printf("workdir=self/fd/%d/work", directory));
	list_each (option, data)
		if (!is_tmpfs_option(*option))
			list_push(&options, *option);
	if (id_map_in_user_namespace() && !strings_contain(options, "userxattr"))
		list_push(&options, "userxattr");

	if (fchdir(procfs()) < 0)
		return fail_errno("enter /proc");

	int overlay = mount_new("overlay", "scratch", options);
	if (overlay < 0 && errno == ENODEV)
		return fail("this kernel has no overlayfs; load it with: modprobe overlay");
	return overlay;
}

/*
 * To remove a directory of the lower tree, an overlay in a user namespace must set a user.* attribute in the upper
 * one. A tmpfs has such attributes only from Linux 6.6. Before that, the removal fails with EIO.
 */
static bool overlay_cannot_remove_directories(int tmpfs)
{
	if (!id_map_in_user_namespace())
		return false;

	cleanup_fd int top = openat(tmpfs, ".", O_RDONLY | O_CLOEXEC);
	return top >= 0 && fgetxattr(top, "user.overlay.opaque", NULL, 0) < 0 && errno == EOPNOTSUPP;
}

/* Returns a tmpfs with a copy of `lower`, and with as much free space as `data` asks for. */
static int make_copy(int lower, struct strings data)
{
	struct statvfs asked, filled;

	cleanup_fd int tmpfs = make_tmpfs(lower, data);
	if (tmpfs < 0 || fstatvfs(tmpfs, &asked) < 0 || mount_reconfigure(tmpfs, mount_tmpfs_caps(COPY_SIZE_MAX)) < 0 ||
	    copy_tree(lower, tmpfs) < 0 || fstatvfs(tmpfs, &filled) < 0)
		return -1;

	uint64_t blocks = asked.f_bfree + (filled.f_blocks - filled.f_bfree);
	uint64_t inodes = asked.f_ffree + (filled.f_files - filled.f_ffree);
	if (mount_reconfigure(tmpfs, strings_of(arena_printf("nr_blocks=%" PRIu64, blocks),
						arena_printf("nr_inodes=%" PRIu64, inodes))) < 0)
		return -1;
	return take_fd(&tmpfs);
}

int scratch_in_memory(int lower, int target, struct strings data, int *upper)
{
	bool of_image = lower < 0;

	if (of_image)
		lower = target;

	cleanup_fd int tmpfs = make_tmpfs(lower, data);
	if (tmpfs < 0 || is_empty(lower))
		return take_fd(&tmpfs);

	/* A host directory is never copied: it is often large, and its upper directory tells what was written. */
	if (of_image && overlay_cannot_remove_directories(tmpfs)) {
		int copy = make_copy(lower, data);
		if (copy >= 0)
			return copy;
		warning("the image's directories in scratch space cannot be removed, which takes Linux 6.6 or a copy "
			"of at most %d MiB (%s)",
			COPY_SIZE_MAX >> 20, fail_message());
	}

	/* Before Linux 6.15 overlayfs takes only attached mounts. */
	if (make_upper_and_work(tmpfs) < 0)
		return -1;
	if (mount_attach(tmpfs, target) < 0)
		return fail_errno("attach the overlay's tmpfs");
	return make_overlay(lower, tmpfs, data, upper);
}

int scratch_on_disk(int lower, int target, int directory, struct strings data, int *upper)
{
	if (lower >= 0)
		return make_overlay(lower, directory, data, upper);

	/* With nothing below, a bind is enough, except that only an overlay can show the files under a label. */
	if (!is_empty(target) || strings_value(data, "context"))
		return make_overlay(target, directory, data, upper);

	cleanup_fd int source = open_upper(directory);
	if (source < 0)
		return -1;

	int mount = mount_clone(source, false);
	return mount < 0 ? fail_errno("bind the upper directory") : mount;
}
