/* Our programs beside libseccomp's own, both run by a small BPF interpreter. */
#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/rules/syscall_allowlist.h"
#include "seccomp/compile.h"
#include "seccomp/seccomp.h" /* NOLINT(readability-duplicate-include): one is ours, one the kernel's */

#define PICK(array) ((array)[random_below(array_count(array))])

/* Each architecture with its first call number. */
static const struct abi {
	uint32_t architecture, reported_as, first;
} abis[] = {
#ifdef __x86_64__
	{ SCMP_ARCH_X86_64, SCMP_ARCH_X86_64, 0 },
	{ SCMP_ARCH_X86, SCMP_ARCH_X86, 0 },
	{ SCMP_ARCH_X32, SCMP_ARCH_X86_64, 0x40000000 },
#else
	{ SCMP_ARCH_AARCH64, SCMP_ARCH_AARCH64, 0 },
	{ SCMP_ARCH_ARM, SCMP_ARCH_ARM, 0 },
	{ SCMP_ARCH_ARM, SCMP_ARCH_ARM, 0xf0000 },
#endif
};

static const uint64_t values[] = { 0, 1, 2, 9, 16, UINT32_MAX, UINT64_C(1) << 32, UINT64_MAX };

/* Whether the last run looked at an argument, which keeps the kernel from knowing its result ahead. */
static bool read_arguments;

static bool holds(const struct sock_filter *line, uint32_t word)
{
	switch (BPF_OP(line->code)) {
	case BPF_JEQ:
		return word == line->k;
	case BPF_JGT:
		return word > line->k;
	case BPF_JGE:
		return word >= line->k;
	default:
		assert_int_equal(line->code, BPF_JMP | BPF_JSET | BPF_K);
		return word & line->k;
	}
}

static uint32_t run(struct sock_fprog program, struct seccomp_data data)
{
	uint32_t word = 0;

	read_arguments = false;
	for (size_t at = 0;; at++) {
		assert_true(at < program.len);
		const struct sock_filter *line = &program.filter[at];

		if (line->code == (BPF_RET | BPF_K))
			return line->k;
		if (line->code == (BPF_LD | BPF_W | BPF_ABS)) {
			memcpy(&word, (char *)&data + line->k, sizeof(word));
			read_arguments |= line->k >= offsetof(struct seccomp_data, args);
		} else if (line->code == (BPF_ALU | BPF_AND | BPF_K)) {
			word &= line->k;
		} else if (line->code == (BPF_JMP | BPF_JA)) {
			at += line->k;
		} else {
			at += holds(line, word) ? line->jt : line->jf;
		}
	}
}

static const char *name_of(uint32_t architecture, uint32_t number)
{
	char *found = seccomp_syscall_resolve_num_arch(architecture, (int)number);
	const char *name = arena_strdup(found ? found : "no_such_call");

	free(found);
	return name;
}

/* In one ABI. Stays below the numbers that an older libseccomp lacks. */
static const char *random_name(void)
{
	return name_of(PICK(abis).architecture, (uint32_t)random_below(450));
}

static struct oci_seccomp random_profile(void)
{
	static const char *const actions[] = { "SCMP_ACT_ALLOW", "SCMP_ACT_ALLOW", "SCMP_ACT_ERRNO",
					       "SCMP_ACT_KILL",  "SCMP_ACT_LOG",   "SCMP_ACT_TRACE" };
	static const char *const contested[] = { "socket", "socketcall", "shmget", "ioctl", "read", "clone" };
	const struct strings operators = names_list(seccomp_operators);
	struct oci_seccomp profile = { .default_action = PICK(actions) };
	const struct strings architectures = names_list(seccomp_architectures);

	list_each (name, architectures)
		if (random_below(4))
			list_push(&profile.architectures, *name);

	/* Without one plain rule for a call of every ABI, libseccomp's own program can be wrong. */
	list_push(&profile.syscalls, (struct oci_syscall){ .names = strings_of("getpid"), .action = "SCMP_ACT_TRAP" });

	for (size_t rules = random_below(8); rules > 0; rules--) {
		struct oci_syscall rule = { .action = PICK(actions),
					    .errno_ret = { 1 + (uint32_t)random_below(3), true } };

		for (size_t args = random_below(2) * random_below(3); args > 0; args--)
			list_push(&rule.args,
				  (struct oci_syscall_arg){ (uint32_t)random_below(3), PICK(values), PICK(values),
							    operators.items[random_below(operators.count)] });
		list_push(&rule.names, PICK(contested));
		for (size_t names = random_below(rule.args.count ? 2 : 80); names > 0; names--)
			list_push(&rule.names, random_name());
		list_push(&profile.syscalls, rule);
	}
	return profile;
}

static bool names_call(const struct seccomp_profile *profile, const char *name)
{
	list_each (rule, profile->rules)
		if (strings_contain(rule->names, name) && !streq(name, "no_such_call"))
			return true;
	return false;
}

