#include "linux/procfs.h"

#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/vfs.h>

static int handle = -1;

int procfs(void)
{
	struct statfs status;

	if (handle >= 0)
		return handle;

	cleanup_fd int fd = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 || fstatfs(fd, &status) < 0)
		return fail_errno("open /proc");
	if (status.f_type != PROC_SUPER_MAGIC)
		return fail("/proc is not the kernel's procfs; mount it");
	handle = take_fd(&fd);
	return handle;
}

void procfs_close(void)
{
	close_fd(&handle);
}

int procfs_write(const char *path, const char *value)
{
	if (procfs() < 0)
		return -1;

	cleanup_fd int fd =
		file_open_resolved(handle, path, O_WRONLY, RESOLVE_BENEATH | RESOLVE_NO_XDEV | RESOLVE_NO_MAGICLINKS);
	if (fd < 0 || write(fd, value, strlen(value)) < 0)
		return fail_errno("write /proc/%s", path);
	return 0;
}

int procfs_open_link(pid_t pid, const char *name, int flags)
{
	if (procfs() < 0)
		return -1;

	int fd = openat(handle, arena_printf("%d/%s", pid, name), flags | O_CLOEXEC);
	if (fd < 0)
		return fail_errno("open /proc/%d/%s", pid, name);
	return fd;
}

const char *procfs_path_of(int fd)
{
	char path[PATH_MAX];
	ssize_t length = readlinkat(procfs(), arena_printf("self/fd/%d", fd), path, sizeof(path));

	return length > 0 ? arena_copy(path, (size_t)length) : "";
}

int procfs_start_time(pid_t pid, uint64_t *ticks)
{
	/* Fields are counted from the end of the process's name, since the name may hold any character. */
	enum {
		START_TIME_FIELD = 19,
		STAT_SIZE_MAX = 4096
	};
	struct bytes stat;

	if (procfs() < 0 || file_read(handle, arena_printf("%d/stat", pid), STAT_SIZE_MAX, &stat) < 0)
		return -1;

	const char *name_end = strrchr(stat.data, ')');
	struct strings fields = strings_split(name_end ? name_end + 1 : "", " ");
	if (fields.count <= START_TIME_FIELD || !text_to_number(fields.items[START_TIME_FIELD], UINT64_MAX, ticks))
		return fail("/proc/%d/stat has no start time", pid);
	return 0;
}
