#include "policy/rules/image.h"

#include <fcntl.h>
#include <sys/statvfs.h>

#include "linux/mount/options.h"
#include "linux/mount/root_path.h"
#include "linux/procfs.h"
#include "policy/rules/mounts.h"
#include "util/cleanup.h"
#include "util/path.h"

int image_open(const struct plan *plan)
{
	const struct oci_mount *volume = mounts_at(plan->config->mounts, "/");
	const char *path = volume && mount_is_bind(volume) ? volume->source : plan->config->root->path;

	return open(path[0] == '/' ? path : path_join(plan->bundle, path), O_PATH | O_DIRECTORY | O_CLOEXEC);
}

const char *image_follow(int root, const char *path)
{
	if (root < 0)
		return path;

	cleanup_fd int plain = root_path_open_plain(root, path, O_PATH | O_DIRECTORY);
	if (plain >= 0 || errno == ENOENT)
		return path;

	cleanup_fd int linked = root_path_open(root, path, O_PATH | O_DIRECTORY);
	const char *inside = linked < 0 ? NULL : path_below(procfs_path_of(linked), procfs_path_of(root));
	return inside ? path_clean(inside) : NULL;
}

bool image_has(int root, const char *path)
{
	cleanup_fd int found = root < 0 ? -1 : root_path_open(root, path, O_PATH);

	return found >= 0;
}

bool image_takes_mount_points(const struct plan *plan, int root)
{
	const struct oci_mount *volume = mounts_at(plan->config->mounts, "/");
	struct statvfs status;

	if (volume && mount_is_read_only(volume) && !(mount_options_parse(volume).traits & MOUNT_READ_ONLY_LATER))
		return false;
	if (volume && !mount_is_bind(volume))
		return true;
	return root < 0 || fstatvfs(root, &status) < 0 || !(status.f_flag & ST_RDONLY);
}
