#include "project/view/disk.h"

#include <errno.h>
#include <sys/param.h>

static int64_t limit, used;

void disk_set_limit(uint64_t bytes)
{
	limit = (int64_t)MIN(bytes, INT64_MAX / 2);
}

int disk_check(int64_t bytes)
{
	if (!limit || bytes <= 0 || bytes <= limit - used)
		return 0;
	errno = ENOSPC;
	return -1;
}

void disk_charge(int64_t bytes)
{
	used += limit ? bytes : 0;
}

int64_t disk_usage_of(int fd)
{
	struct stat status;

	return limit && fstat(fd, &status) == 0 ? status.st_blocks * S_BLKSIZE : 0;
}

int64_t disk_growth(int fd, off_t offset, size_t size)
{
	struct stat status;

	if (!limit)
		return 0;
	if (offset < 0 || fstat(fd, &status) < 0 || status.st_blocks * S_BLKSIZE < status.st_size)
		return (int64_t)size;
	return MIN((int64_t)size, offset + (int64_t)size - status.st_size);
}

void disk_limit_free_space(struct statvfs *status)
{
	if (!limit || !status->f_frsize)
		return;

	const fsblkcnt_t left = (fsblkcnt_t)MAX(limit - used, 0) / status->f_frsize;
	status->f_bavail = MIN(status->f_bavail, left);
	status->f_bfree = MIN(status->f_bfree, left);
}
