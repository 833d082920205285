#include "git/index.h"

#include <endian.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "git/dir.h"
#include "guard/plain.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"

enum {
	STAT_SIZE = 40,
	FLAGS_SIZE = 2,
	FLAG_EXTENDED = 0x40, /* in the first byte of the flags */
	ALIGNMENT = 8,
	VERSION_COMPRESSED = 4,
	MORE_DIGITS = 0x80,
};

void git_index_begin(struct git_index *index, struct bytes content, enum git_hash_size hash_size)
{
	struct {
		char signature[4];
		uint32_t version, entries;
	} header;

	*index = (struct git_index){ .hash_size = hash_size };
	if (content.size < sizeof(header))
		return;

	memcpy(&header, content.data, sizeof(header));
	index->rest = (struct bytes){ content.data + sizeof(header), content.size - sizeof(header) };
	index->version = be32toh(header.version);
	if (!memcmp(header.signature, "DIRC", 4) && index->version >= 2 && index->version <= VERSION_COMPRESSED)
		index->entries_left = be32toh(header.entries);
}

/* Version 4 starts each path with how many bytes to drop from the one before. SIZE_MAX is a failure. */
static size_t read_shared_length(const struct git_index *index, size_t *at)
{
	for (size_t dropped = 0; *at < index->rest.size && dropped <= index->length;) {
		unsigned char digit = (unsigned char)index->rest.data[(*at)++];

		dropped = dropped * MORE_DIGITS + digit % MORE_DIGITS;
		if (digit < MORE_DIGITS)
			return dropped <= index->length ? index->length - dropped : SIZE_MAX;
		dropped++;
	}
	return SIZE_MAX;
}

bool git_index_next(struct git_index *index)
{
	const struct bytes rest = index->rest;
	const bool compressed = index->version == VERSION_COMPRESSED;
	size_t at = STAT_SIZE + index->hash_size;

	if (!index->entries_left || at >= rest.size)
		return false;
	at += rest.data[at] & FLAG_EXTENDED ? 2 * FLAGS_SIZE : FLAGS_SIZE;

	size_t shared = compressed ? read_shared_length(index, &at) : 0;
	if (shared == SIZE_MAX || at >= rest.size)
		return false;

	size_t length = strnlen(rest.data + at, rest.size - at);
	size_t size = compressed ? at + length + 1 : roundup(at + length + 1, (size_t)ALIGNMENT);
	if (size > rest.size || shared + length >= sizeof(index->path))
		return false;

	*(char *)mempcpy(index->path + shared, rest.data + at, length) = '\0';
	index->length = shared + length;
	index->rest = (struct bytes){ rest.data + size, rest.size - size };
	index->entries_left--;
	return true;
}

/* Mapped, because most searches end within the first pages of what may be many megabytes. */
static void search(const char *file, enum git_hash_size hash_size, struct strings paths, struct strings *found)
{
	struct git_index index;
	struct stat status;

	cleanup_fd int fd = plain_open_file(file, O_RDONLY, &status);
	void *map = fd < 0 ? MAP_FAILED : mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (map == MAP_FAILED)
		return;

	git_index_begin(&index, (struct bytes){ map, (size_t)status.st_size }, hash_size);
	bool more = git_index_next(&index);
	list_each (path, paths) {
		while (more && strcmp(index.path, *path) < 0)
			more = git_index_next(&index);
		if (more &&
		    (text_ends_with(*path, "/") ? text_after(index.path, *path) != NULL : streq(index.path, *path)))
			list_push(found, *path);
	}
	munmap(map, (size_t)status.st_size);
}

struct strings git_index_filter(const char *git_dir, struct strings paths)
{
	struct git_settings settings = git_dir_settings(git_dir_common(git_dir));
	bool sha256 = streq(git_config_value(settings, "extensions", NULL, "objectformat"), "sha256");
	struct strings found = { 0 }, names = { 0 };

	/* A split index leaves most of its entries in a shared one. */
	(void)dir_list(AT_FDCWD, git_dir, &names);
	list_each (name, names)
		if (streq(*name, "index") || text_after(*name, "sharedindex."))
			search(path_join(git_dir, *name), sha256 ? GIT_SHA256_SIZE : GIT_SHA1_SIZE, paths, &found);
	strings_sort_unique(&found);
	return found;
}
