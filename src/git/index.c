#include "git/index.h"

#include <sha1.h>
#include <sha2.h>
#include <sys/param.h>

#include "util/arena.h"
#include "util/cleanup.h"
#include "util/text.h"
#include "util/untrusted.h"

enum {
	INDEX_SIZE_MAX = 512 << 20,
	HASHED_SIZE_MAX = 1 << 20,
	WINDOW_SIZE = 32 << 10,
	HEADER_SIZE = 12,
	SIGNATURE_SIZE = 4,
	VERSION_COMPRESSED = 4,

	/* An entry holds a file's status, the id of its blob, one or two words of flags, and its path. */
	STATUS_SIZE = 40,
	FLAGS_SIZE = 2,
	FLAG_EXTENDED = 0x4000,
	FLAGS_STAGE = 0x3000,
	FLAGS_LENGTH = 0xfff,
	ALIGNMENT = 8,
	MORE_DIGITS = 0x80,
	ENTRY_SIZE_MAX = PATH_MAX + 128,

	BITS_IN_WORD = 64,
};

#define SHARED_PREFIX "sharedindex."

static const enum git_hash_size hash_sizes[] = { GIT_SHA1_SIZE, GIT_SHA256_SIZE };

static uint64_t big_endian(const char *bytes, size_t size)
{
	uint64_t number = 0;

	for (size_t i = 0; i < size; i++)
		number = number << CHAR_BIT | (unsigned char)bytes[i];
	return number;
}

void git_index_begin(struct git_index *index, struct bytes content, enum git_hash_size hash_size)
{
	*index = (struct git_index){ .hash_size = hash_size };
	if (content.size < HEADER_SIZE || memcmp(content.data, "DIRC", SIGNATURE_SIZE) != 0)
		return;

	index->rest = (struct bytes){ content.data + HEADER_SIZE, content.size - HEADER_SIZE };
	index->version = (uint32_t)big_endian(content.data + SIGNATURE_SIZE, sizeof(uint32_t));
	if (index->version >= 2 && index->version <= VERSION_COMPRESSED)
		index->entries_left = (uint32_t)big_endian(index->rest.data - sizeof(uint32_t), sizeof(uint32_t));
}

/* Version 4 starts a path with the number of bytes to drop from the previous one. Returns how many stay, or SIZE_MAX.
 */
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
	size_t at = STATUS_SIZE + index->hash_size;

	if (!index->entries_left || at + FLAGS_SIZE > rest.size)
		return false;

	const uint64_t flags = big_endian(rest.data + at, FLAGS_SIZE);
	at += flags & FLAG_EXTENDED ? 2 * FLAGS_SIZE : FLAGS_SIZE;

	size_t shared = compressed ? read_shared_length(index, &at) : 0;
	if (shared == SIZE_MAX || at >= rest.size)
		return false;

	size_t length = strnlen(rest.data + at, rest.size - at);
	size_t size = compressed ? at + length + 1 : roundup(at + length + 1, (size_t)ALIGNMENT);
	if (size > rest.size || shared + length >= sizeof(index->path))
		return false;

	/* The flags repeat the path's length. If the two differ, the index has the other size of hash. */
	if ((flags & FLAGS_LENGTH) != shared + length)
		return false;

	memcpy(index->blob.id, rest.data + STATUS_SIZE, index->hash_size);
	index->blob.in_conflict = flags & FLAGS_STAGE;
	*(char *)mempcpy(index->path + shared, rest.data + at, length) = '\0';
	index->length = shared + length;
	index->rest = (struct bytes){ rest.data + size, rest.size - size };
	index->entries_left--;
	return true;
}

/* An index file, read through a window, because most searches end within the first pages of many megabytes. */
struct index_file {
	int fd;
	off_t offset; /* of the first byte past the window */
	struct git_index index;
	char window[WINDOW_SIZE];
};

/* Moves the window on if it holds fewer than `size` unread bytes. */
static void refill(struct index_file *file, size_t size)
{
	struct bytes *rest = &file->index.rest;

	if (rest->size >= size || file->offset > INDEX_SIZE_MAX)
		return;

	const off_t start = file->offset - (off_t)rest->size;
	const ssize_t length = pread(file->fd, file->window, sizeof(file->window), start);
	*rest = (struct bytes){ file->window, length < 0 ? 0 : (size_t)length };
	file->offset = start + (off_t)rest->size;
}

