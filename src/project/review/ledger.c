/* A stored ledger is HEADER, then for each line a struct stamp, in the host's byte order, and a path with its NUL. */
#include "project/review/ledger.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/clock.h"
#include "util/file.h"

#define LEDGER "ledger"
#define HEADER "agent-runc ledger 1\n"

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

	/* The ctime also changes when a hard link to the file is added or removed, as our own apply may do. */
	return then->size == now->size && then->modified == now->modified &&
	       (then->changed == now->changed || then->links != now->links);
}

static int by_path(const void *a, const void *b)
{
	return strcmp(((const struct ledger_line *)a)->path, ((const struct ledger_line *)b)->path);
}

int ledger_load(int overlay, struct ledger *ledger)
{
	struct bytes text;

	*ledger = (struct ledger){ 0 };
	int found = file_read_optional(overlay, LEDGER, SIZE_MAX / 2, &text);
	if (found < 0)
		return -1;
	if (!found || strncmp(text.data, HEADER, strlen(HEADER)) != 0)
		return 0;

	for (size_t at = strlen(HEADER); at + sizeof(struct stamp) < text.size;) {
		struct ledger_line line = { .path = text.data + at + sizeof(struct stamp) };

		memcpy(&line.stamp, text.data + at, sizeof(line.stamp));
		list_push(ledger, line);
		at += sizeof(line.stamp) + strlen(line.path) + 1;
	}
	if (ledger->count)
		qsort(ledger->items, ledger->count, sizeof(*ledger->items), by_path);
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

int ledger_save(int overlay, struct ledger ledger)
{
	struct buffer text = { 0 };

	if (!ledger.count)
		return tree_remove(overlay, LEDGER);

	buffer_put(&text, HEADER, strlen(HEADER));
	list_each (line, ledger) {
		buffer_put(&text, &line->stamp, sizeof(line->stamp));
		buffer_put(&text, line->path, strlen(line->path) + 1);
	}
	return file_replace(overlay, LEDGER, text.bytes.data, text.bytes.size, 0600);
}
