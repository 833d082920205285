#include "project/review/stamp.h"

#include <errno.h>
#include <fcntl.h>

#include "util/clock.h"

int stamp_take(int directory, const char *name, struct stamp *stamp)
{
	struct stat status;

	*stamp = (struct stamp){ 0 };
	if (directory < 0)
		return 0;
	if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : -1;

	*stamp = (struct stamp){
		.mode = status.st_mode,
		.links = (uint32_t)status.st_nlink,
		.uid = status.st_uid,
		.gid = status.st_gid,
		.inode = status.st_ino,
		.size = (uint64_t)status.st_size,
		.modified = clock_nanoseconds(status.st_mtim),
		.changed = clock_nanoseconds(status.st_ctim),
	};
	return 0;
}

bool stamps_agree(const struct stamp *then, const struct stamp *now)
{
	if (then->staged && now->staged)
		return then->staged == now->staged;
	if (then->mode != now->mode || then->inode != now->inode)
		return false;
	if (!then->mode || S_ISDIR(then->mode))
		return true;

	/* The ctime also moves when another of a file's names comes or goes, as by our own apply. */
	return then->size == now->size && then->modified == now->modified &&
	       (then->changed == now->changed || then->links != now->links);
}
