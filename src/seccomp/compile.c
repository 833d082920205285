/*
 * libseccomp is slow to compile the hundreds of calls that a profile simply permits, and the kernel slow to
 * load the result. So libseccomp gets only the few calls whose arguments matter, and in front of its program
 * goes a search tree over the ranges of call numbers that share a verdict:
 *
 *   architecture -> tree of ranges -> [the deny list's tests] -> an action, or libseccomp's program
 *
 * On the way to an action the tree reads only the architecture and the number, so the kernel works out in
 * advance which calls are always permitted, and never runs the filter for them.
 */
#include "seccomp/compile.h"

#include <linux/seccomp.h>

#include "seccomp/assembler.h"

/* A block of one architecture's call numbers. The kernel reports x32 as x86-64, with a bit set in the number. */
struct block {
	uint32_t reported_as, architecture;
	uint32_t first, count;
};

enum {
	CALLS_MAX = 640,
	X32_BIT = 0x40000000,
	X86_SOCKETCALL = 102,
	X86_IPC = 117,
	FCHMODAT2 = 452,
};

/* The blocks of one reported architecture must be in ascending order. */
static const struct block blocks[] = {
#if defined(__x86_64__)
	{ SCMP_ARCH_X86, SCMP_ARCH_X86, 0, CALLS_MAX },
	{ SCMP_ARCH_X86_64, SCMP_ARCH_X86_64, 0, CALLS_MAX },
	{ SCMP_ARCH_X86_64, SCMP_ARCH_X32, X32_BIT, 512 },
	{ SCMP_ARCH_X86_64, SCMP_ARCH_X32, X32_BIT + 512, 128 }, /* These are x32's versions of old calls. */
#elif defined(__aarch64__)
	{ SCMP_ARCH_ARM, SCMP_ARCH_ARM, 0, CALLS_MAX },
	{ SCMP_ARCH_ARM, SCMP_ARCH_ARM, 0xf0000, 16 }, /* These are private to ARM, such as set_tls. */
	{ SCMP_ARCH_AARCH64, SCMP_ARCH_AARCH64, 0, CALLS_MAX },
#else
#error "only x86-64 and arm64 are supported"
#endif
};

/* What the profile says about one system call. */
struct call {
	const char *name;
	const struct seccomp_rule *first_rule;
	bool conditional;
};

/* A range of call numbers with one verdict. A range ends where the next range begins. */
struct range {
	uint32_t first;
	bpf_label verdict;
};
struct ranges LIST(struct range);

struct compiler {
	const struct seccomp_profile *profile;
	struct deny_list denials;
	struct LIST(struct call) calls; /* The list is sorted by name. */
	struct assembler code;
	struct sock_fprog library;
	bpf_label library_start;
	bpf_label library_entry; /* This is where the current architecture enters libseccomp's program. */
};

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct call *)a)->name, ((const struct call *)b)->name);
}

static void index_calls(struct compiler *compiler)
{
	__typeof__(compiler->calls) mentions = { 0 };
	struct call *call = NULL;

	list_each (rule, compiler->profile->rules)
		list_each (name, rule->names)
			list_push(&mentions, (struct call){ *name, rule, rule->conditions.count > 0 });
	if (mentions.count)
		qsort(mentions.items, mentions.count, sizeof(struct call), by_name);

	list_each (mention, mentions) {
		if (!call || !streq(call->name, mention->name)) {
			list_push(&compiler->calls, *mention);
			call = &compiler->calls.items[compiler->calls.count - 1];
		}
		call->conditional |= mention->conditional;
		if (mention->first_rule < call->first_rule)
			call->first_rule = mention->first_rule;
	}
}

static const struct call *find_call(const struct compiler *compiler, const char *name)
{
	if (!name || !compiler->calls.count)
		return NULL;
	return bsearch(&(struct call){ .name = name }, compiler->calls.items, compiler->calls.count,
		       sizeof(struct call), by_name);
}

