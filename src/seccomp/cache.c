#include "seccomp/cache.h"

#include <string.h>

#include "util/arena.h"
#include "util/hash.h"

/* Raise it whenever the layout of an entry changes, or the program that a key compiles to. */
#define FORMAT "2"

enum {
	SLOTS = 128,
	KEY_SIZE_GUESS = 8 * 1024,
	ENTRY_MAX = 128 * 1024,
};

/* An entry is this, the program, and the key. */
struct header {
	uint64_t program_checksum;
	uint64_t program_size;
};

static const char *slot_of(struct bytes key)
{
	return arena_printf("seccomp-%02x", (unsigned)(hash_bytes(HASH_START, key.data, key.size) >> 32) % SLOTS);
}

/* Counts and terminators keep two different profiles from running together into one key. */
#define put_value(buffer, value) buffer_put(buffer, &(value), sizeof(value))
#define put_list(buffer, list) \
	(put_value(buffer, (list).count), buffer_put(buffer, (list).items, (list).count * sizeof(*(list).items)))

struct bytes seccomp_cache_key(const struct seccomp_profile *profile, struct guard_denials denials)
{
	static const char version[] = "agent-runc " PACKAGE_VERSION " seccomp " FORMAT;
	struct buffer key = { 0 };

	buffer_reserve(&key, KEY_SIZE_GUESS);
	put_value(&key, version);
	put_value(&key, *seccomp_version());
	put_list(&key, denials);
	put_value(&key, profile->default_action);
	put_list(&key, profile->architectures);

	list_each (rule, profile->rules) {
		put_value(&key, rule->action);
		put_list(&key, rule->conditions);
		put_value(&key, rule->names.count);
		list_each (name, rule->names)
			buffer_put(&key, *name, strlen(*name) + 1);
	}
	return key.bytes;
}

bool seccomp_cache_find(int cache, struct bytes key, struct sock_fprog *program)
{
	struct header header;
	struct bytes entry;

	if (file_read(cache, slot_of(key), ENTRY_MAX, &entry) < 0 || entry.size <= sizeof(header) + key.size)
		return false;

	char *code = entry.data + sizeof(header);
	size_t size = entry.size - sizeof(header) - key.size;

	memcpy(&header, entry.data, sizeof(header));
	if (header.program_size != size || memcmp(code + size, key.data, key.size) != 0 ||
	    header.program_checksum != hash_bytes(HASH_START, code, size))
		return false;

	*program =
		(struct sock_fprog){ (unsigned short)(size / sizeof(struct sock_filter)), (struct sock_filter *)code };
	return true;
}

void seccomp_cache_store(int cache, struct bytes key, struct sock_fprog program)
{
	const size_t size = program.len * sizeof(struct sock_filter);
	const struct header header = { hash_bytes(HASH_START, program.filter, size), size };
	struct buffer entry = { 0 };

	put_value(&entry, header);
	buffer_put(&entry, program.filter, size);
	buffer_put(&entry, key.data, key.size);

	if (entry.bytes.size <= ENTRY_MAX)
		(void)file_replace(cache, slot_of(key), entry.bytes.data, entry.bytes.size, 0600);
}
