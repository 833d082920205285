/* A stored ledger is HEADER, then for each line a struct stamp, in the host's byte order, and a path with its NUL. */
#include "project/review/ledger.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/arena.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/lock.h"

#define LEDGER "ledger"
#define HEADER "agent-runc ledger 1\n"

struct stamp stamp_from(const struct stat *status)
{
	if (!status->st_mode)
		return (struct stamp){ 0 };
	return (struct stamp){
		.mode = status->st_mode,
		.links = (uint32_t)status->st_nlink,
		.uid = status->st_uid,
		.gid = status->st_gid,
		.inode = status->st_ino,
		.size = (uint64_t)status->st_size,
		.modified = clock_nanoseconds(status->st_mtim),
		.changed = clock_nanoseconds(status->st_ctim),
	};
}

int stamp_take(int directory, const char *name, struct stamp *stamp)
{
	struct stat status = { 0 };

	if (directory >= 0 && fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0 && errno != ENOENT)
		return -1;
	*stamp = stamp_from(&status);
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

	/* The ctime also changes when a hard link to the file is added or removed, as our own apply may do. */
	return then->size == now->size && then->modified == now->modified &&
	       (then->changed == now->changed || then->links != now->links);
}

static int by_path(const void *a, const void *b)
{
	return strcmp(((const struct ledger_line *)a)->path, ((const struct ledger_line *)b)->path);
}

/* Returns how many bytes the whole lines take. A line that is still being written is left for the next read. */
static size_t parse_lines(struct bytes text, struct ledger *ledger)
{
	size_t at = 0;

	while (at + sizeof(struct stamp) < text.size) {
		struct ledger_line line = { .path = text.data + at + sizeof(struct stamp) };
		const size_t end = at + sizeof(line.stamp) + strlen(line.path);

		if (end == text.size)
			break;
		memcpy(&line.stamp, text.data + at, sizeof(line.stamp));
		list_push(ledger, line);
		at = end + 1;
	}
	return at;
}

/* The lines' paths lie in the file's own order, so their addresses tell which came later. */
static int by_path_and_position(const void *a, const void *b)
{
	const struct ledger_line *first = a, *second = b;

	return by_path(a, b) ?: (first->path > second->path) - (first->path < second->path);
}

int ledger_load(int overlay, struct ledger *ledger)
{
	struct ledger all = { 0 };
	struct bytes text;

	*ledger = (struct ledger){ 0 };
	int found = file_read_optional(overlay, LEDGER, SIZE_MAX / 2, &text);
	if (found < 0)
		return -1;
	if (!found || strncmp(text.data, HEADER, strlen(HEADER)) != 0)
		return 0;

	parse_lines((struct bytes){ text.data + strlen(HEADER), text.size - strlen(HEADER) }, &all);
	if (all.count)
		qsort(all.items, all.count, sizeof(*all.items), by_path_and_position);
	list_each (line, all)
		if (line == all.items + all.count - 1 || by_path(line, line + 1) != 0)
			list_push(ledger, *line);
	return 0;
}

const struct stamp *ledger_find(struct ledger ledger, const char *path)
{
	const struct ledger_line key = { .path = path };

	if (!ledger.count)
		return NULL;

	const struct ledger_line *line = bsearch(&key, ledger.items, ledger.count, sizeof(key), by_path);
	return line ? &line->stamp : NULL;
}

static void put_line(struct buffer *text, const struct ledger_line *line)
{
	buffer_put(text, &line->stamp, sizeof(line->stamp));
	buffer_put(text, line->path, strlen(line->path) + 1);
}

/* The project view's server runs as the layer's owner, and must be able to append to a ledger that root has saved. */
static int give_to_owner(int overlay)
{
	struct stat layer;

	if (geteuid() != 0)
		return 0;
	if (fstat(overlay, &layer) < 0 ||
	    fchownat(overlay, LEDGER, layer.st_uid, layer.st_gid, AT_SYMLINK_NOFOLLOW) < 0)
		return fail_errno("give the ledger to the project's owner");
	return 0;
}

int ledger_save(int overlay, struct ledger ledger)
{
	struct buffer text = { 0 };

	if (!ledger.count)
		return tree_remove(overlay, LEDGER);

	buffer_put(&text, HEADER, strlen(HEADER));
	list_each (line, ledger)
		put_line(&text, line);
	if (file_replace(overlay, LEDGER, text.bytes.data, text.bytes.size, 0600) < 0)
		return -1;
	return give_to_owner(overlay);
}

int ledger_open_shared(int overlay)
{
	return openat(overlay, LEDGER, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
}

int ledger_append(int ledger, struct ledger_line line)
{
	struct buffer text = { 0 };

	if (lock_wait(ledger) < 0)
		return -1;

	const off_t end = lseek(ledger, 0, SEEK_END);
	if (end == 0)
		buffer_put(&text, HEADER, strlen(HEADER));
	put_line(&text, &line);

	/* On a full disk, half a line would make every later one unreadable. */
	int result = end < 0 ? -1 : fd_write_all(ledger, text.bytes.data, text.bytes.size);
	if (result < 0 && end >= 0 && ftruncate(ledger, end) < 0)
		errno = EIO;
	lock_release(ledger);
	return result;
}

struct ledger ledger_read_from(int ledger, off_t *offset)
{
	const off_t start = *offset ? *offset : (off_t)strlen(HEADER), end = lseek(ledger, 0, SEEK_END);
	struct ledger added = { 0 };

	if (end <= start)
		return added;

	char *text = arena_alloc((size_t)(end - start) + 1);
	const ssize_t size = pread(ledger, text, (size_t)(end - start), start);
	if (size > 0)
		*offset = start + (off_t)parse_lines((struct bytes){ text, (size_t)size }, &added);
	return added;
}
