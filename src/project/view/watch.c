#include "project/view/watch.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <search.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/statfs.h>

#include "util/arena.h"
#include "util/file.h"
#include "util/text.h"

enum {
	EVENTS = IN_CREATE | IN_DELETE | IN_MOVE | IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE | IN_MOVE_SELF,
	OPTIONS = IN_ONLYDIR | IN_DONT_FOLLOW | IN_EXCL_UNLINK,
	DEFAULT_USER_WATCHES = 8192,
};

static int inotify = -1;
static void *watches;
static uint64_t watches_left;

static int by_number(const void *a, const void *b)
{
	return ((const struct watch *)a)->number - ((const struct watch *)b)->number;
}

/* The limit is for each user, so half of it is left to the user's editor and to the sandbox's own watchers. */
int watches_begin(void)
{
	uint64_t limit = DEFAULT_USER_WATCHES;
	struct bytes text;

	if (file_read(AT_FDCWD, "/proc/sys/fs/inotify/max_user_watches", 32, &text) == 0)
		(void)text_to_number(strsep(&text.data, "\n"), UINT32_MAX, &limit);
	inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	watches_left = inotify < 0 ? 0 : limit / 2;
	return inotify;
}

static bool may_change_silently(const char *path)
{
	static const unsigned long types[] = { NFS_SUPER_MAGIC,  SMB_SUPER_MAGIC,  CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC,
					       CEPH_SUPER_MAGIC, FUSE_SUPER_MAGIC, V9FS_MAGIC,       AFS_FS_MAGIC };
	struct statfs status;

	if (statfs(path, &status) < 0)
		return true;
	array_each (type, types)
		if ((unsigned long)status.f_type == *type)
			return true;
	return false;
}

struct watch *watch_find(int number)
{
	struct watch **found = tfind(&(struct watch){ .number = number }, &watches, by_number);

	return found ? *found : NULL;
}

static void forget(struct watch *watch)
{
	tdelete(watch, &watches, by_number);
	watch->number = 0;
	watches_left++;
}

void watch_clear(struct watch *watch)
{
	if (!watch->number)
		return;
	inotify_rm_watch(inotify, watch->number);
	forget(watch);
}

int watch_set(struct watch *watch, int directory, const char *name)
{
	/* The server's working directory is /proc/self/fd. */
	const char *path = arena_printf("%d/%s", directory, name);
	const bool possible = (watches_left || watch->number) && !may_change_silently(path);
	const int number = possible ? inotify_add_watch(inotify, path, EVENTS | OPTIONS) : -1;

	if (number == watch->number)
		return 0;
	watch_clear(watch);
	if (number < 0)
		return -1;

	/* The host has moved a watched directory here, and we have not heard of it yet. */
	struct watch *previous = watch_find(number);
	if (previous)
		forget(previous);
	watch->number = number;
	watches_left--;
	if (!tsearch(watch, &watches, by_number))
		abort();
	return 0;
}