/* ENOSYS may replace the default only where the profile names no later call. */
static void compare_abi(const struct seccomp_profile *profile, const struct abi *abi, struct sock_fprog ours,
			struct sock_fprog theirs)
{
	bool too_new = false;

	for (uint32_t i = 0; i < 700; i++) {
		struct seccomp_data data = { .nr = (int)(abi->first + i), .arch = abi->reported_as };

		too_new &= !(abi->architecture == SCMP_ARCH_X32 && i == 512);
		if (too_new)
			assert_false(names_call(profile, name_of(abi->architecture, abi->first + i)));

		for (int tries = 0; tries < 100 && (tries == 0 || read_arguments); tries++) {
			array_each (arg, data.args)
				*arg = random_below(2) ? PICK(values) : random_below(25);

			uint32_t got = run(ours, data);
			uint32_t expected = run(theirs, data);

			if (got != expected) {
				assert_int_equal(got, SCMP_ACT_ERRNO(ENOSYS));
				assert_int_equal(expected, profile->default_action);
				assert_int_not_equal(expected, SCMP_ACT_ALLOW);
				assert_false(names_call(profile, name_of(abi->architecture, abi->first + i)));
				too_new = true;
			}
		}
	}
}

/* Returns false if libseccomp finds the rules in conflict, and then so must we. */
static bool compare(const struct oci_seccomp *seccomp)
{
	struct seccomp_profile profile = { 0 };
	struct sock_fprog ours;
	struct sock_fprog theirs;

	assert_int_equal(seccomp_profile_read(&profile, seccomp), 0);
	int result = seccomp_library_compile(&profile, &theirs);
	assert_int_equal(seccomp_compile(&profile, (struct deny_list){ 0 }, &ours), result);
	if (result < 0)
		return false;

	array_each (abi, abis)
		compare_abi(&profile, abi, ours, theirs);
	assert_int_equal(run(ours, (struct seccomp_data){ .arch = SCMP_ARCH_S390X }), SCMP_ACT_KILL);
	return true;
}

TEST(the_tree_decides_as_libseccomp_does)
{
	int compared = 0;

	for (int i = 0; i < 100; i++) {
		const struct oci_seccomp profile = random_profile();

		compared += compare(&profile);
	}
	assert_true(compared > 80);
	assert_true(compare(syscall_allowlist(false)));
}

static struct sock_fprog prepare(struct oci_seccomp *seccomp, struct oci_sandbox sandbox, int cache)
{
	const struct oci_config config = { .linux.seccomp = seccomp, .sandbox = sandbox };
	struct seccomp_filter filter;

	assert_int_equal(seccomp_prepare(&filter, &config, cache), 0);
	return filter.program;
}

static uint32_t decide(struct sock_fprog program, const struct abi *abi, const char *name, uint64_t arg)
{
	return run(program, (struct seccomp_data){ .nr = seccomp_syscall_resolve_name_arch(abi->architecture, name),
						   .arch = abi->reported_as,
						   .args = { arg, arg, arg, arg } });
}

TEST(the_deny_list_holds_in_every_abi_and_costs_other_calls_nothing)
{
	const struct sock_fprog program = prepare(NULL, (struct oci_sandbox){ .syscalls.deny_list = true }, -1);
	const uint64_t junk = UINT64_C(1) << 40;

	array_each (abi, abis) {
		assert_int_equal(decide(program, abi, "keyctl", 0), SCMP_ACT_ERRNO(ENOSYS));
		assert_int_equal(decide(program, abi, "unshare", CLONE_NEWUSER), SCMP_ACT_ERRNO(EPERM));
		assert_int_equal(decide(program, abi, "unshare", CLONE_FS), SCMP_ACT_ALLOW);
		assert_int_equal(decide(program, abi, "ioctl", junk | 0x5412), SCMP_ACT_ERRNO(EPERM));
		assert_int_equal(decide(program, abi, "openat", O_CREAT | S_ISUID), SCMP_ACT_ERRNO(EPERM));
		assert_int_equal(decide(program, abi, "openat", O_DIRECTORY | S_ISUID), SCMP_ACT_ALLOW);
		assert_int_equal(decide(program, abi, "read", 0), SCMP_ACT_ALLOW);
		assert_false(read_arguments);
	}
}

