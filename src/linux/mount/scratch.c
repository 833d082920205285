#include "linux/mount/scratch.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "linux/id_map.h"
#include "linux/mount/call.h"
#include "linux/procfs.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/text.h"

struct sorted_data {
	struct strings tmpfs, overlay;
};

/* The top of the mount looks like the directory that it covers, unless the options say otherwise. */
static struct sorted_data sort_data(struct strings data, const struct stat *lower)
{
	struct sorted_data sorted = { .tmpfs = strings_of(arena_printf("mode=%o", lower->st_mode & ALLPERMS)) };

	list_each (option, data) {
		bool label = text_after(*option, "context=");
		bool of_tmpfs = text_after(*option, "size=") || text_after(*option, "nr_inodes=") ||
				text_after(*option, "mode=") || text_after(*option, "uid=") ||
				text_after(*option, "gid=");

		if (of_tmpfs || label)
			list_push(&sorted.tmpfs, *option);
		if (!of_tmpfs)
			list_push(&sorted.overlay, *option);
	}
	return sorted;
}

/* Reads no further than the first entry, however many there are. */
static bool is_empty(int directory)
{
	cleanup_dir DIR *dir = dir_open(directory, ".");
	if (!dir)
		return false;

	return !dir_next(dir) && errno == 0;
}

/* The upper directory is the top of the overlay, so it takes on the mode and owner of the tmpfs. */
static int make_layer_dirs(int tmpfs)
{
	struct stat top;

	if (fstat(tmpfs, &top) < 0 || mkdirat(tmpfs, "work", 0700) < 0 || mkdirat(tmpfs, "upper", 0700) < 0 ||
	    fchownat(tmpfs, "upper", top.st_uid, top.st_gid, 0) < 0 ||
	    fchmodat(tmpfs, "upper", top.st_mode & ALLPERMS, 0) < 0)
		return fail_errno("prepare its writable layer");
	return 0;
}

/* overlayfs takes its layers as text. Naming descriptors keeps every outside string out of that. */
static int make_overlay(int lower, int layer, struct strings data, int *upper)
{
	*upper = openat(layer, "upper", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (*upper < 0)
		return fail_errno("open its writable layer");

	list_push(&data, arena_printf("lowerdir=self/fd/%d", lower));
	list_push(&data, arena_printf("upperdir=self/fd/%d", *upper));
	list_push(&data, arena_printf("workdir=self/fd/%d/work", layer));
	if (id_map_in_user_namespace() && !strings_contain(data, "userxattr"))
		list_push(&data, "userxattr");

	if (fchdir(procfs()) < 0)
		return fail_errno("enter /proc");

	int overlay = mount_new("overlay", "scratch", data);
	if (overlay < 0 && errno == ENODEV)
		return fail("this kernel has no overlayfs; load it with: modprobe overlay");
	return overlay;
}

static int bind_upper(int layer)
{
	cleanup_fd int upper = openat(layer, "upper", O_PATH | O_DIRECTORY | O_CLOEXEC);

	int mount = upper < 0 ? -1 : mount_clone(upper, false);
	return mount < 0 ? fail_errno("bind its writable layer") : mount;
}

int scratch_new(int lower, int target, int layer, struct strings data, int *upper)
{
	struct stat status;

	if (lower < 0)
		lower = target;
	if (fstat(lower, &status) < 0)
		return fail_errno("inspect the directory that it covers");
	struct sorted_data sorted = sort_data(data, &status);

	if (layer >= 0)
		return lower == target && is_empty(lower) ? bind_upper(layer)
							  : make_overlay(lower, layer, sorted.overlay, upper);

	cleanup_fd int tmpfs = mount_new("tmpfs", "scratch", sorted.tmpfs);
	if (tmpfs < 0 || is_empty(lower))
		return take_fd(&tmpfs);

	/* Before Linux 6.15 a layer must be attached. The overlay will cover it. */
	if (make_layer_dirs(tmpfs) < 0)
		return -1;
	if (mount_attach(tmpfs, target) < 0)
		return fail_errno("attach its writable layer");
	return make_overlay(lower, tmpfs, sorted.overlay, upper);
}
