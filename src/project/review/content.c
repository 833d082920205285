#include "project/review/content.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/sendfile.h>

#include "project/review/beneath.h"
#include "util/cleanup.h"

enum {
	BLOCK_SIZE = 64 << 10
};

static off_t next_data(int file, off_t from, off_t size)
{
	off_t at = lseek(file, from, SEEK_DATA);

	return at >= 0 ? at : errno == ENXIO ? size : from;
}

static bool files_are_equal(int a, int b)
{
	static char first[BLOCK_SIZE], second[BLOCK_SIZE];
	const off_t size = lseek(a, 0, SEEK_END);

	for (off_t at = 0; size >= 0; at += BLOCK_SIZE) {
		const off_t in_a = next_data(a, at, size), in_b = next_data(b, at, size);

		at = MIN(in_a, in_b);
		if (at >= size)
			return true;

		const ssize_t count = MIN(size - at, BLOCK_SIZE);
		if (pread(a, first, BLOCK_SIZE, at) != count || pread(b, second, BLOCK_SIZE, at) != count ||
		    memcmp(first, second, (size_t)count) != 0)
			break;
	}
	return false;
}

bool content_is_equal(int first, int second, const char *name)
{
	char one[PATH_MAX], other[PATH_MAX];

	const ssize_t length = readlinkat(first, name, one, sizeof(one));
	if (length >= 0)
		return readlinkat(second, name, other, sizeof(other)) == length &&
		       memcmp(one, other, (size_t)length) == 0;

	cleanup_fd int a = beneath_open_file(first, name);
	cleanup_fd int b = beneath_open_file(second, name);
	return a >= 0 && b >= 0 && files_are_equal(a, b);
}

int content_copy(int from, int to)
{
	const off_t size = lseek(from, 0, SEEK_END);

	for (off_t at = 0; (at = next_data(from, at, size)) < size;) {
		const off_t end = lseek(from, at, SEEK_HOLE);

		errno = EIO;
		if (end < 0 || lseek(to, at, SEEK_SET) < 0 || sendfile(to, from, &at, (size_t)(end - at)) <= 0)
			return -1;
	}
	return size < 0 ? -1 : ftruncate(to, size);
}
