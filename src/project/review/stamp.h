/* What tells one state of a file from another. Ledgers store the struct as it is. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* A mode of 0 stands for no file. */
struct stamp {
	uint32_t mode, links, uid, gid;
	uint64_t inode, size;
	int64_t modified, changed; /* mtime and ctime, in nanoseconds */
	uint64_t staged;           /* for git's index, a digest of what it stages; else 0 */
};

/* A mode that no file has: the real file changed while the sandbox ran, so what that saw is unknown. */
#define STAMP_DISPUTED UINT32_MAX

static inline bool stamp_is_dir(const struct stamp *stamp)
{
	return S_ISDIR(stamp->mode);
}

/* The bits of a mode that an apply carries over: never setuid or setgid. */
static inline mode_t stamp_permissions(const struct stamp *stamp)
{
	return stamp->mode & (stamp_is_dir(stamp) ? ACCESSPERMS | S_ISVTX : ACCESSPERMS);
}

/* Of `name` in a directory, or of no file if that is -1. `staged` stays 0. Leaves the message to the caller. */
int stamp_take(int directory, const char *name, struct stamp *stamp);

/* Whether two stamps are of one file in one state. What is in a directory is no part of its state. */
bool stamps_agree(const struct stamp *then, const struct stamp *now);
