/*
 * Renaming. A file that moves between the real and the upper side is copied, and then removed. A directory is renamed
 * in one step only if no verdict below it can change. Otherwise its entries move one by one, each judged at its new
 * name, so that nothing guarded is uncovered and nothing new lands on a protected name.
 */
#include <fcntl.h>
#include <stdio.h>
#include <time.h>

#include "project/review/drafts.h"
#include "project/undo/recording.h"
#include "project/view/change.h"
#include "project/view/content.h"
#include "project/view/events.h"
#include "project/view/fresh.h"
#include "project/view/handle.h"
#include "project/view/handlers/operations.h"
#include "project/view/request.h"
#include "util/arena.h"
#include "util/text.h"

static int rename_real(const struct place *from, const struct place *to, unsigned flags)
{
	if (content_make_real_directory(to->directory) < 0 || directory_open(from->directory) < 0)
		return -1;
	return recording_rename(from, to, flags);
}

/* The source has nothing on its real side, or is hidden there afterwards. */
static int rename_upper(struct place *from, struct place *to)
{
	if (upper_prepare(to) < 0 || directory_open(from->directory) < 0)
		return -1;
	if (to->upper.st_mode && (S_ISDIR(from->upper.st_mode) || S_ISDIR(to->upper.st_mode)) && upper_drop(to) < 0)
		return -1;
	if (renameat(from->directory->upper_fd, from->name, to->directory->upper_fd, to->name) < 0)
		return -1;

	from->upper.st_mode = 0;
	from->upper_wins = false;
	return from->real.st_mode ? change_remove_file(from) : 0;
}

static int copy_to_real(const struct place *from, struct place *to)
{
	if (content_make_real_directory(to->directory) < 0)
		return -1;

	const struct draft draft = { to->directory->real_fd, arena_printf(DRAFT_PREFIX "%s", upper_new_draft().name) };
	events_expect(to->directory, draft.name);
	if (content_copy(from, draft) < 0)
		return -1;
	if (recording_install(draft.name, to) == 0)
		return 0;

	const int cause = errno;
	unlinkat(draft.directory, draft.name, 0);
	errno = cause;
	return -1;
}

static int copy_to_git_file(const struct place *from, struct place *to)
{
	const struct node *lock = node_child(from->directory, from->name);
	struct bytes before, after;

	if (content_read(to, &before) < 0 || content_read(from, &after) < 0)
		return -1;

	/* Git has read the configuration after it made its lock file, and the user may have changed it since. */
	const bool is_lock = lock && lock->config_at_lock && streq(from->path, arena_printf("%s.lock", to->path));
	const mode_t mode = from->source == SOURCE_MASK ? 0600 : place_status(from)->st_mode;
	return content_commit_git_file(to, is_lock ? lock->config_at_lock : before.data, after, mode);
}

static int copy_to(const struct place *from, struct place *to)
{
	if (!to->held)
		return copy_to_real(from, to);

	const struct draft draft = upper_new_draft();
	if (content_copy(from, draft) < 0)
		return -1;
	return upper_install(to, draft);
}

static int move_file(struct place *from, struct place *to, unsigned flags)
{
	struct node *node = node_child(from->directory, from->name);
	const bool to_git_file = S_ISREG(place_type(from)) && content_is_written_in_memory(to);

	if (!from->held && !to->held)
		return rename_real(from, to, flags);
	if (from->source == SOURCE_UPPER && to->held && !to_git_file && !content_is_filtered(from))
		return rename_upper(from, to);

	if (to_git_file ? copy_to_git_file(from, to) < 0 : copy_to(from, to) < 0)
		return -1;
	if (place_refresh(to) < 0 || change_remove_file(from) < 0)
		return -1;
	handles_follow(node, to);
	if (node)
		node_invalidate_content(node);
	return 0;
}

/* Returns 1 if the entries of a directory have moved one by one, and else 0, or -1. */
static int move(struct place *from, struct place *to, unsigned flags);

/* Part of the directory has moved already, so the request cannot be put off and served again from its start. */
static int move_entry(struct node *source, struct node *target, const char *name)
{
	const struct timespec pause = { .tv_nsec = 5L * 1000 * 1000 };
	struct place from, to;

	for (;; clock_nanosleep(CLOCK_MONOTONIC, 0, &pause, NULL)) {
		if (place_find(source, name, &from) < 0)
			return -1;
		if (!place_is_listed(&from))
			return 0;
		if (fresh_check(&from, true) == 0 && place_find(target, name, &to) == 0 && move(&from, &to, 0) >= 0)
			return 0;
		if (errno != EINPROGRESS)
			return -1;
	}
}

static int move_entries(struct node *source, struct node *target)
{
	struct strings names;

	if (directory_names(source, &names) < 0)
		return -1;
	list_each (name, names) {
		void *mark = arena_mark();

		if (move_entry(source, target, *name) < 0)
			return -1;
		arena_release(mark);
	}
	return 0;
}

static int move_entry_by_entry(struct place *from, struct place *to)
{
	if (change_make_directory(to, place_status(from)->st_mode) < 0 || place_refresh(to) < 0)
		return -1;
	errno = ESTALE;
	if (!S_ISDIR(place_type(to)))
		return -1;

	struct node *source = place_node(from), *target = place_node(to);
	int result = move_entries(source, target);
	const int cause = errno;

	/* The kernel will know the source's nodes by their new names, so those of the target only served for this. */
	directory_close(source);
	directory_close(target);
	node_detach(target);
	node_release(target, 1);
	node_release(source, 1);
	errno = cause;
	if (result < 0 || place_refresh(from) < 0)
		return -1;
	return change_remove_directory(from);
}

