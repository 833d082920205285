#include "jail/dropped.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "linux/mount/options.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/path.h"
#include "util/text.h"

enum {
	NAMED_MAX = 8
};

/* clang-format off */
/* Below the home. */
static const char *const unmissed[] = {
	".cache", ".cache/*", ".npm", ".npm/*", ".cargo/registry*", ".cargo/.*-cache*", ".rustup/*",
	".*history", ".lesshst", ".viminfo", ".wget-hsts",
};
/* clang-format on */

struct survey {
	const struct jail *jail;
	struct timespec start;
	struct strings named;
	size_t unnamed;
};

static void note(struct survey *survey, const char *path)
{
	const char *in_home = path_below(path, survey->jail->home);

	array_each (pattern, unmissed)
		if (in_home && fnmatch(*pattern, in_home, 0) == 0)
			return;
	if (survey->named.count == NAMED_MAX)
		survey->unnamed++;
	else
		list_push(&survey->named, in_home ? path_join("~", in_home) : path);
}

/* The jail's own mount at `path`, else one below it, else NULL. */
static const struct oci_mount *ours_at(const struct jail *jail, const char *path)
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

/* A made file has its source's time, or none. */
static bool was_rewritten(const struct survey *survey, int directory, const char *name)
{
	struct stat status;

	return fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       clock_nanoseconds(status.st_mtim) >= clock_nanoseconds(survey->start);
}

/* Goes only into directories that the jail made itself, so their depth bounds it. */
static void survey_directory(struct survey *survey, int directory, const char *path)
{
	cleanup_dir DIR *dir = dir_open(directory, ".");

	for (const struct dirent *entry; dir && (entry = dir_next(dir));) {
		const char *child = path_join(path, entry->d_name);
		const struct oci_mount *ours = ours_at(survey->jail, child);

		if (ours && !streq(ours->destination, child)) {
			cleanup_fd int below = openat(directory, entry->d_name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
			survey_directory(survey, below, child);
		} else if (!ours || (mount_is_made_file(ours) && was_rewritten(survey, directory, entry->d_name))) {
			note(survey, child);
		}
	}
}

void dropped_report(const struct jail *jail, struct watched_mounts watched, struct timespec start)
{
	struct survey survey = { .jail = jail, .start = start };

	list_each (mount, watched)
		if (path_below(mount->destination, jail->home))
			survey_directory(&survey, mount->written, mount->destination);
	if (survey.named.count)
		warning("dropped what was written outside the project: %s%s", strings_join(survey.named, ", "),
			survey.unnamed ? arena_printf(" and %zu more", survey.unnamed) : "");
}
