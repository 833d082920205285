/*
 * Landlock's scopes are used only for what no namespace isolates. Each exec is a Landlock domain of its own, so a scope
 * also cuts an exec off from the container's other processes.
 */
#include "linux/landlock.h"

#include <linux/landlock.h> /* NOLINT(readability-duplicate-include): one is ours, one the kernel's */
#include <sys/stat.h>
#include <sys/syscall.h>

#include "util/cleanup.h"
#include "util/fail.h"

/* The values are written out, since distributions' headers lag behind their kernels. */
enum right {
	EXECUTE = 1 << 0,
	WRITE_FILE = 1 << 1,
	READ_FILE = 1 << 2,
	READ_DIRECTORY = 1 << 3,
	REMOVE_AND_MAKE = 0x1ff << 4,
	REFER = 1 << 13,
	TRUNCATE = 1 << 14,
	IOCTL_DEVICE = 1 << 15,
	CONNECT_UNIX = 1 << 16,

	READING = EXECUTE | READ_FILE | READ_DIRECTORY,
	WRITING = CONNECT_UNIX - 1,
	DIRECTORIES_ONLY = READ_DIRECTORY | REMOVE_AND_MAKE | REFER,
};

/* ABI 1 is not used, because without REFER no file could move from one directory to another. */
static const struct {
	long abi;
	unsigned rights;
} versions[] = {
	{ 2, READING | WRITE_FILE | REMOVE_AND_MAKE | REFER },
	{ 3, TRUNCATE },
	{ 5, IOCTL_DEVICE },
	{ 9, CONNECT_UNIX },
};

enum {
	SCOPES_ABI = 6,
	SCOPE_ABSTRACT_SOCKETS = 1 << 0,
};

struct ruleset_attributes {
	uint64_t files, network, scopes;
};

struct ruleset {
	int fd;
	uint64_t handled;
};

long landlock_version(void)
{
	return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

static struct ruleset_attributes supported_attributes(const struct oci_landlock *paths, long abi)
{
	struct ruleset_attributes wanted = { 0 };

	array_each (version, versions)
		if (abi >= version->abi)
			wanted.files |= version->rights;
	if (abi >= SCOPES_ABI && paths->own_abstract_sockets)
		wanted.scopes = SCOPE_ABSTRACT_SOCKETS;
	return wanted;
}

static int permit(const struct ruleset *ruleset, int fd, unsigned rights)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		return -1;
	if (!S_ISDIR(status.st_mode))
		rights &= ~(unsigned)DIRECTORIES_ONLY;
	if (!(rights & ruleset->handled))
		return 0;

	const struct landlock_path_beneath_attr rule = { rights & ruleset->handled, fd };
	return (int)syscall(SYS_landlock_add_rule, ruleset->fd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

static int permit_paths(const struct ruleset *ruleset, struct strings paths, unsigned rights)
{
	list_each (path, paths) {
		cleanup_fd int fd = open(*path, O_PATH | O_CLOEXEC);

		if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
			continue;
		/* EBADFD means a file such as a memfd, which Landlock does not restrict and takes no rule for. */
		if (fd < 0 || (permit(ruleset, fd, rights) < 0 && errno != EBADFD))
			return fail_errno("add a Landlock rule for %s", *path);
	}
	return 0;
}

/* Scripts reopen their streams through /dev/stdout and the like, which may lead to a file or terminal of the host. */
static void permit_standard_streams(const struct ruleset *ruleset)
{
	static const unsigned rights_of[O_ACCMODE + 1] = {
		[O_RDONLY] = READ_FILE,
		[O_WRONLY] = WRITE_FILE | TRUNCATE,
		[O_RDWR] = READ_FILE | WRITE_FILE | TRUNCATE | IOCTL_DEVICE,
	};

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		int flags = fcntl(fd, F_GETFL);
		struct stat status;

		/* A directory is skipped, since a rule would expose all below it. A pipe fails, but needs no rule. */
		if (flags >= 0 && fstat(fd, &status) == 0 && !S_ISDIR(status.st_mode))
			(void)permit(ruleset, fd, rights_of[flags & O_ACCMODE]);
	}
}

int landlock_restrict(const struct oci_landlock *paths)
{
	if (!paths)
		return 0;

	/* These errors mean that Landlock is not built in, is disabled, or is blocked by an outer seccomp filter. */
	const long abi = landlock_version();
	if (abi < 0 && errno != ENOSYS && errno != EOPNOTSUPP && errno != EPERM)
		return fail_errno("read the kernel's Landlock ABI version");

	const struct ruleset_attributes wanted = supported_attributes(paths, abi);
	if (!wanted.files)
		return 0;

	cleanup_fd int fd = (int)syscall(SYS_landlock_create_ruleset, &wanted, sizeof(wanted), 0);
	if (fd < 0)
		return fail_errno("create a Landlock ruleset");

	const struct ruleset ruleset = { fd, wanted.files };
	if (permit_paths(&ruleset, paths->read_only, READING) < 0 ||
	    permit_paths(&ruleset, paths->writable, WRITING) < 0 ||
	    permit_paths(&ruleset, paths->sockets, CONNECT_UNIX) < 0)
		return -1;
	permit_standard_streams(&ruleset);

	if (syscall(SYS_landlock_restrict_self, fd, 0) < 0)
		return fail_errno("enforce the Landlock ruleset");
	return 0;
}
