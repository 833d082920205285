#include "guard/walk.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>

#include "guard/walk_memory.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/text.h"

enum {
	ZFS_SUPER_MAGIC = 0x2fc12fc1,

	/* A change in the same tick of a file system's clock would leave the ctime as it is. */
	SETTLING_SECONDS = 2,
};

struct walk {
	const struct walker *walker;
	int root;
	time_t settled;
	size_t directories;
	struct buffer memory;
	struct buffer keys; /* of the directory that was listed last */
	char path[WALK_PATH_MAX + NAME_MAX + sizeof("/")];
};

struct entry {
	const char *name;
	unsigned char type;
	bool notable;
};
struct entries LIST(struct entry);

/* Elsewhere, as on NFS, FUSE or FAT, a ctime may be cached, made up or coarse. */
static bool keeps_ctime(int fd)
{
	static const uint32_t kinds[] = { EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
					  F2FS_SUPER_MAGIC, ZFS_SUPER_MAGIC, TMPFS_MAGIC };
	struct statfs status;

	if (fstatfs(fd, &status) < 0)
		return false;
	array_each (kind, kinds)
		if (*kind == (uint32_t)status.f_type)
			return true;
	return false;
}

static struct walk_stamp stamp_of(const struct stat *status)
{
	return (struct walk_stamp){ status->st_ino, status->st_ctim.tv_sec, status->st_ctim.tv_nsec };
}

static bool is_unchanged(const struct walk *walk, const struct walk_node *known)
{
	struct stat status;

	if (!known || !known->stamp.inode ||
	    fstatat(walk->root, walk->path, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0)
		return false;

	struct walk_stamp stamp = stamp_of(&status);
	return memcmp(&stamp, &known->stamp, sizeof(stamp)) == 0;
}

/* Puts a name after the first `length` bytes of the path, and returns the new length. */
static size_t extend_path(struct walk *walk, size_t length, const char *name)
{
	if (length)
		walk->path[length++] = '/';
	return (size_t)(stpcpy(walk->path + length, name) - walk->path);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct entry *)a)->name, ((const struct entry *)b)->name);
}

static unsigned char type_of(DIR *dir, const struct dirent *entry)
{
	struct stat status;

	if (entry->d_type != DT_UNKNOWN || file_status(dirfd(dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return entry->d_type;
	return (unsigned char)IFTODT(status.st_mode);
}

/* Leaves the message to the caller. */
static int list(struct walk *walk, size_t length, struct entries *entries, struct walk_stamp *stamp)
{
	struct stat status;

	/* Looking "." up takes the right to search, without which no entry could be examined. */
	cleanup_fd int fd =
		file_open_resolved(walk->root, length ? walk->path : ".", O_RDONLY | O_DIRECTORY, RESOLVE_NO_SYMLINKS);
	cleanup_dir DIR *dir = fd < 0 || fstatat(fd, ".", &status, 0) < 0 ? NULL : fdopendir(fd);
	if (!dir)
		return -1;

	/* With a time that no file has, it is listed again by the next walk. */
	if (!keeps_ctime(take_fd(&fd)) || status.st_ctim.tv_sec > walk->settled)
		status.st_ctim.tv_nsec = -1;
	*stamp = stamp_of(&status);

	for (const struct dirent *found; (found = dir_next(dir));) {
		unsigned char type = type_of(dir, found);

		extend_path(walk, length, found->d_name);
		if (walk->walker->key_of)
			buffer_put(&walk->keys, &(uint64_t){ walk->walker->key_of(walk->walker->context, walk->path) },
				   sizeof(uint64_t));

		bool notable =
			type == DT_SOCK || walk->walker->is_notable(walk->walker->context, walk->path, type == DT_DIR);
		if (notable || type == DT_DIR || type == DT_LNK)
			list_push(entries, (struct entry){ arena_strdup(found->d_name), type, notable });
	}
	walk->path[length] = '\0';
	return errno ? -1 : 0;
}

static int list_or_tell(struct walk *walk, size_t length, struct entries *entries, struct walk_stamp *stamp)
{
	for (bool again = true; list(walk, length, entries, stamp) < 0; again = false) {
		/* Somebody on the host has just removed it. */
		if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP)
			break;
		if (errno != EACCES || !again)
			return fail_errno("list %s", walk->path);

		enum walk_step step = walk->walker->blocked(walk->walker->context, walk->path, WALK_DENIED);
		if (step != WALK_ENTER)
			return step == WALK_FAIL ? -1 : 0;
	}
	if (entries->count)
		qsort(entries->items, entries->count, sizeof(*entries->items), by_name);
	return 0;
}

static int take_entry(struct walk *walk, size_t length, unsigned depth, struct entry entry,
		      const struct walk_node *known);

static int enter(struct walk *walk, size_t length, unsigned depth, const struct walk_node *known, size_t node,
		 struct walk_stamp *stamp)
{
	const struct walk_node *child = walk_node_next(known, NULL);
	struct entries entries = { 0 };

	if (++walk->directories == walk->walker->directories_max)
		return fail("it has %zu directories or more; give the same large one to both unmask and unprotect, and "
			    "it is not searched",
			    walk->directories);

	if (is_unchanged(walk, known)) {
		*stamp = known->stamp;
		walk_writer_add_keys(&walk->memory, node, walk_node_keys(known));
		for (; child; child = walk_node_next(known, child))
			if (take_entry(walk, length, depth + 1,
				       (struct entry){ child->name, child->type, child->notable }, child) < 0)
				return -1;
		return 0;
	}

	walk->keys.bytes.size = 0;
	if (list_or_tell(walk, length, &entries, stamp) < 0)
		return -1;
	walk_writer_add_keys(&walk->memory, node, walk->keys.bytes);
	list_each (entry, entries) {
		while (child && strcmp(child->name, entry->name) < 0)
			child = walk_node_next(known, child);
		if (take_entry(walk, length, depth + 1, *entry,
			       child && streq(child->name, entry->name) ? child : NULL) < 0)
			return -1;
	}
	return 0;
}

static int take_entry(struct walk *walk, size_t length, unsigned depth, struct entry entry,
		      const struct walk_node *known)
{
	const struct walker *walker = walk->walker;
	struct walk_stamp stamp = { 0 };
	enum walk_step step = WALK_ENTER;

	length = extend_path(walk, length, entry.name);
	if (entry.notable || entry.type == DT_LNK)
		step = walker->visit(walker->context, walk->path, entry.type, entry.notable);

	bool descend = step == WALK_ENTER && entry.type == DT_DIR;
	if (descend && (depth > WALK_DEPTH_MAX || length > WALK_PATH_MAX)) {
		step = walker->blocked(walker->context, walk->path, WALK_TOO_DEEP);
		descend = false;
	}

	size_t node = walk_writer_begin(&walk->memory, entry.name, entry.type, entry.notable);
	if (step == WALK_FAIL || (descend && enter(walk, length, depth, known, node, &stamp) < 0))
		return -1;
	walk_writer_end(&walk->memory, node, stamp);

	walk->path[length] = '\0';
	if (entry.type == DT_DIR && walker->leave)
		walker->leave(walker->context, walk->path, stamp.inode);
	return 0;
}

int walk_tree(int root, const struct walker *walker, struct bytes *memory)
{
	struct walk walk = { .walker = walker, .root = root, .settled = time(NULL) - SETTLING_SECONDS };

	buffer_reserve(&walk.memory, memory->size);
	if (take_entry(&walk, 0, 0, (struct entry){ "", DT_DIR, false }, walk_node_root(*memory)) < 0)
		return -1;
	*memory = walk.memory.bytes;
	return 0;
}
