#include "jail/dropped.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "jail/tools.h"
#include "linux/mount/options.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/path.h"
#include "util/text.h"

enum {
	NAMED_MAX = 8
};

struct scan {
	const struct jail *jail;
	struct timespec start;
	struct strings named;
	size_t unnamed;
};

static void note(struct scan *scan, const char *path)
{
	const char *in_home = path_below(path, scan->jail->home);

	list_each (line, tools_quiet)
		list_each (pattern, line->subjects)
			if (in_home && fnmatch(*pattern, path_join("~", in_home), 0) == 0)
				return;
	if (scan->named.count == NAMED_MAX)
		scan->unnamed++;
	else
		list_push(&scan->named, in_home ? path_join("~", in_home) : path);
}

/* The jail's own mount at `path`, else one below it, else NULL. */
static const struct oci_mount *own_mount_at(const struct jail *jail, const char *path)
{
	const struct oci_mount *found = NULL;

	list_each (mount, jail->config.mounts) {
		if (streq(mount->destination, path))
			return mount;
		if (!found && path_below(mount->destination, path))
			found = mount;
	}
	return found;
}

/* A file that the jail made has its source's modification time or none, so a later time means a write. */
static bool was_rewritten(const struct scan *scan, int directory, const char *name)
{
	struct stat status;

	return fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       clock_nanoseconds(status.st_mtim) >= clock_nanoseconds(scan->start);
}

/* Whether something that is not worth reporting may lie below `path`. */
static bool leads_to_quiet_path(const struct jail *jail, const char *path)
{
	list_each (line, tools_quiet)
		list_each (pattern, line->subjects)
			if (!text_empty(path_below(path_join(jail->home, *pattern + strlen("~/")), path)))
				return true;
	return false;
}

/* Enters only the directories on the way to a mount or a quiet path, so the sandbox cannot choose the depth. */
static void scan_directory(struct scan *scan, int directory, const char *path)
{
	cleanup_dir DIR *dir = dir_open(directory, ".");

	for (const struct dirent *entry; dir && (entry = dir_next(dir));) {
		const char *child = path_join(path, entry->d_name);
		const struct oci_mount *ours = own_mount_at(scan->jail, child);
		bool on_the_way = ours ? !streq(ours->destination, child)
				       : entry->d_type == DT_DIR && leads_to_quiet_path(scan->jail, child);

		if (on_the_way) {
			cleanup_fd int below = openat(directory, entry->d_name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
			scan_directory(scan, below, child);
		} else if (!ours || (mount_is_made_file(ours) && was_rewritten(scan, directory, entry->d_name))) {
			note(scan, child);
		}
	}
}

void dropped_report(const struct jail *jail, struct watched_mounts watched, struct timespec start)
{
	struct scan scan = { .jail = jail, .start = start };

	list_each (mount, watched)
		if (path_below(mount->destination, jail->home))
			scan_directory(&scan, mount->written, mount->destination);
	if (scan.named.count)
		warning("dropped what was written outside the project: %s%s", strings_join(scan.named, ", "),
			scan.unnamed ? arena_printf(" and %zu more", scan.unnamed) : "");
}
