#include "git/staged.h"

#include "git/index.h"
#include "net/reader.h"
#include "util/arena.h"
#include "util/hash.h"
#include "util/untrusted.h"

enum {
	INDEX_SIZE_MAX = 256 << 20,
	SIGNATURE_SIZE = 4,

	/* Offsets in an entry. Two bytes of flags follow the hash, or four if the first byte has FLAG_EXTENDED. */
	MODE_AT = 24,
	HASH_AT = 40,
	FLAG_EXTENDED = 0x40,
};

/* Whether only well-formed extensions are left before the checksum, and none is the "link" of a split index. */
static bool ends_plainly(const struct git_index *index)
{
	struct reader rest = { .next = (const uint8_t *)index->rest.data, .left = index->rest.size };

	while (rest.left > index->hash_size) {
		if (memcmp(reader_take(&rest, SIGNATURE_SIZE).next, "link", SIGNATURE_SIZE) == 0)
			return false;
		reader_vector(&rest, sizeof(uint32_t));
	}
	return !index->entries_left && rest.left == index->hash_size;
}

static uint64_t digest_with(struct bytes content, enum git_hash_size hash_size)
{
	struct git_index index;
	uint64_t digest = HASH_START;

	git_index_begin(&index, content, hash_size);
	if (!index.entries_left)
		return 0;

	for (const char *entry = index.rest.data; git_index_next(&index); entry = index.rest.data) {
		const char *flags = entry + HASH_AT + hash_size;

		digest = hash_bytes(digest, entry + MODE_AT, sizeof(uint32_t));
		digest = hash_bytes(digest, entry + HASH_AT, hash_size + (flags[0] & FLAG_EXTENDED ? 4U : 2U));
		digest = hash_text(digest, index.path);
	}
	return ends_plainly(&index) ? digest : 0;
}

uint64_t staged_digest_of(struct bytes index)
{
	return digest_with(index, GIT_SHA1_SIZE) ?: digest_with(index, GIT_SHA256_SIZE);
}

uint64_t staged_digest(int top, const char *path)
{
	struct bytes content;
	uint64_t digest = 0;

	void *mark = arena_mark();
	if (top >= 0 && untrusted_read(top, path, INDEX_SIZE_MAX, &content) > 0)
		digest = staged_digest_of(content);
	arena_release(mark);
	return digest;
}
