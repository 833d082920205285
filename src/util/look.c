#include "util/look.h"

int look_failed(const char *path)
{
	switch (errno) {
	case ENOENT:
	case ENOTDIR:
	case ELOOP:
	case ENAMETOOLONG:
	case EACCES:
	case EPERM:
	case ENOTCONN: /* a FUSE mount whose server has gone */
	case ESTALE:
		return 0;
	default:
		return fail_errno("look at %s", path);
	}
}

int look_status(int at, const char *path, struct stat *status, int flags)
{
	struct stat unused;

	if (fstatat(at, path, status ?: &unused, flags) < 0)
		return look_failed(path);
	return 1;
}

int look_read(int at, const char *path, size_t limit, struct bytes *content)
{
	if (file_read(at, path, limit, content) == 0)
		return 1;

	/* A directory, a FIFO or a device gives EINVAL, and a socket gives ENXIO. */
	*content = bytes_from("");
	if (errno == EINVAL || errno == ENXIO)
		return 0;
	return look_failed(path);
}

int look_list(int at, const char *path, struct strings *names)
{
	if (dir_list(at, path, names) == 0)
		return 1;
	*names = (struct strings){ 0 };
	return look_failed(path);
}

int look_real(const char *path, const char **real)
{
	*real = path_real(path);
	return *real ? 1 : look_failed(path);
}
