#include "seccomp/profile.h"

#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum {
	ERRNO_MAX = 4094,
	TRACE_MESSAGE_MAX = UINT16_MAX,
};

const struct name seccomp_actions[] = {
	{ "SCMP_ACT_ALLOW", SCMP_ACT_ALLOW },
	{ "SCMP_ACT_ERRNO", SCMP_ACT_ERRNO(0) },
	{ "SCMP_ACT_KILL", SCMP_ACT_KILL },
	{ "SCMP_ACT_KILL_PROCESS", (int)SCMP_ACT_KILL_PROCESS },
	{ "SCMP_ACT_KILL_THREAD", SCMP_ACT_KILL_THREAD },
	{ "SCMP_ACT_LOG", SCMP_ACT_LOG },
	{ "SCMP_ACT_NOTIFY", SCMP_ACT_NOTIFY },
	{ "SCMP_ACT_TRACE", SCMP_ACT_TRACE(0) },
	{ "SCMP_ACT_TRAP", SCMP_ACT_TRAP },
	{ 0 },
};

const struct name seccomp_operators[] = {
	NAME(SCMP_CMP_EQ), NAME(SCMP_CMP_GE),        NAME(SCMP_CMP_GT), NAME(SCMP_CMP_LE),
	NAME(SCMP_CMP_LT), NAME(SCMP_CMP_MASKED_EQ), NAME(SCMP_CMP_NE), { 0 },
};

/* The architectures with the value 0 cannot run on a supported host, so a profile may name them to no effect. */
const struct name seccomp_architectures[] = {
	{ "SCMP_ARCH_AARCH64", (int)SCMP_ARCH_AARCH64 },
	{ "SCMP_ARCH_ARM", (int)SCMP_ARCH_ARM },
	{ "SCMP_ARCH_X32", (int)SCMP_ARCH_X32 },
	{ "SCMP_ARCH_X86", (int)SCMP_ARCH_X86 },
	{ "SCMP_ARCH_X86_64", (int)SCMP_ARCH_X86_64 },
	{ "SCMP_ARCH_LOONGARCH64", 0 },
	{ "SCMP_ARCH_M68K", 0 },
	{ "SCMP_ARCH_MIPS", 0 },
	{ "SCMP_ARCH_MIPS64", 0 },
	{ "SCMP_ARCH_MIPS64N32", 0 },
	{ "SCMP_ARCH_MIPSEL", 0 },
	{ "SCMP_ARCH_MIPSEL64", 0 },
	{ "SCMP_ARCH_MIPSEL64N32", 0 },
	{ "SCMP_ARCH_PARISC", 0 },
	{ "SCMP_ARCH_PARISC64", 0 },
	{ "SCMP_ARCH_PPC", 0 },
	{ "SCMP_ARCH_PPC64", 0 },
	{ "SCMP_ARCH_PPC64LE", 0 },
	{ "SCMP_ARCH_RISCV64", 0 },
	{ "SCMP_ARCH_S390", 0 },
	{ "SCMP_ARCH_S390X", 0 },
	{ "SCMP_ARCH_SH", 0 },
	{ "SCMP_ARCH_SHEB", 0 },
	{ 0 },
};

const struct name seccomp_flags[] = {
	NAME(SECCOMP_FILTER_FLAG_TSYNC),
	NAME(SECCOMP_FILTER_FLAG_LOG),
	NAME(SECCOMP_FILTER_FLAG_SPEC_ALLOW),
	NAME(SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV),
	{ 0 },
};

/*
 * The kernel checks the flags before it reads the program, so EFAULT for a NULL program means that the flags are valid.
 * Some flags are valid only together with a listener.
 */
static bool kernel_supports(unsigned flag)
{
	flag |= SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flag, NULL) < 0 && errno == EFAULT;
}

struct strings seccomp_supported_flag_names(void)
{
	struct strings names = { 0 };

	for (const struct name *flag = seccomp_flags; flag->name; flag++)
		if (kernel_supports((unsigned)flag->value))
			list_push(&names, flag->name);
	return names;
}

static int read_name(const struct name *table, const char *field, const char *name, uint32_t *value)
{
	return names_find(table, field, name, (int *)value);
}

static int read_action(const char *name, opt_u32 errno_ret, uint32_t *action)
{
	if (read_name(seccomp_actions, "action", name, action) < 0)
		return -1;
	if (*action != SCMP_ACT_ERRNO(0) && *action != SCMP_ACT_TRACE(0))
		return 0;

	uint32_t max = *action == SCMP_ACT_ERRNO(0) ? ERRNO_MAX : TRACE_MESSAGE_MAX;
	uint32_t data = errno_ret.set ? errno_ret.value : EPERM;
	if (data > max)
		return fail("%s takes an errno of at most %u, not %u", name, max, data);
	*action |= data;
	return 0;
}

static int read_condition(const struct oci_syscall_arg *arg, struct seccomp_rule *rule)
{
	uint32_t op;

	if (arg->index >= SECCOMP_ARGUMENTS)
		return fail("a system call has no argument %u; they count from 0 to 5", arg->index);
	if (read_name(seccomp_operators, "op", arg->op, &op) < 0)
		return -1;

	list_push(&rule->conditions, (struct scmp_arg_cmp){ arg->index, op, arg->value, arg->value_two });
	return 0;
}

static bool tests_an_argument_twice(const struct seccomp_rule *rule)
{
	bool seen[SECCOMP_ARGUMENTS] = { false };

	list_each (condition, rule->conditions) {
		if (seen[condition->arg])
			return true;
		seen[condition->arg] = true;
	}
	return false;
}

