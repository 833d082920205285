#include "linux/passwd.h"

#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>

#include "linux/root_path.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/text.h"

enum {
	PASSWD_SIZE_MAX = 16 << 20,
	FIELD_UID = 2,
	FIELD_HOME = 5,
};

/* Not fgetpwent, which reads an empty or negative number as an id. */
const char *passwd_find_home(struct bytes passwd, uid_t uid)
{
	char *rest = arena_copy(passwd.data, passwd.size);

	for (char *line; (line = strsep(&rest, "\r\n"));) {
		const char *fields[FIELD_HOME + 1];
		uint64_t number;

		array_each (field, fields)
			*field = strsep(&line, ":");
		if (fields[FIELD_HOME] && fields[0][0] != '#' &&
		    text_to_number(fields[FIELD_UID], UINT32_MAX, &number) && number == uid)
			return *fields[FIELD_HOME] ? fields[FIELD_HOME] : NULL;
	}
	return NULL;
}

const char *passwd_home(int root, uid_t uid)
{
	struct bytes passwd;
	struct stat status;

	/*
	 * Look before opening: merely opening a device can act on it, and reading /proc/kmsg, which has no size, drains
	 * it.
	 */
	cleanup_fd int found = root_path_open(root, "/etc/passwd", O_PATH);
	if (found < 0 || fstat(found, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
		return NULL;

	cleanup_fd int fd = root_path_open(root, "/etc/passwd", O_RDONLY | O_NONBLOCK | O_NOCTTY);
	if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
	    fd_read_all(fd, "/etc/passwd", PASSWD_SIZE_MAX, &passwd) < 0)
		return NULL;
	return passwd_find_home(passwd, uid);
}

struct passwd_users passwd_host_users(void)
{
	struct passwd_users users = { 0 };
	FILE *file = fopen("/etc/passwd", "re");

	if (!file)
		return users;
	for (const struct passwd *user; (user = fgetpwent(file));)
		list_push(&users,
			  (struct passwd_user){ arena_strdup(user->pw_name),
						user->pw_dir ? arena_strdup(user->pw_dir) : NULL, user->pw_uid });
	(void)fclose(file);
	return users;
}