/* 32-bit x86 also reaches socket and IPC calls through two multiplexers, whose first argument picks one. */
static bool is_multiplexed(const struct compiler *compiler, const char *name)
{
	int number = seccomp_syscall_resolve_name_rewrite(SCMP_ARCH_X86, name);

	return (number == X86_SOCKETCALL || number == X86_IPC) &&
	       seccomp_profile_covers(compiler->profile, SCMP_ARCH_X86);
}

static bool is_multiplexer(const char *name)
{
	return streq(name, "socketcall") || streq(name, "ipc");
}

/* Gives libseccomp the calls that the tree cannot decide by their number alone. */
static int write_library_program(struct compiler *compiler)
{
	struct seccomp_profile rest = { .default_action = compiler->profile->default_action,
					.architectures = compiler->profile->architectures };

	list_each (rule, compiler->profile->rules) {
		struct seccomp_rule kept = { .action = rule->action, .conditions = rule->conditions };

		list_each (name, rule->names)
			if (find_call(compiler, *name)->conditional || is_multiplexed(compiler, *name))
				list_push(&kept.names, *name);
		list_push(&rest.rules, kept);
	}
	if (seccomp_library_compile(&rest, &compiler->library) < 0)
		return -1;

	compiler->library_start = assemble_program(&compiler->code, compiler->library);
	return 0;
}

/*
 * Writes a jump into libseccomp's program, past its test of the architecture, with the call's number loaded.
 * libseccomp 2.5.4 leaves that load out of some small filters, so that none of their rules would ever match.
 */
static bpf_label write_library_entry(struct compiler *compiler, uint32_t reported_as)
{
	size_t at = 1;

	for (bool found = false; !found && BPF_CLASS(compiler->library.filter[at].code) == BPF_JMP;) {
		const struct sock_filter *line = &compiler->library.filter[at];

		at++;
		if (BPF_OP(line->code) == BPF_JA) {
			at += line->k;
		} else {
			found = line->k == reported_as;
			at += found ? line->jt : line->jf;
		}
	}
	return assemble_load(&compiler->code, offsetof(struct seccomp_data, nr), compiler->library_start - at);
}

static bpf_label write_test(struct assembler *code, const struct denial_test *test, bpf_label yes, bpf_label no)
{
	if (test->relation == DENIAL_ANYTHING)
		return yes;

	uint16_t comparison = test->relation == DENIAL_HAS_A_BIT_OF ? BPF_JSET : BPF_JEQ;
	bpf_label found = test->relation == DENIAL_IS_NONE_OF ? no : yes;
	bpf_label next = test->relation == DENIAL_IS_NONE_OF ? yes : no;

	array_each (value, test->values)
		if (*value)
			next = assemble_branch(code, comparison, *value, found, next);

	/* Our architectures are little-endian, so the low word comes first. */
	return assemble_load(code, offsetof(struct seccomp_data, args) + test->argument * sizeof(uint64_t), next);
}

static bpf_label write_denials(struct compiler *compiler, const char *name, bpf_label otherwise)
{
	struct assembler *code = &compiler->code;

	list_each (denial, compiler->denials) {
		if (!streq(denial->call, name))
			continue;

		bpf_label refuse = assemble_return(code, SCMP_ACT_ERRNO(denial->error));
		bpf_label second = write_test(code, &denial->tests[1], refuse, otherwise);
		otherwise = write_test(code, &denial->tests[0], second, otherwise);
	}
	return otherwise;
}

static bool is_fatal(uint32_t action)
{
	return action == SCMP_ACT_KILL_PROCESS || action == SCMP_ACT_KILL_THREAD || action == SCMP_ACT_TRAP;
}

