/* Checks each thing that isolation=vm needs of this host, for the doctor. */
#include "vm/boot.h"
#include "vm/kvm.h"
#include "vm/vm.h"

/* Adds the outcome of a check to the list, and returns whether the need is met. */
static bool note(struct vm_needs *needs, const char *name, int result, const char *found)
{
	list_push(needs,
		  (struct vm_need){ name, result == 0, .detail = result == 0 ? found : arena_strdup(fail_message()) });
	return result == 0;
}

struct vm_needs vm_needs(const char *kernel)
{
	struct vm_needs needs = { 0 };
	struct vm_parts parts = { 0 };
	const struct vm_tools tools = vm_tools_of(&parts);
	bool whole = note(&needs, "build", vm_check_this_program(), "static, for x86-64");

	list_each (tool, tools)
		whole &= note(&needs, tool->package, vm_find_tool(&parts, tool), "installed");

	int result = vm_find_kernel(&parts, kernel);
	if (result == 0 && whole && !vm_boot_files(&parts))
		result = -1;
	if (note(&needs, "kernel", result, parts.kernel.image) && whole) {
		note(&needs, "KVM", vm_kvm_check(&parts), "a guest boots");
		needs.items[needs.count - 1].optional = true;
	}
	return needs;
}