static int read_entry(struct seccomp_profile *profile, const struct oci_syscall *entry)
{
	struct seccomp_rule rule = { .names = entry->names };

	if (read_action(entry->action, entry->errno_ret, &rule.action) < 0)
		return -1;
	list_each (arg, entry->args)
		if (read_condition(arg, &rule) < 0)
			return -1;

	if (rule.action == SCMP_ACT_NOTIFY) {
		if (strings_contain(rule.names, "sendmsg"))
			return fail("SCMP_ACT_NOTIFY cannot be used for sendmsg, which the runtime needs to send the "
				    "listener");
		profile->notifies = true;
	}

	if (rule.action == profile->default_action)
		return 0;
	if (!tests_an_argument_twice(&rule)) {
		list_push(&profile->rules, rule);
		return 0;
	}
	list_each (condition, rule.conditions)
		list_push(&profile->rules, (struct seccomp_rule){ rule.names, rule.action, { condition, 1, 0 } });
	return 0;
}

int seccomp_profile_read(struct seccomp_profile *profile, const struct oci_seccomp *seccomp)
{
	uint32_t value;

	if (read_action(seccomp->default_action, seccomp->default_errno_ret, &profile->default_action) < 0)
		return fail_within("linux.seccomp.defaultAction");
	if (profile->default_action == SCMP_ACT_NOTIFY)
		return fail("linux.seccomp.defaultAction: SCMP_ACT_NOTIFY cannot be used as default action");

	list_each (name, seccomp->architectures) {
		if (read_name(seccomp_architectures, "linux.seccomp.architectures", *name, &value) < 0)
			return -1;
		list_push(&profile->architectures, value);
	}
	list_each (name, seccomp->flags) {
		if (read_name(seccomp_flags, "linux.seccomp.flags", *name, &value) < 0)
			return -1;
		if (!kernel_supports(value))
			return fail("linux.seccomp.flags: this kernel lacks %s", *name);
		profile->flags |= value;
	}
	list_each (entry, seccomp->syscalls)
		if (read_entry(profile, entry) < 0)
			return fail_within("linux.seccomp.syscalls[%td]", entry - seccomp->syscalls.items);

	if (profile->notifies && text_empty(seccomp->listener_path))
		return fail("linux.seccomp: SCMP_ACT_NOTIFY needs a listenerPath");
	return 0;
}

void seccomp_profile_permit_nesting(struct seccomp_profile *profile)
{
	const struct seccomp_profile engine = *profile;
	const struct seccomp_rule nesting = {
		.names = strings_of("chroot", "clone", "mount", "pivot_root", "setdomainname", "sethostname", "setns",
				    "umount2", "unshare"),
		.action = SCMP_ACT_ALLOW,
	};

	/* If a profile that allows by default refuses one of these calls, its author meant that. */
	if (profile->default_action == SCMP_ACT_ALLOW)
		return;

	profile->rules = (__typeof__(profile->rules)){ 0 };
	list_push(&profile->rules, nesting);
	list_append(&profile->rules, engine.rules);
}

/* The other architectures whose programs this machine can run. */
#if defined(__x86_64__)
static const uint32_t compatible[] = { SCMP_ARCH_X86, SCMP_ARCH_X32 };
#else
static const uint32_t compatible[] = { SCMP_ARCH_ARM };
#endif

bool seccomp_profile_covers(const struct seccomp_profile *profile, uint32_t architecture)
{
	array_each (other, compatible)
		list_each (named, profile->architectures)
			if (*named == architecture && *other == architecture)
				return true;
	return architecture == seccomp_arch_native();
}

/* libseccomp returns a negative error number. This moves that number to errno. */
static int with_errno(int result)
{
	errno = -result;
	return result;
}

static int add_rule(scmp_filter_ctx context, const struct seccomp_rule *rule, const char *name)
{
	int call = seccomp_syscall_resolve_name(name);

	if (call == __NR_SCMP_ERROR)
		return 0;

	unsigned count = (unsigned)rule->conditions.count;
	if (with_errno(seccomp_rule_add_array(context, rule->action, call, count, rule->conditions.items)) == 0)
		return 0;
	if (errno == EEXIST)
		return fail("two rules give %s different actions for the same arguments", name);
	return fail_errno("add a rule for %s", name);
}

static int export_program(scmp_filter_ctx context, struct sock_fprog *program)
{
	struct bytes code;

	cleanup_fd int fd = memfd_create("seccomp", MFD_CLOEXEC);
	if (fd < 0 || with_errno(seccomp_export_bpf(context, fd)) < 0 || lseek(fd, 0, SEEK_SET) < 0)
		return fail_errno("compile the filter");
	if (fd_read_all(fd, "the filter", BPF_MAXINSNS * sizeof(struct sock_filter), &code) < 0)
		return -1;

	*program = (struct sock_fprog){ (unsigned short)(code.size / sizeof(struct sock_filter)),
					(struct sock_filter *)code.data };
	return 0;
}

static int compile_in(scmp_filter_ctx context, const struct seccomp_profile *profile, struct sock_fprog *program)
{
	array_each (other, compatible)
		if (seccomp_profile_covers(profile, *other) && with_errno(seccomp_arch_add(context, *other)) < 0)
			return fail_errno("add an architecture");

	list_each (rule, profile->rules)
		list_each (name, rule->names)
			if (add_rule(context, rule, *name) < 0)
				return -1;
	return export_program(context, program);
}

int seccomp_library_compile(const struct seccomp_profile *profile, struct sock_fprog *program)
{
	/* API level 6 is that of Linux 5.7. Setting the level saves libseccomp from probing the kernel. */
	seccomp_api_set(6);

	scmp_filter_ctx context = seccomp_init(profile->default_action);
	if (!context)
		return fail("libseccomp could not create a filter (seccomp_init failed)");

	int result = compile_in(context, profile, program);
	seccomp_release(context);
	return result;
}
