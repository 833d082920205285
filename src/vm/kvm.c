#include "vm/kvm.h"

#include <fcntl.h>

#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"
#include "vm/boot.h"
#include "vm/qemu.h"

#define WORKS "works"

enum {
	TRIAL_SECONDS = 4,
	VERDICT_SIZE_MAX = 4096,
};

/* Outside any jail, since this guest has no devices and runs nothing but our own code. */
static const char *try_boot(const struct vm_parts *parts, const char *files, int initramfs)
{
	struct program qemu = qemu_for_trial(parts->qemu, path_join(files, "kernel"), initramfs);
	struct bytes console;

	qemu.timeout = TRIAL_SECONDS;
	if (program_run(&qemu, &console) == 0)
		return strstr(console.data, VM_PROBE_ANSWER) ? WORKS : "a guest crashed under it";
	if (errno == ETIMEDOUT)
		return arena_printf("no guest booted under it within %d s", TRIAL_SECONDS);
	return arena_strdup(fail_message());
}

/* The file holds the id of the host's boot, and then the verdict. */
static const char *verdict(const struct vm_parts *parts, const char *files, const char *path)
{
	struct bytes boot, kept;

	if (file_read(AT_FDCWD, "/proc/sys/kernel/random/boot_id", VERDICT_SIZE_MAX, &boot) < 0)
		return NULL;
	if (file_read(AT_FDCWD, path, VERDICT_SIZE_MAX, &kept) == 0 && text_after(kept.data, boot.data))
		return kept.data + boot.size;

	cleanup_fd int initramfs = vm_initramfs(path_join(files, "modules.cpio"));
	if (initramfs < 0)
		return NULL;

	const char *record = arena_printf("%s%s", boot.data, try_boot(parts, files, initramfs));
	return file_replace(AT_FDCWD, path, record, strlen(record), 0600) < 0 ? NULL : record + boot.size;
}

int vm_kvm_check(const struct vm_parts *parts)
{
	cleanup_fd int device = open(VM_KVM_DEVICE, O_RDWR | O_CLOEXEC);
	if (device < 0 && errno == EACCES)
		return fail("you may not open " VM_KVM_DEVICE "; join the group that owns it");
	if (device < 0)
		return fail_errno("open " VM_KVM_DEVICE);

	const char *files = vm_boot_files(parts);
	const char *path = files ? path_join(files, "kvm") : NULL;
	const char *found = path ? verdict(parts, files, path) : NULL;
	if (!found)
		return -1;
	return streq(found, WORKS) ? 0 : fail("%s; to try it again, remove %s", found, path);
}
