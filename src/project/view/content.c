#include "project/view/content.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "git/config.h"
#include "git/logins.h"
#include "project/git_files.h"
#include "project/review/drafts.h"
#include "project/undo/recording.h"
#include "project/view/bases.h"
#include "project/view/disk.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/copy.h"
#include "util/file.h"
#include "util/program.h"
#include "util/text.h"
#include "util/untrusted.h"

/* A reviewed sandbox's copy outlasts the real file's version, so it may have logins that the user has since removed. */
static bool is_outdated_copy(const struct place *place)
{
	return view.reviewed && place->source == SOURCE_UPPER && S_ISREG(place->upper.st_mode) &&
	       bases_real_has_changed(place->path, &place->real);
}

bool content_is_filtered(const struct place *place)
{
	return place->verdict.git_file == GIT_FILE_CONFIG && (S_ISREG(place->real.st_mode) || is_outdated_copy(place));
}

bool content_is_written_in_memory(const struct place *place)
{
	return content_is_filtered(place) || (!view.reviewed && verdict_goes_by_content(place->verdict));
}

/* A side that has no regular file reads as empty. */
static int read_side(const struct place *place, bool upper, struct bytes *text)
{
	*text = bytes_from("");
	if (!S_ISREG(upper ? place->upper.st_mode : place->real.st_mode))
		return 0;
	if (directory_open(place->directory) < 0)
		return -1;

	const int directory = upper ? place->directory->upper_fd : place->directory->real_fd;
	if (untrusted_read(directory, place->name, GIT_CONFIG_SIZE_MAX, text) < 0)
		return -1;
	return 0;
}

static bool has_no_logins(struct bytes text)
{
	return strlen(text.data) == text.size && git_without_logins(text.data, text.data) == text.data;
}

int content_read(const struct place *place, struct bytes *text)
{
	struct bytes real;

	*text = bytes_from("");
	if (place->source == SOURCE_MASK || place->source == SOURCE_NONE)
		return 0;
	if (read_side(place, place->source == SOURCE_UPPER, text) < 0)
		return -1;
	if (!content_is_filtered(place))
		return 0;

	real = *text;
	if (place->source == SOURCE_UPPER && !is_outdated_copy(place) && read_side(place, false, &real) < 0)
		return -1;
	if (has_no_logins(real))
		return 0;

	/* In a file that cannot be parsed, we cannot tell what is a login. */
	const char *shown = git_without_logins(text->data, real.data);
	errno = EIO;
	if (!shown)
		return -1;
	*text = bytes_from(shown);
	return 0;
}

