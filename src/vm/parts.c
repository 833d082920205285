#include "vm/parts.h"

#include <errno.h>
#include <glob.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "jail/file_tree.h"
#include "jail/trail.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/program.h"
#include "util/text.h"
#include "vm/boot.h"
#include "vm/kvm.h"
#include "vm/vm.h"

static const struct tool {
	const char *name, *package;
	size_t member;
} tools[] = {
	{ "qemu-system-x86_64", "qemu-system-x86", offsetof(struct vm_parts, qemu) },
	{ "modprobe", "kmod", offsetof(struct vm_parts, modprobe) },
	{ "mkfs.ext4", "e2fsprogs", offsetof(struct vm_parts, mkfs) },
};

/* Where distributions put the image of a release. */
static const char *const image_places[][2] = { { "/boot/vmlinuz-", "" }, { "/lib/modules/", "/vmlinuz" } };

const char *vm_part_beyond_reach(const struct vm_parts *parts, const char *path)
{
	struct trail trail;
	bool safe = trail_follow(parts->jail, path, &trail) && !jail_can_write(parts->jail, trail.end);

	list_each (writable, parts->jail->writable)
		safe = safe && !path_below(*writable, trail.end);
	if (!safe)
		return fail_null("the sandbox could change %s, which isolation=vm relies on; keep it, and each link on "
				 "the way to it, outside the project and every rw path",
				 path);
	return trail.end;
}

const char *vm_find_program(const struct vm_parts *parts, const char *name, const char *package)
{
	const char *path = program_find(name);

	if (!path)
		return fail_null("isolation=vm needs the program %s; install the package %s", name, package);
	return vm_part_beyond_reach(parts, path) ? path : NULL;
}

static int find_tool(struct vm_parts *parts, const struct tool *tool)
{
	const char **path = (const char **)((char *)parts + tool->member);

	*path = vm_find_program(parts, tool->name, tool->package);
	return *path ? 0 : -1;
}

static const char *newest_image(const char *release)
{
	const char *newest = NULL;
	glob_t found;

	array_each (place, image_places) {
		if (newest || glob(arena_printf("%s%s%s", (*place)[0], release, (*place)[1]), 0, NULL, &found))
			continue;
		for (size_t i = 0; i < found.gl_pathc; i++)
			if (!newest || strverscmp(found.gl_pathv[i], newest) > 0)
				newest = arena_strdup(found.gl_pathv[i]);
		globfree(&found);
	}
	return newest;
}

static const char *installed_image(void)
{
	struct utsname host;
	const char *running = uname(&host) == 0 ? newest_image(host.release) : NULL;

	return running ? running : newest_image("[0-9]*");
}

/* ROOT/boot/vmlinuz-RELEASE has ROOT/lib/modules/RELEASE. Any other image lies among its modules. */
static int find_modules(struct vm_parts *parts)
{
	struct vm_kernel *kernel = &parts->kernel;
	const char *directory = path_parent(kernel->image);
	const char *release = text_after(path_name(kernel->image), "vmlinuz-");

	if (release)
		directory = path_join(path_parent(directory), path_join("lib/modules", release));
	if (access(path_join(directory, "modules.dep"), R_OK) < 0)
		return fail_errno("the kernel %s needs its modules in %s", kernel->image, directory);

	kernel->modules = vm_part_beyond_reach(parts, directory);
	if (!kernel->modules)
		return -1;
	kernel->release = path_name(kernel->modules);
	if (!text_ends_with(path_parent(kernel->modules), "/lib/modules"))
		return fail("the modules of %s must lie in a directory lib/modules/RELEASE", kernel->image);
	return 0;
}

static int find_kernel(struct vm_parts *parts, const char *named)
{
	const char *image = named ? named : installed_image();

	if (!image)
		return fail("isolation=vm needs a kernel, and /boot has none; install your distribution's, or "
			    "name one with the key vm-kernel");
	if (access(image, R_OK) < 0)
		return fail("isolation=vm cannot read the kernel %s (%s); name a readable one with the key vm-kernel",
			    image, strerror(errno));
	parts->kernel.image = vm_part_beyond_reach(parts, image);
	return parts->kernel.image ? find_modules(parts) : -1;
}

/* This program is the guest's first process, and has no libraries there. */
static int check_this_program(void)
{
#ifndef __x86_64__
	return fail("isolation=vm is only for x86-64 so far");
#endif
	return getauxval(AT_BASE) ? fail("isolation=vm needs a build without --disable-static-runtime") : 0;
}

int vm_parts_find(struct vm_parts *parts, const struct jail *jail)
{
	*parts = (struct vm_parts){ .jail = jail };
	if (check_this_program() < 0)
		return -1;
	array_each (tool, tools)
		if (find_tool(parts, tool) < 0)
			return -1;
	return find_kernel(parts, jail->policy.vm_kernel.text);
}

static bool note(struct vm_needs *needs, const char *name, int result, const char *found)
{
	list_push(needs,
		  (struct vm_need){ name, result == 0, .detail = result == 0 ? found : arena_strdup(fail_message()) });
	return result == 0;
}

struct vm_needs vm_needs(const char *kernel)
{
	struct vm_needs needs = { 0 };
	struct vm_parts parts = { .jail = arena_new(struct jail) }; /* one that can write nothing */
	bool whole = note(&needs, "build", check_this_program(), "static, for x86-64");

	array_each (tool, tools)
		whole &= note(&needs, tool->package, find_tool(&parts, tool), "installed");

	int result = find_kernel(&parts, kernel);
	if (result == 0 && whole && !vm_boot_files(&parts))
		result = -1;
	if (note(&needs, "kernel", result, parts.kernel.image) && whole) {
		note(&needs, "KVM", vm_kvm_check(&parts), "a guest boots");
		needs.items[needs.count - 1].optional = true;
	}
	return needs;
}
