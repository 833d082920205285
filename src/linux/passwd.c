#include "linux/passwd.h"

#include "linux/mount/root_path.h"
#include "util/look.h"

enum {
	PASSWD_SIZE_MAX = 16 << 20,
	FIELD_UID = 2,
	FIELD_HOME = 5,
};

/* fgetpwent is not used, because it accepts an empty or negative number as an id. */
static struct passwd_users users_in(struct bytes passwd)
{
	struct passwd_users users = { 0 };
	char *rest = arena_copy(passwd.data, passwd.size);

	while (rest) {
		char *line = strsep(&rest, "\r\n");
		const char *fields[FIELD_HOME + 1];
		uint64_t uid;

		array_each (field, fields)
			*field = strsep(&line, ":");
		if (!fields[FIELD_HOME] || fields[0][0] == '#' || !text_to_number(fields[FIELD_UID], UINT32_MAX, &uid))
			continue;

		const char *home = *fields[FIELD_HOME] ? fields[FIELD_HOME] : NULL;
		list_push(&users, (struct passwd_user){ fields[0], home, (uid_t)uid });
	}
	return users;
}

const char *passwd_find_home(struct bytes passwd, uid_t uid)
{
	struct passwd_users users = users_in(passwd);

	list_each (user, users)
		if (user->uid == uid)
			return user->home;
	return NULL;
}

static struct bytes read_below(int root)
{
	struct bytes passwd;
	struct stat status;

	/*
	 * The file is examined before it is opened for reading. An image could make it a device, which opening can
	 * affect, or a link to /proc/kmsg, which has the size 0 and which reading would drain.
	 */
	cleanup_fd int found = root_path_open(root, "/etc/passwd", O_PATH);
	if (found < 0 || fstat(found, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
		return bytes_from("");

	cleanup_fd int fd = root_path_open(root, "/etc/passwd", O_RDONLY | O_NONBLOCK | O_NOCTTY);
	if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
	    fd_read_all(fd, "/etc/passwd", PASSWD_SIZE_MAX, &passwd) < 0)
		return bytes_from("");
	return passwd;
}

const char *passwd_home(int root, uid_t uid)
{
	return passwd_find_home(read_below(root), uid);
}

struct passwd_users passwd_users_below(int root)
{
	return users_in(read_below(root));
}

int passwd_host_users(struct passwd_users *users)
{
	static char *text; /* on the heap, since a loop may release the arena */
	static int error;
	struct bytes passwd;

	if (!text && !error) {
		text = look_read(AT_FDCWD, "/etc/passwd", PASSWD_SIZE_MAX, &passwd) < 0 ? NULL : strdup(passwd.data);
		error = text ? 0 : errno;
	}
	errno = error;
	if (!text)
		return fail_errno("read /etc/passwd");
	*users = users_in(bytes_from(text));
	return 0;
}
