#include "vm/kvm.h"

#include "util/look.h"
#include "vm/boot.h"
#include "vm/qemu.h"
#include "vm/vm.h"

#define VERDICT_NAME "kvm"
#define WORKS "works"

enum {
	TRIAL_SECONDS = 4,
	VERDICT_SIZE_MAX = 4096,
};

/* The trial runs outside any jail, since its guest has no devices and runs nothing but our own code. */
static const char *try_boot(const struct vm_parts *parts, const char *files, int initramfs)
{
	struct program qemu = qemu_for_trial(parts->qemu, path_join(files, "kernel"), initramfs);
	struct bytes console;

	qemu.timeout = TRIAL_SECONDS;
	int result = program_run(&qemu, &console);
	if (result == 0)
		return strstr(console.data, VM_PROBE_ANSWER) ? WORKS : "a guest crashed under it";
	if (result == PROGRAM_TIMED_OUT)
		return arena_printf("no guest booted under it within %d s", TRIAL_SECONDS);
	return arena_strdup(fail_message());
}

/* The file holds the host's boot id, and then the verdict. *verdict is NULL if there is none from this boot. */
static int read_verdict(const char *files, struct bytes *boot_id, const char **verdict)
{
	struct bytes kept;

	if (file_read(AT_FDCWD, "/proc/sys/kernel/random/boot_id", VERDICT_SIZE_MAX, boot_id) < 0 ||
	    look_read(AT_FDCWD, path_join(files, VERDICT_NAME), VERDICT_SIZE_MAX, &kept) < 0)
		return -1;
	*verdict = text_after(kept.data, boot_id->data);
	return 0;
}

int vm_kvm_open(void)
{
	int device = open(VM_KVM_DEVICE, O_RDWR | O_CLOEXEC);

	if (device < 0 && errno == EACCES)
		return fail("open " VM_KVM_DEVICE ": permission denied; join the group that owns it");
	return device < 0 ? fail_errno("open " VM_KVM_DEVICE) : device;
}

int vm_kvm_check(const struct vm_parts *parts)
{
	const char *verdict;
	struct bytes boot_id;

	cleanup_fd int device = vm_kvm_open();
	if (device < 0)
		return -1;

	const char *files = vm_boot_files(parts);
	if (!files || read_verdict(files, &boot_id, &verdict) < 0)
		return -1;

	const char *path = path_join(files, VERDICT_NAME);
	if (!verdict) {
		cleanup_fd int initramfs = vm_initramfs(path_join(files, "modules.cpio"));
		if (initramfs < 0)
			return -1;
		verdict = try_boot(parts, files, initramfs);

		const char *record = arena_printf("%s%s", boot_id.data, verdict);
		if (file_replace(AT_FDCWD, path, record, strlen(record), 0600) < 0)
			return -1;
	}
	return streq(verdict, WORKS) ? 0 : fail("%s; to try it again, remove %s", verdict, path);
}

bool vm_kvm_is_usable(const char *files)
{
	cleanup_fd int device = vm_kvm_open();
	const char *verdict;
	struct bytes boot_id;

	return device >= 0 && read_verdict(files, &boot_id, &verdict) == 0 && streq(verdict, WORKS);
}
