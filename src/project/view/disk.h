/* The key `disk`: a cap on what the sandbox adds to the project and to its held changes, less what it deletes. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

/* What one name costs, so that empty files count too. */
enum {
	DISK_BYTES_PER_NAME = 4096
};

/* 0 is no limit, and then the other functions do nothing. */
void disk_set_limit(uint64_t bytes);

/* Fails with ENOSPC unless there is room for that much more. */
int disk_check(int64_t bytes);

/* A negative number gives room back. */
void disk_charge(int64_t bytes);

/* The room that an open file takes, for charging the difference after a write. */
int64_t disk_usage_of(int fd);

/* The most that a write can add to an open file. */
int64_t disk_growth(int fd, off_t offset, size_t size);

/* Lowers the free space to what the cap leaves. */
void disk_limit_free_space(struct statvfs *status);
