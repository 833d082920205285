#include "vm/parts.h"

#include <glob.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include "policy/host/writable.h"
#include "util/program.h"

/* Where distributions put the image of a release. */
static const char *const image_places[][2] = { { "/boot/vmlinuz-", "" }, { "/lib/modules/", "/vmlinuz" } };

const char *vm_trusted_path(const struct vm_parts *parts, const char *path)
{
	struct host_path found;

	if (host_path_inspect(path, &found) < 0)
		return NULL;

	/* A directory is also unsafe if a writable path lies inside it. */
	bool safe = !write_access_any(parts->writable, &found);
	list_each (writable, parts->writable)
		safe = safe && !path_below(*writable, found.real);
	if (!safe)
		return fail_null("the sandbox could change %s, which isolation=vm relies on; keep it, and each link on "
				 "the way to it, outside the project and every rw path",
				 path);
	return found.real;
}

const char *vm_find_program(const struct vm_parts *parts, const char *name, const char *package)
{
	const char *path = program_find(name);

	if (!path)
		return fail_null("isolation=vm needs the program %s; install the package %s", name, package);
	return vm_trusted_path(parts, path) ? path : NULL;
}

struct vm_tools vm_tools_of(struct vm_parts *parts)
{
	struct vm_tools tools = { 0 };

	list_push(&tools, (struct vm_tool){ "qemu-system-x86_64", "qemu-system-x86", &parts->qemu });
	list_push(&tools, (struct vm_tool){ "modprobe", "kmod", &parts->modprobe });
	list_push(&tools, (struct vm_tool){ "mkfs.ext4", "e2fsprogs", &parts->mkfs });
	return tools;
}

int vm_find_tool(const struct vm_parts *parts, const struct vm_tool *tool)
{
	*tool->path = vm_find_program(parts, tool->name, tool->package);
	return *tool->path ? 0 : -1;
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

	kernel->modules = vm_trusted_path(parts, directory);
	if (!kernel->modules)
		return -1;
	kernel->release = path_name(kernel->modules);
	if (!text_ends_with(path_parent(kernel->modules), "/lib/modules"))
		return fail("the modules of %s must lie in a directory lib/modules/RELEASE", kernel->image);
	return 0;
}

int vm_find_kernel(struct vm_parts *parts, const char *named)
{
	const char *image = named ? named : installed_image();

	if (!image)
		return fail("isolation=vm needs a kernel, and /boot has none; install your distribution's, or "
			    "name one with the key vm-kernel");
	if (access(image, R_OK) < 0)
		return fail("isolation=vm cannot read the kernel %s (%s); name a readable one with the key vm-kernel",
			    image, strerror(errno));
	parts->kernel.image = vm_trusted_path(parts, image);
	return parts->kernel.image ? find_modules(parts) : -1;
}

/* This program is the guest's first process, and has no libraries there. */
int vm_check_this_program(void)
{
#ifndef __x86_64__
	return fail("isolation=vm is only for x86-64 so far");
#endif
	return getauxval(AT_BASE) ? fail("isolation=vm needs a build without --disable-static-runtime") : 0;
}

int vm_parts_find(struct vm_parts *parts, struct strings writable, const char *kernel)
{
	const struct vm_tools tools = vm_tools_of(parts);

	*parts = (struct vm_parts){ .writable = writable };
	if (vm_check_this_program() < 0)
		return -1;
	list_each (tool, tools)
		if (vm_find_tool(parts, tool) < 0)
			return -1;
	return vm_find_kernel(parts, kernel);
}
