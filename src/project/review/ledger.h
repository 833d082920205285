/*
 * A stamp tells one state of a file from another. A tree's ledger holds a stamp of each real file as that stood when
 * the sandbox changed it, so a real file that no longer agrees with its stamp is a conflict. The ledger has a line only
 * for paths in the upper directory, and a path with no line did not exist.
 */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#include "util/list.h"

/* A mode of 0 stands for no file. Ledgers store this struct byte for byte, so its layout must not change. */
struct stamp {
	uint32_t mode, links, uid, gid;
	uint64_t inode, size;
	int64_t modified, changed; /* mtime and ctime, in nanoseconds */
	uint64_t staged;           /* for git's index, a digest of what it stages; else 0 */
};

/* A mode that no file has: the real file changed while the sandbox ran, so which state the sandbox saw is unknown. */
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

/* The mode of a regular file or a link, as git writes it. */
static inline unsigned stamp_git_mode(const struct stamp *stamp)
{
	if (S_ISLNK(stamp->mode))
		return S_IFLNK;
	return S_IFREG | (stamp->mode & S_IXUSR ? 0755 : 0644);
}

/* `status` has a mode of 0 for no file. `staged` stays 0. */
struct stamp stamp_from(const struct stat *status);

/* Stamps `name`, or no file if `directory` is -1. `staged` stays 0. Leaves the message to the caller. */
int stamp_take(int directory, const char *name, struct stamp *stamp);

/* Whether two stamps are of one file in one state. What is in a directory is no part of its state. */
bool stamps_agree(const struct stamp *then, const struct stamp *now);

struct ledger_line {
	const char *path;
	struct stamp stamp;
};
struct ledger LIST(struct ledger_line);

/* `overlay` is the directory that holds the ledger. A missing or damaged ledger reads as empty. */
int ledger_load(int overlay, struct ledger *ledger);
int ledger_save(int overlay, struct ledger ledger);

/* Searches a ledger that was loaded. Returns NULL if it has no line for `path`. */
const struct stamp *ledger_find(struct ledger ledger, const char *path);

/*
 * The project view's servers append to a ledger while they run, and the last line for a path counts. So it must not
 * be saved anew meanwhile. These three leave the message to the caller.
 */
int ledger_open_shared(int overlay);
int ledger_append(int ledger, struct ledger_line line);

/* The lines from *offset on, in the order written. *offset starts at 0, and is moved past them. */
struct ledger ledger_read_from(int ledger, off_t *offset);
