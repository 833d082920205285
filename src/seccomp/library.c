#include "seccomp/library.h"

#include <sys/mman.h>

#include "util/cleanup.h"
#include "util/fail.h"
#include "util/file.h"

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

/* libseccomp returns negative error numbers. */
static bool failed(int result)
{
	errno = -result;
	return result < 0;
}

static int add_rule(scmp_filter_ctx context, const struct seccomp_rule *rule, const char *name)
{
	int call = seccomp_syscall_resolve_name(name);

	if (call == __NR_SCMP_ERROR ||
	    !failed(seccomp_rule_add_array(context, rule->action, call, (unsigned)rule->conditions.count,
					   rule->conditions.items)))
		return 0;
	if (errno == EEXIST)
		return fail("two rules give %s different actions for the same arguments", name);
	return fail_errno("add a rule for %s", name);
}

static int export_program(scmp_filter_ctx context, struct sock_fprog *program)
{
	struct bytes code;

	cleanup_fd int fd = memfd_create("seccomp", MFD_CLOEXEC);
	if (fd < 0 || failed(seccomp_export_bpf(context, fd)) || lseek(fd, 0, SEEK_SET) < 0)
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
		if (seccomp_profile_covers(profile, *other) && failed(seccomp_arch_add(context, *other)))
			return fail_errno("add an architecture");

	list_each (rule, profile->rules)
		list_each (name, rule->names)
			if (add_rule(context, rule, *name) < 0)
				return -1;
	return export_program(context, program);
}

int seccomp_library_compile(const struct seccomp_profile *profile, struct sock_fprog *program)
{
	/* Level 6 is Linux 5.7. Told so, libseccomp does not probe the kernel. */
	seccomp_api_set(6);

	scmp_filter_ctx context = seccomp_init(profile->default_action);
	if (!context)
		return fail("libseccomp could not start a filter");

	int result = compile_in(context, profile, program);
	seccomp_release(context);
	return result;
}
