/* The engine's filter, or our allowlist where it sent none, and our own denials on top of either. */
#include "policy/rules.h"
#include "policy/syscall_allowlist.h"

int rule_syscalls(struct plan *plan)
{
	const struct policy *policy = plan->policy;
	struct oci_config *config = plan->config;
	bool nested = policy->nested.number;

	if (!config->linux.seccomp) {
		config->linux.seccomp = syscall_allowlist(nested);
		changes_add(plan->changes, "syscalls", policy->layer,
			    "system calls are limited to the built-in allowlist");
	}

	config->sandbox.syscall_guard = true;
	config->sandbox.nested = nested;
	changes_add(plan->changes, "syscalls", policy->layer,
		    "no keyrings, bpf, io_uring, userfaultfd, perf events, terminal injection, setuid modes "
		    "or exotic sockets");
	changes_add(plan->changes, "nested", policy->nested.layer, "user namespaces are %s",
		    nested ? "permitted" : "denied");
	return 0;
}