int content_open_source(const struct place *place, int flags)
{
	const int directory = place_source_directory(place);
	cleanup_fd int fd =
		directory < 0 ? -1
			      : openat(directory, place->name, flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat status;

	if (fd < 0 && directory >= 0 && (errno == ENOENT || errno == ELOOP || errno == EWOULDBLOCK))
		errno = EINPROGRESS;
	if (fd < 0 || fstat(fd, &status) < 0)
		return -1;
	errno = EINPROGRESS;
	if (status.st_ino != place_status(place)->st_ino || (status.st_mode & S_IFMT) != place_type(place))
		return -1;
	return take_fd(&fd);
}

/* A secret's name that is shown only while it equals git's blob. The user may fill in real values at any moment. */
static bool is_public_as_it_stands(const struct place *place)
{
	return place->source == SOURCE_REAL && place->verdict.guard == GUARD_PROTECTED &&
	       (place->verdict.traits & (TRAIT_SECRET | TRAIT_UNMASKED)) == TRAIT_SECRET;
}

int content_open(const struct place *place)
{
	struct place again = *place;
	struct bytes text;

	if (place->source != SOURCE_MASK && !content_is_filtered(place) && !is_public_as_it_stands(place))
		return content_open_source(place, O_RDONLY);
	if (content_read(place, &text) < 0)
		return -1;
	if (is_public_as_it_stands(place) && (place_refresh(&again) < 0 || !is_public_as_it_stands(&again))) {
		errno = EINPROGRESS;
		return -1;
	}
	return memory_file(text);
}

static mode_t permissions_of(const struct place *place)
{
	return place->source == SOURCE_MASK ? 0600 : without_set_id(place_status(place)->st_mode) & ALLPERMS;
}

static void discard(struct draft draft)
{
	const int cause = errno;

	unlinkat(draft.directory, draft.name, 0);
	errno = cause;
}

static int create_draft(struct draft draft, mode_t mode)
{
	return openat(draft.directory, draft.name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

/* `from` is the open file whose bytes the copy gets, or -1 for none. */
static int build_copy(const struct place *place, int from, struct draft draft)
{
	const struct stat *status = place_status(place);
	struct bytes target;

	if (S_ISLNK(place_type(place))) {
		if (untrusted_read_link(place_source_directory(place), place->name, &target) < 0)
			return -1;
		return symlinkat(target.data, draft.directory, draft.name);
	}
	if (!S_ISREG(place_type(place)))
		return mknodat(draft.directory, draft.name, place_type(place) | permissions_of(place), 0);
	if (from >= 0 && disk_check(disk_usage_of(from)) < 0)
		return -1;

	cleanup_fd int to = create_draft(draft, permissions_of(place));
	if (to < 0 || (from >= 0 && copy_content(from, to) < 0))
		return -1;
	disk_charge(disk_usage_of(to));
	if (from < 0 || place->source == SOURCE_MASK)
		return 0;
	return futimens(to, (struct timespec[]){ status->st_atim, status->st_mtim });
}

static int copy_from(const struct place *place, int from, struct draft draft)
{
	/* A device in the upper directory would read as a deletion. */
	errno = EPERM;
	if (S_ISCHR(place_type(place)) || S_ISBLK(place_type(place)))
		return -1;
	if (build_copy(place, from, draft) == 0)
		return 0;
	discard(draft);
	return -1;
}

int content_copy(const struct place *place, struct draft draft)
{
	cleanup_fd int from = S_ISREG(place_type(place)) ? content_open(place) : -1;

	if (from < 0 && S_ISREG(place_type(place)))
		return -1;
	return copy_from(place, from, draft);
}

int content_copy_up(struct place *place, bool empty)
{
	const struct draft draft = upper_new_draft();
	const bool keeps_logins = content_is_filtered(place);
	cleanup_fd int from = -1;

	if (place->source == SOURCE_UPPER)
		return 0;
	/* A held configuration has the user's logins in it, so that applying it does not lose them. */
	if (S_ISREG(place_type(place)) && !empty) {
		from = keeps_logins ? content_open_source(place, O_RDONLY) : content_open(place);
		if (from < 0)
			return -1;
	}
	if (copy_from(place, from, draft) < 0)
		return -1;
	return upper_install(place, draft);
}

int content_make_real_directory(struct node *directory)
{
	struct place place;

	if (directory_open(directory) < 0)
		return -1;
	if (directory->real_fd >= 0)
		return 0;
	if (place_of_node(directory, &place) < 0 || content_make_real_directory(directory->parent) < 0)
		return -1;
	if (recording_begin_making(&place) < 0)
		return -1;

	const int made = mkdirat(directory->parent->real_fd, place.name, place.upper.st_mode & ALLPERMS);
	if (recording_end_making(&place, made) < 0 && errno != EEXIST)
		return -1;
	directory_close(directory);
	if (directory_open(directory) < 0)
		return -1;
	errno = ENOTDIR;
	return directory->real_fd < 0 ? -1 : 0;
}

static int hold_text(struct place *place, struct bytes text, mode_t mode)
{
	const struct draft draft = upper_new_draft();
	cleanup_fd int file = create_draft(draft, mode & ACCESSPERMS);

	if (file < 0 || fd_write_all(file, text.data, text.size) < 0) {
		discard(draft);
		return -1;
	}
	return upper_install(place, draft);
}

/* Takes git's own lock on the real file, which is also the draft of its next version. */
static int lock_real(struct place *place, struct draft *lock, mode_t mode)
{
	if (content_make_real_directory(place->directory) < 0)
		return -1;
	*lock = (struct draft){ place->directory->real_fd, arena_printf("%s.lock", place->name) };

	const mode_t permissions = S_ISREG(place->real.st_mode) ? place->real.st_mode : mode & ~(mode_t)S_IWOTH;
	cleanup_fd int file = create_draft(*lock, permissions & ACCESSPERMS);
	if (file < 0 && errno == EEXIST)
		errno = EBUSY;
	if (file < 0)
		return -1;
	if (place_refresh(place) == 0)
		return take_fd(&file);
	discard(*lock);
	return -1;
}

static int replace_real(struct place *place, struct draft lock, int file, struct bytes text)
{
	if (fd_write_all(file, text.data, text.size) < 0 || recording_install(lock.name, place) < 0) {
		discard(lock);
		return -1;
	}
	/* This change is not the user's, so it must not supersede the held file. */
	if (fstatat(lock.directory, place->name, &place->real, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	return place->upper_wins ? bases_record(place->path, &place->real, false) : 0;
}

static bool may_reach_host(const struct place *place)
{
	return !view.reviewed && verdict_goes_by_content(place->verdict) &&
	       (!place->real.st_mode || S_ISREG(place->real.st_mode));
}

/* Returns 1, or 0 if one of the texts is no git configuration, or -1. */
static int merge_config(const struct place *place, const char *before, struct bytes after, struct git_merge *merge)
{
	struct bytes real, held;

	if (read_side(place, false, &real) < 0)
		return -1;
	held = real;
	if (place->upper_wins && read_side(place, true, &held) < 0)
		return -1;
	*merge = (struct git_merge){ .before = before, .after = after.data, .real = real.data, .held = held.data };
	if (strlen(after.data) == after.size && git_file_merge(&view.judge, place->path, merge) == 0)
		return 1;

	/* Holding the text as it is would drop the logins from the held file, and an apply from the real one. */
	errno = EINVAL;
	return has_no_logins(real) ? 0 : -1;
}

static int commit_config(struct place *place, const char *before, struct bytes after, mode_t mode)
{
	struct git_merge merge;
	struct draft lock = { -1, "" };
	const bool reaches_host = may_reach_host(place);
	cleanup_fd int file = reaches_host ? lock_real(place, &lock, mode) : -1;

	if (reaches_host && file < 0)
		return -1;

	const int merged = merge_config(place, before, after, &merge);
	const bool all_harmless = merged > 0 && reaches_host && !merge.refused.count;
	if (merged > 0 && reaches_host &&
	    (!streq(merge.new_real, merge.real) || (all_harmless && !place->real.st_mode))) {
		if (replace_real(place, lock, file, bytes_from(merge.new_real)) < 0)
			return -1;
	} else if (reaches_host) {
		discard(lock);
	}

	if (merged < 0)
		return -1;
	if (all_harmless)
		return place->upper_wins ? upper_drop(place) : place_refresh(place);
	return hold_text(place, merged ? bytes_from(merge.new_held) : after, mode);
}

int content_commit_git_file(struct place *place, const char *before, struct bytes after, mode_t mode)
{
	struct draft lock;

	if (place->verdict.git_file == GIT_FILE_CONFIG)
		return commit_config(place, before, after, mode);
	if (!may_reach_host(place) || !git_file_is_harmless(&view.judge, place->verdict.git_file, place->path, after))
		return hold_text(place, after, mode);

	/* Git has taken NAME.lock itself for some of these files, so the draft gets a name of our own. */
	if (content_make_real_directory(place->directory) < 0)
		return -1;
	lock = (struct draft){ place->directory->real_fd, arena_printf(DRAFT_PREFIX "%s", upper_new_draft().name) };

	cleanup_fd int file = create_draft(lock, mode & ACCESSPERMS & ~(mode_t)S_IWOTH);
	if (file < 0 || replace_real(place, lock, file, after) < 0)
		return -1;
	return place->upper_wins ? upper_drop(place) : place_refresh(place);
}

bool content_may_delete_real(const struct place *place)
{
	struct bytes real;

	if (!place->real.st_mode || !may_reach_host(place) || read_side(place, false, &real) < 0)
		return false;
	return git_file_may_go(&view.judge, place->verdict.git_file, place->path, real);
}