TEST(a_condition_holds_beside_a_call_that_our_abi_lacks)
{
	struct oci_syscall_arg is_one = { .value = 1, .op = "SCMP_CMP_EQ" };
	struct oci_syscall rules[] = {
		{ .names = strings_of("socketcall"), .action = "SCMP_ACT_ERRNO" },
		{ .names = strings_of("ioctl"), .action = "SCMP_ACT_ERRNO", .args = { &is_one, 1, 1 } },
	};
	struct oci_seccomp seccomp = { .default_action = "SCMP_ACT_ALLOW",
				       .architectures = names_list(seccomp_architectures),
				       .syscalls = { rules, 2, 2 } };
	const struct sock_fprog program = prepare(&seccomp, (struct oci_sandbox){ 0 }, -1);

	array_each (abi, abis) {
		assert_int_equal(decide(program, abi, "ioctl", 1), SCMP_ACT_ERRNO(EPERM));
		assert_int_equal(decide(program, abi, "ioctl", 2), SCMP_ACT_ALLOW);
	}
}

TEST(the_deny_list_never_loosens_a_profile)
{
	for (int i = 0; i < 20; i++) {
		const struct oci_seccomp seccomp = random_profile();
		struct seccomp_profile profile = { 0 };
		struct sock_fprog plain;
		struct sock_fprog restricted;

		assert_int_equal(seccomp_profile_read(&profile, &seccomp), 0);
		if (seccomp_compile(&profile, (struct deny_list){ 0 }, &plain) < 0)
			continue;
		assert_int_equal(seccomp_compile(&profile,
						 deny_list_for(&(struct oci_sandbox){ .syscalls.deny_list = true }),
						 &restricted),
				 0);

		for (int j = 0; j < 10000; j++) {
			const struct abi abi = PICK(abis);
			const struct seccomp_data data = { .nr = (int)(abi.first + random_below(600)),
							   .arch = abi.reported_as,
							   .args = { PICK(values), PICK(values), PICK(values) } };

			if (run(restricted, data) != run(plain, data))
				assert_int_equal(run(restricted, data) & SECCOMP_RET_ACTION_FULL, SECCOMP_RET_ERRNO);
		}
	}
}

static void assert_same(struct sock_fprog a, struct sock_fprog b)
{
	assert_int_equal(a.len, b.len);
	assert_memory_equal(a.filter, b.filter, a.len * sizeof(*a.filter));
}

static ino_t inode_of(int at, const char *name)
{
	struct stat status;

	assert_int_equal(fstatat(at, name, &status, 0), 0);
	return status.st_ino;
}

static int make_cache(void **state)
{
	*state = mkdtemp(arena_strdup("/tmp/seccomp-cache.XXXXXX"));
	return *state ? 0 : -1;
}

static int remove_cache(void **state)
{
	return tree_remove(AT_FDCWD, *state);
}

TEST(a_cached_program_is_used_and_a_damaged_one_made_anew)
{
	const struct oci_sandbox sandbox = { .syscalls.deny_list = true };
	const int cache = dir_open_private(*state);
	const struct sock_fprog fresh = prepare(syscall_allowlist(false), sandbox, cache);
	struct strings names;
	struct bytes entry;

	assert_int_equal(dir_list(cache, ".", &names), 0);
	const ino_t stored = inode_of(cache, names.items[0]);
	assert_same(prepare(syscall_allowlist(false), sandbox, cache), fresh);
	assert_int_equal(inode_of(cache, names.items[0]), stored);

	for (int i = 0; i < 40; i++) {
		assert_int_equal(file_read(cache, names.items[0], SIZE_MAX, &entry), 0);
		if (i % 2)
			entry.size = random_below(entry.size);
		else
			entry.data[random_below(entry.size)] ^= 1;
		assert_int_equal(file_replace(cache, names.items[0], entry.data, entry.size, 0600), 0);
		assert_same(prepare(syscall_allowlist(false), sandbox, cache), fresh);
	}
}

TEST(the_cache_is_bounded_and_tells_near_profiles_apart)
{
	const int cache = dir_open_private(*state);
	struct strings names;

	for (uint32_t error = 1; error < 200; error++) {
		struct oci_syscall rule = { strings_of("read"), "SCMP_ACT_ERRNO", { error, true }, { 0 } };
		struct oci_seccomp seccomp = { .default_action = "SCMP_ACT_ALLOW", .syscalls = { &rule, 1, 1 } };

		assert_int_equal(decide(prepare(&seccomp, (struct oci_sandbox){ 0 }, cache), abis, "read", 0),
				 SCMP_ACT_ERRNO(error));
	}
	assert_int_equal(dir_list(cache, ".", &names), 0);
	assert_in_range(names.count, 2, 128);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_tree_decides_as_libseccomp_does),
		cmocka_unit_test(the_deny_list_holds_in_every_abi_and_costs_other_calls_nothing),
		cmocka_unit_test(a_condition_holds_beside_a_call_that_our_abi_lacks),
		cmocka_unit_test(the_deny_list_never_loosens_a_profile),
		cmocka_unit_test_setup_teardown(a_cached_program_is_used_and_a_damaged_one_made_anew, make_cache,
						remove_cache),
		cmocka_unit_test_setup_teardown(the_cache_is_bounded_and_tells_near_profiles_apart, make_cache,
						remove_cache),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