static void start_reading(struct index_file *file, int fd, enum git_hash_size hash_size)
{
	file->fd = fd;
	file->offset = 0;
	file->index.rest.size = 0;
	refill(file, HEADER_SIZE);
	git_index_begin(&file->index, file->index.rest, hash_size);
}

static bool next_entry(struct index_file *file)
{
	refill(file, ENTRY_SIZE_MAX);
	return git_index_next(&file->index);
}

/* Returns the next `size` bytes, which are a few at most, or NULL at the end of the file. */
static const char *take(struct index_file *file, size_t size)
{
	struct bytes *rest = &file->index.rest;

	refill(file, size);
	if (rest->size < size)
		return NULL;
	rest->data += size;
	rest->size -= size;
	return rest->data - size;
}

/* Past the end of the file, every number is 0. */
static uint64_t take_number(struct index_file *file, size_t size)
{
	const char *bytes = take(file, size);

	return bytes ? big_endian(bytes, size) : 0;
}

static void skip(struct index_file *file, uint64_t size)
{
	if (size <= file->index.rest.size) {
		take(file, size);
		return;
	}
	file->offset += (off_t)(size - file->index.rest.size);
	file->index.rest.size = 0;
}

/* Stops at the entry for `path` or at the first one past it. Counts the entries before that in `position`. */
static bool seek_path(struct index_file *file, const char *path, uint64_t *position)
{
	for (*position = 0; next_entry(file); ++*position) {
		const int order = strcmp(file->index.path, path);

		if (order >= 0)
			return order == 0;
	}
	return false;
}

/* Stops at the content of the extension with this signature. */
static bool seek_extension(struct index_file *file, const char *wanted)
{
	while (next_entry(file))
		continue;

	while (!file->index.entries_left) {
		const char *header = take(file, SIGNATURE_SIZE + sizeof(uint32_t));

		if (!header)
			break;
		if (memcmp(header, wanted, SIGNATURE_SIZE) == 0)
			return true;
		skip(file, big_endian(header + SIGNATURE_SIZE, sizeof(uint32_t)));
	}
	return false;
}

/*
 * Reads a bitmap in git's EWAH form. Returns the bit at `position`, and counts the set bits before it in `rank`. Each
 * marker word holds a bit, how many words are filled with that bit, and how many plain words follow the marker.
 */
static bool read_bit(struct index_file *file, uint64_t position, uint64_t *rank)
{
	uint64_t at = 0, plain_words = 0;
	bool bit = false;

	*rank = 0;
	skip(file, sizeof(uint32_t));
	uint64_t words = take_number(file, sizeof(uint32_t));
	for (; words && at <= position; words--) {
		const char *bytes = take(file, sizeof(uint64_t));
		if (!bytes)
			return false;

		const uint64_t word = big_endian(bytes, sizeof(word)), ahead = position - at;
		if (plain_words) {
			const bool within = ahead < BITS_IN_WORD;

			bit = within && (word >> ahead & 1);
			*rank += (uint64_t)__builtin_popcountll(within ? word & ((UINT64_C(1) << ahead) - 1) : word);
			at += BITS_IN_WORD;
			plain_words--;
		} else {
			const uint64_t run = (word >> 1 & UINT32_MAX) * BITS_IN_WORD;

			bit = ahead < run && (word & 1);
			*rank += word & 1 ? MIN(run, ahead) : 0;
			at += run;
			plain_words = word >> (1 + 32);
		}
	}
	skip(file, words * sizeof(uint64_t) + sizeof(uint32_t));
	return bit;
}

static const char *shared_index_name(const char *id, enum git_hash_size hash_size)
{
	const char *name = SHARED_PREFIX;

	for (size_t i = 0; i < hash_size; i++)
		name = arena_printf("%s%02x", name, (unsigned char)id[i]);
	return name;
}

/*
 * A split index keeps most entries in a shared file, which its "link" extension names. Two bitmaps follow the name:
 * the shared entries that are deleted, and those that the first entries of the split index replace.
 */
