#include "seccomp/seccomp.h"

#include <linux/seccomp.h>
#include <sys/syscall.h>

#include "seccomp/compile.h"
#include "util/hash.h"

/* Raise this number whenever the layout of a cache entry changes, or the program that a key compiles to. */
#define CACHE_FORMAT "2"

enum {
	CACHE_FILES = 128,
	KEY_SIZE_GUESS = 8 * 1024,
	ENTRY_MAX = 128 * 1024,
};

/*
 * A cache file holds this header, the program and the key. The key's hash only picks the file, so a collision,
 * a truncated file or any other damage is a cache miss, and the next store replaces the file.
 */
struct cache_header {
	uint64_t program_checksum;
	uint64_t program_size;
};

static const char *cache_file_for(struct bytes key)
{
	return arena_printf("seccomp-%02x", (unsigned)(hash_bytes(HASH_START, key.data, key.size) >> 32) % CACHE_FILES);
}

/* Lists are written with their counts and strings with their terminators, so no two profiles share a key. */
#define put_value(buffer, value) buffer_put(buffer, &(value), sizeof(value))
#define put_list(buffer, list) \
	(put_value(buffer, (list).count), buffer_put(buffer, (list).items, (list).count * sizeof(*(list).items)))

/* The key holds everything that a program depends on, including the versions of this runtime and libseccomp. */
static struct bytes cache_key(const struct seccomp_profile *profile, struct deny_list denials)
{
	static const char version[] = "agent-runc " PACKAGE_VERSION " seccomp " CACHE_FORMAT;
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

static bool cache_find(int cache, struct bytes key, struct sock_fprog *program)
{
	struct cache_header header;
	struct bytes entry;

	if (file_read(cache, cache_file_for(key), ENTRY_MAX, &entry) < 0 || entry.size <= sizeof(header) + key.size)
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

/* A failure is ignored, since it only makes the next start slower. */
static void cache_store(int cache, struct bytes key, struct sock_fprog program)
{
	const size_t size = program.len * sizeof(struct sock_filter);
	const struct cache_header header = { hash_bytes(HASH_START, program.filter, size), size };
	struct buffer entry = { 0 };

	put_value(&entry, header);
	buffer_put(&entry, program.filter, size);
	buffer_put(&entry, key.data, key.size);

	if (entry.bytes.size <= ENTRY_MAX)
		(void)file_replace(cache, cache_file_for(key), entry.bytes.data, entry.bytes.size, 0600);
}

static unsigned load_flags(const struct seccomp_profile *profile)
{
	/* The kernel refuses WAIT_KILLABLE_RECV for a filter that has no listener. */
	if (!profile->notifies)
		return profile->flags & ~(unsigned)SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;

	/* With a listener, seccomp() returns a descriptor, so TSYNC must fail with ESRCH and not return a thread id. */
	return profile->flags | SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
}

int seccomp_prepare(struct seccomp_filter *filter, const struct oci_config *config, int cache)
{
	const struct oci_sandbox *sandbox = &config->sandbox;
	const struct oci_seccomp *seccomp = config->linux.seccomp;
	const struct oci_seccomp permit_all = { .default_action = "SCMP_ACT_ALLOW",
						.architectures = names_list(seccomp_architectures) };
	struct seccomp_profile profile = { 0 };

	*filter = (struct seccomp_filter){ 0 };
	if (!seccomp && !sandbox->syscalls.deny_list)
		return 0;

	if (seccomp_profile_read(&profile, seccomp ? seccomp : &permit_all) < 0)
		return -1;
	if (sandbox->syscalls.deny_list && sandbox->syscalls.nested)
		seccomp_profile_permit_nesting(&profile);
	filter->flags = load_flags(&profile);
	filter->notifies = profile.notifies;

	const struct deny_list denials = deny_list_for(sandbox);
	const struct bytes key = cache_key(&profile, denials);

	if (cache_find(cache, key, &filter->program))
		return 0;
	if (seccomp_compile(&profile, denials, &filter->program) < 0)
		return fail_within("linux.seccomp");
	cache_store(cache, key, filter->program);
	return 0;
}

int seccomp_install(const struct seccomp_filter *filter, int *listener)
{
	*listener = -1;
	if (filter->program.len == 0)
		return 0;

	long result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, filter->flags, &filter->program);
	if (result < 0)
		return fail_errno("load the seccomp filter");
	if (filter->notifies)
		*listener = (int)result;
	else if (result > 0)
		return fail("load the seccomp filter: thread %ld has a different filter already", result);
	return 0;
}
