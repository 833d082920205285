#include "project/review/trash.h"

#include <fcntl.h>
#include <stdio.h>

#include "util/cleanup.h"
#include "util/random.h"
#include "util/untrusted.h"

/* Moves each subdirectory up into the trash, so that no depth costs descriptors or stack. */
static int remove_one_level(int trash, const char *name)
{
	struct strings names;

	if (unlinkat(trash, name, 0) == 0 || unlinkat(trash, name, AT_REMOVEDIR) == 0)
		return 0;

	cleanup_fd int directory = untrusted_open(trash, name, O_PATH | O_DIRECTORY);
	if (directory < 0 || dir_list(directory, ".", &names) < 0)
		return -1;
	list_each (child, names)
		if (unlinkat(directory, *child, 0) < 0 && unlinkat(directory, *child, AT_REMOVEDIR) < 0 &&
		    renameat(directory, *child, trash, random_name()) < 0)
			return -1;
	return unlinkat(trash, name, AT_REMOVEDIR);
}

static int empty_trash(int trash)
{
	struct strings names;

	do {
		if (dir_list(trash, ".", &names) < 0)
			return -1;
		list_each (name, names)
			if (remove_one_level(trash, *name) < 0)
				return -1;
	} while (names.count);
	return 0;
}

int trash_dispose(int trash, int at, const char *name)
{
	return renameat(at, name, trash, random_name()) < 0 && errno != ENOENT ? -1 : empty_trash(trash);
}