static bpf_label write_verdict(struct compiler *compiler, const char *name, uint32_t unnamed_action)
{
	const struct call *call = find_call(compiler, name);

	if ((call && call->conditional) || is_multiplexer(name))
		return write_denials(compiler, name, compiler->library_entry);

	uint32_t action = call ? call->first_rule->action : unnamed_action;
	bpf_label verdict = assemble_return(&compiler->code, action);
	return is_fatal(action) ? verdict : write_denials(compiler, name, verdict);
}

static const char *name_of(const struct block *block, uint32_t number)
{
	/* The deny list needs fchmodat2, which libseccomp knows only from 2.5.5. Its number is the same everywhere. */
	if ((number & ~(uint32_t)X32_BIT) == FCHMODAT2)
		return "fchmodat2";

	char *found = seccomp_syscall_resolve_num_arch(block->architecture, (int)number);
	const char *name = found ? arena_strdup(found) : NULL;
	free(found);
	return name;
}

/* Gives `verdict` to the calls from `first` on, and merges neighbouring ranges that have the same verdict. */
static void add_range(struct ranges *ranges, uint32_t first, bpf_label verdict)
{
	if (ranges->count && ranges->items[ranges->count - 1].first == first)
		ranges->count--;
	if (!ranges->count || ranges->items[ranges->count - 1].verdict != verdict)
		list_push(ranges, (struct range){ first, verdict });
}

static bool refuses(uint32_t action)
{
	return is_fatal(action) || (action & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ERRNO;
}

static void add_block(struct compiler *compiler, const struct block *block, struct ranges *ranges)
{
	const uint32_t default_action = compiler->profile->default_action;
	const char *names[CALLS_MAX + 1] = { NULL };
	uint32_t past_newest = 0; /* This is one past the newest call that the profile names. */

	/* For an architecture that the profile does not cover, libseccomp's program kills the thread. */
	if (!seccomp_profile_covers(compiler->profile, block->architecture)) {
		add_range(ranges, block->first, compiler->library_entry);
		return;
	}

	for (uint32_t i = 0; i < block->count; i++) {
		names[i] = name_of(block, block->first + i);
		if (find_call(compiler, names[i]))
			past_newest = i + 1;
	}

	/* The last iteration has no name, and stands for all the numbers after the block. */
	for (uint32_t i = 0; i <= block->count; i++) {
		bool too_new = past_newest && i >= past_newest && refuses(default_action);

		add_range(ranges, block->first + i,
			  write_verdict(compiler, names[i], too_new ? SCMP_ACT_ERRNO(ENOSYS) : default_action));
	}
}

static bpf_label write_tree(struct assembler *code, const struct range *ranges, size_t count)
{
	if (count == 1)
		return ranges->verdict;

	size_t half = count / 2;
	bpf_label upper = write_tree(code, ranges + half, count - half);
	bpf_label lower = write_tree(code, ranges, half);
	return assemble_branch(code, BPF_JGE, ranges[half].first, upper, lower);
}

static bpf_label write_architecture(struct compiler *compiler, uint32_t reported_as)
{
	struct ranges ranges = { 0 };

	compiler->library_entry = write_library_entry(compiler, reported_as);
	array_each (block, blocks)
		if (block->reported_as == reported_as)
			add_block(compiler, block, &ranges);

	bpf_label tree = write_tree(&compiler->code, ranges.items, ranges.count);
	return assemble_load(&compiler->code, offsetof(struct seccomp_data, nr), tree);
}

int seccomp_compile(const struct seccomp_profile *profile, struct deny_list denials, struct sock_fprog *program)
{
	struct compiler compiler = { .profile = profile, .denials = denials };
	struct assembler *code = &compiler.code;

	index_calls(&compiler);
	if (write_library_program(&compiler) < 0)
		return -1;

	bpf_label next = compiler.library_start;
	array_each (block, blocks)
		if (block->first == 0)
			next = assemble_branch(code, BPF_JEQ, block->reported_as,
					       write_architecture(&compiler, block->reported_as), next);

	assemble_load(code, offsetof(struct seccomp_data, arch), next);
	return assemble_finish(code, program);
}
