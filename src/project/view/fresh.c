#include "project/view/fresh.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>

#include "util/cleanup.h"
#include "util/clock.h"
#include "util/text.h"

#define MILLISECONDS INT64_C(1000000)

/* A file has settled when it is closed and has not changed for this long, and in any case at the greater age. */
#define QUIET_TIME (100 * MILLISECONDS)
#define FRESH_AGE_MAX (2000 * MILLISECONDS)

/* The bits of node.guards_inside. */
enum {
	KNOWN = 1 << 0,
	HAS_PROTECTED = 1 << 1,
	HAS_SECRET = 1 << 2,
};

static unsigned guards_inside(struct node *directory)
{
	unsigned found = KNOWN;
	struct strings names;
	struct place place;

	if (directory->guards_inside && directory->watched)
		return directory->guards_inside;
	if (directory_names(directory, &names) < 0)
		return HAS_PROTECTED | HAS_SECRET;
	list_each (name, names) {
		if (place_find(directory, *name, &place) < 0)
			return HAS_PROTECTED | HAS_SECRET;
		if (!place.real.st_mode || S_ISDIR(place.real.st_mode) || place.real_verdict.guard == GUARD_NONE)
			continue;
		found |= HAS_PROTECTED;
		if (place.real_verdict.guard == GUARD_MASKED ||
		    (place.real_verdict.traits & (TRAIT_SECRET | TRAIT_CONFIG)))
			found |= HAS_SECRET;
	}
	return directory->guards_inside = found;
}

/* Git's own files beside its configuration, such as HEAD and index, must be seen at once. */
static bool is_gits_own(const struct place *place)
{
	const char *name = place->name;

	return (place->directory->verdict.traits & TRAIT_IN_GIT) &&
	       (isupper((unsigned char)*name) || strstr(name, "index") || text_after(name, "packed-refs") ||
		streq(name, "gitdir"));
}

/* The kernel grants no read lease on a file that is open for writing. */
static bool is_open_for_writing(const struct place *place)
{
	cleanup_fd int fd =
		openat(place->directory->real_fd, place->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	return fd >= 0 && fcntl(fd, F_SETLEASE, F_RDLCK) < 0 && errno == EAGAIN;
}

static int64_t time_of_birth(const struct place *place)
{
	struct statx status;

	if (statx(place->directory->real_fd, place->name, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &status) < 0 ||
	    !(status.stx_mask & STATX_BTIME) || status.stx_ino != place->real.st_ino)
		return clock_nanoseconds(place->real.st_ctim);
	return clock_nanoseconds((struct timespec){ status.stx_btime.tv_sec, status.stx_btime.tv_nsec });
}

static bool has_settled(const struct place *place, int64_t now)
{
	if (now - time_of_birth(place) > FRESH_AGE_MAX)
		return true;
	/* This is the name of sed's temporary file, which is worth waiting for even if sed is slow. */
	if (fnmatch("sed??????", place->name, 0) == 0)
		return false;
	return now - clock_nanoseconds(place->real.st_ctim) > QUIET_TIME && !is_open_for_writing(place);
}

int fresh_check(const struct place *place, bool changes)
{
	const int64_t now = clock_now(), age = now - clock_nanoseconds(place->real.st_ctim);
	struct node *node = node_child(place->directory, place->name);

	/* A file server's clock may be ahead of ours, and no request must wait for that. */
	if (place->source != SOURCE_REAL || !S_ISREG(place->real.st_mode) || age > FRESH_AGE_MAX ||
	    age < -FRESH_AGE_MAX)
		return 0;
	if ((node && node->settled) || directory_open(place->directory) < 0 || is_gits_own(place))
		return 0;
	/* A file with a guarded name of its own is a save's result, and not its temporary file. */
	if (place->verdict.guard > place->directory->verdict.guard)
		return 0;
	if (!(guards_inside(place->directory) & (changes && !place->held ? HAS_PROTECTED : HAS_SECRET)))
		return 0;
	if (!has_settled(place, now)) {
		errno = EINPROGRESS;
		return -1;
	}
	if (node)
		node->settled = true;
	return 0;
}
