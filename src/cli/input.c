#include "cli/input.h"

#include <fcntl.h>

#include "util/cleanup.h"
#include "util/fail.h"
#include "util/text.h"

int input_json(const struct json_type *type, const char *file, void *value)
{
	bool standard = streq(file, "-");
	const char *name = standard ? "standard input" : file;
	struct bytes text;

	cleanup_fd int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(file, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return fail_errno("open %s", name);
	if (fd_read_all(fd, name, JSON_SIZE_MAX, &text) < 0)
		return -1;
	return json_decode(type, text, value) < 0 ? fail_within("%s", name) : 0;
}