static bool find_in_shared_index(int git_dir, struct index_file *split, const char *path, struct git_blob *blob)
{
	const enum git_hash_size hash_size = split->index.hash_size;
	struct index_file shared;
	uint64_t position, rank;

	const char *id = seek_extension(split, "link") ? take(split, hash_size) : NULL;
	if (!id)
		return false;

	cleanup_fd int fd = untrusted_open_file(git_dir, shared_index_name(id, hash_size));
	if (fd < 0)
		return false;
	start_reading(&shared, fd, hash_size);
	if (!seek_path(&shared, path, &position) || read_bit(split, position, &rank))
		return false;

	*blob = shared.index.blob;
	if (!read_bit(split, position, &rank))
		return true;

	start_reading(split, split->fd, hash_size);
	for (uint64_t i = 0; i <= rank; i++)
		if (!next_entry(split))
			return false;
	*blob = split->index.blob;
	return true;
}

static struct strings shared_indexes(int git_dir)
{
	struct strings names = { 0 }, shared = { 0 };

	(void)dir_list(git_dir, ".", &names);
	list_each (name, names)
		if (text_after(*name, SHARED_PREFIX))
			list_push(&shared, *name);
	return shared;
}

static bool has_content(int file, const struct git_blob *blob, enum git_hash_size hash_size)
{
	uint8_t id[GIT_SHA256_SIZE];
	struct stat status;

	if (fstat(file, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size > HASHED_SIZE_MAX)
		return false;

	/* Git hashes a header, its NUL and the content. One more byte is asked for, in case the file has grown. */
	const char *header = arena_printf("blob %jd", (intmax_t)status.st_size);
	const size_t header_size = strlen(header) + 1, size = header_size + (size_t)status.st_size;
	uint8_t *object = memcpy(arena_alloc(size + 1), header, header_size);
	if (pread(file, object + header_size, (size_t)status.st_size + 1, 0) != status.st_size)
		return false;

	if (hash_size == GIT_SHA1_SIZE) {
		SHA1_CTX hash;

		SHA1Init(&hash);
		SHA1Update(&hash, object, size);
		SHA1Final(id, &hash);
	} else {
		SHA2_CTX hash;

		SHA256Init(&hash);
		SHA256Update(&hash, object, size);
		SHA256Final(id, &hash);
	}
	return memcmp(id, blob->id, hash_size) == 0;
}

static bool find_blob(int git_dir, struct index_file *file, const char *path, struct git_blob *blob)
{
	uint64_t position;

	if (seek_path(file, path, &position)) {
		*blob = file->index.blob;
		return true;
	}
	return shared_indexes(git_dir).count && find_in_shared_index(git_dir, file, path, blob);
}

/* An index does not record its kind of hash, so each is tried. The wrong one fails within the first entries. */
enum git_tracking git_index_tracking(int git_dir, const char *path, int file)
{
	struct index_file index;
	struct git_blob blob;

	cleanup_fd int fd = untrusted_open_file(git_dir, "index");
	if (fd < 0 || !*path)
		return GIT_UNTRACKED;

	array_each (hash_size, hash_sizes) {
		start_reading(&index, fd, *hash_size);
		if (!find_blob(git_dir, &index, path, &blob))
			continue;
		if (file >= 0 && !blob.in_conflict && has_content(file, &blob, *hash_size))
			return GIT_UNMODIFIED;
		return GIT_MODIFIED;
	}
	return GIT_UNTRACKED;
}

static void filter(int fd, enum git_hash_size hash_size, struct strings paths, struct strings *found)
{
	struct index_file file;

	start_reading(&file, fd, hash_size);
	bool more = next_entry(&file);
	list_each (path, paths) {
		while (more && strcmp(file.index.path, *path) < 0)
			more = next_entry(&file);

		const char *rest = more ? text_after(file.index.path, *path) : NULL;
		if (rest && (!*rest || text_ends_with(*path, "/")))
			list_push(found, *path);
	}
}

struct strings git_index_filter(const char *git_dir, struct strings paths)
{
	struct strings found = { 0 };

	cleanup_fd int directory = untrusted_open(AT_FDCWD, git_dir, O_PATH | O_DIRECTORY);
	if (directory < 0)
		return found;

	struct strings names = shared_indexes(directory);
	list_push(&names, "index");
	list_each (name, names) {
		cleanup_fd int fd = untrusted_open_file(directory, *name);
		if (fd < 0)
			continue;
		array_each (hash_size, hash_sizes)
			filter(fd, *hash_size, paths, &found);
	}
	strings_sort_unique(&found);
	return found;
}
