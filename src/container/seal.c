/*
 * A process that enters a container can be made to execute /proc/self/exe, and the container can then
 * write to that file (CVE-2019-5736). So those commands run from a copy in memory that cannot change.
 */
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>

#include "container/container.h"
#include "util/cleanup.h"
#include "util/fail.h"

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U
#endif

#define SEALS (F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE)

size_t container_loaded_size(void)
{
	const ElfW(Phdr) *segments = (const ElfW(Phdr) *)getauxval(AT_PHDR); /* NOLINT(performance-no-int-to-ptr) */
	size_t size = 0;

	for (size_t i = 0; i < getauxval(AT_PHNUM); i++)
		if (segments[i].p_offset + segments[i].p_filesz > size)
			size = segments[i].p_offset + segments[i].p_filesz;
	return size;
}

static int sealed_copy(int original)
{
	const unsigned flags = MFD_CLOEXEC | MFD_ALLOW_SEALING;

	/* MFD_EXEC came with Linux 6.3. */
	cleanup_fd int copy = memfd_create("agent-runc", flags | MFD_EXEC);
	if (copy < 0 && errno == EINVAL)
		copy = memfd_create("agent-runc", flags);
	if (copy < 0)
		return -1;

	for (size_t left = container_loaded_size(); left > 0;) {
		ssize_t count = sendfile(copy, original, NULL, left);
		if (count <= 0)
			return -1;
		left -= (size_t)count;
	}
	return fcntl(copy, F_ADD_SEALS, SEALS) < 0 ? -1 : take_fd(&copy);
}

int container_seal_self(char **argv)
{
	cleanup_fd int self = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	if (self < 0)
		return fail_errno("open /proc/self/exe");

	int seals = fcntl(self, F_GET_SEALS);
	if (seals >= 0 && (seals & SEALS) == SEALS) {
		prctl(PR_SET_NAME, "agent-runc");
		return 0;
	}

	cleanup_fd int copy = sealed_copy(self);
	if (copy >= 0)
		fexecve(copy, argv, environ);
	return fail_errno("run from a sealed copy of this program (vm.memfd_noexec must be below 2)");
}