static bool verdicts_agree(const struct place *from, const struct place *to)
{
	return verdicts_agree_below(&view.judge, from->path, from->verdict, to->path, to->verdict);
}

static int move_directory(struct place *from, struct place *to, unsigned flags)
{
	upper_prune(from);
	if (place_refresh(to) < 0)
		return -1;
	upper_prune(to);

	/* The target is an empty directory. It may be the user's last copy of guarded files, which must stay. */
	if (to->source != SOURCE_NONE) {
		const struct place before = *to;

		if (change_remove_directory(to) < 0 || place_refresh(to) < 0)
			return -1;
		change_forget(&before);
	}
	place_judge_for(to, S_IFDIR);

	if (!from->held && !to->held && !from->upper.st_mode && !to->upper.st_mode && verdicts_agree(from, to))
		return rename_real(from, to, flags);
	if (from->held && to->held && !from->real.st_mode && !to->real.st_mode &&
	    (view.reviewed || verdicts_agree(from, to)))
		return rename_upper(from, to);
	if (move_entry_by_entry(from, to) < 0)
		return -1;
	return 1;
}

static int move(struct place *from, struct place *to, unsigned flags)
{
	/* After ESTALE the kernel looks both names up again, and then gives the right error. */
	errno = from->source == SOURCE_NONE ? ENOENT : ESTALE;
	if (from->source == SOURCE_NONE ||
	    (to->source != SOURCE_NONE && S_ISDIR(place_type(from)) != S_ISDIR(place_type(to))))
		return -1;
	errno = EEXIST;
	if ((flags & RENAME_NOREPLACE) && to->source != SOURCE_NONE)
		return -1;

	if (S_ISDIR(place_type(from)))
		return move_directory(from, to, flags);
	place_judge_for(to, place_type(from));

	const bool replaces_held_link = to->upper_wins && !to->held;
	struct place link = *to;
	if (move_file(from, to, flags) < 0 || (replaces_held_link && upper_drop(&link) < 0))
		return -1;
	return 0;
}

/* Few programs ask for this, and they all fall back on plain renames. */
static int exchange(struct place *first, struct place *second)
{
	struct place first_after = *first, second_after = *second;

	errno = ESTALE;
	if (first->source == SOURCE_NONE || second->source == SOURCE_NONE)
		return -1;
	place_judge_for(&first_after, place_type(second));
	place_judge_for(&second_after, place_type(first));

	errno = EINVAL;
	if (first_after.held || second_after.held || first->upper.st_mode || second->upper.st_mode ||
	    (S_ISDIR(place_type(first)) && !verdicts_agree(first, &second_after)) ||
	    (S_ISDIR(place_type(second)) && !verdicts_agree(second, &first_after)))
		return -1;
	if (rename_real(first, second, RENAME_EXCHANGE) < 0)
		return -1;

	struct node *a = node_child(first->directory, first->name), *b = node_child(second->directory, second->name);
	if (a && b)
		node_swap(a, b);
	directories_close();
	return 0;
}

/* Two names of one file are two nodes, so the kernel cannot tell that it should do nothing. */
static bool is_same_file(const struct place *from, const struct place *to)
{
	const struct stat *first = place_status(from), *second = place_status(to);

	return from->source == to->source && from->source != SOURCE_NONE && from->source != SOURCE_MASK &&
	       first->st_ino == second->st_ino && first->st_dev == second->st_dev;
}

static int rename_node(struct node *directory, const char *name, struct node *new_directory, const char *new_name,
		       unsigned flags)
{
	struct place from, to;

	errno = EINVAL;
	if ((flags & ~(unsigned)(RENAME_NOREPLACE | RENAME_EXCHANGE)) || change_find(directory, name, &from) < 0 ||
	    change_find(new_directory, new_name, &to) < 0)
		return -1;
	if (flags & RENAME_EXCHANGE)
		return exchange(&from, &to);

	const struct place replaced = to;
	const bool is_directory = S_ISDIR(place_type(&from));
	const bool stays = is_same_file(&from, &to) && !(flags & RENAME_NOREPLACE);
	const int copied = stays ? 0 : move(&from, &to, flags);
	if (copied < 0) {
		const int cause = errno;

		/* Some entries may have moved. */
		if (is_directory && cause != ENOTEMPTY && cause != EEXIST) {
			events_refresh(directory);
			events_refresh(new_directory);
		}
		errno = cause;
		return -1;
	}
	if (!is_directory && !stays)
		change_forget(&replaced);

	struct node *node = node_child(directory, name), *other = node_child(new_directory, new_name);
	if (other)
		node_detach(other);
	if (node)
		node_move(node, new_directory, new_name);
	if (is_directory)
		directories_close();
	if (copied && node)
		events_refresh(node);
	return 0;
}

void on_rename(fuse_req_t request, fuse_ino_t parent, const char *name, fuse_ino_t new_parent, const char *new_name,
	       unsigned flags)
{
	reply_result(request, rename_node(node_from_id(parent), name, node_from_id(new_parent), new_name, flags));
}
