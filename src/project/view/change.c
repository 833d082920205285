#include "project/view/change.h"

#include <fcntl.h>

#include "project/undo/recording.h"
#include "project/view/content.h"
#include "project/view/disk.h"
#include "project/view/events.h"
#include "project/view/fresh.h"
#include "util/arena.h"
#include "util/cleanup.h"

static int check_change(const struct place *place)
{
	errno = EROFS;
	if (view.read_only || (place->directory && fresh_check(place, true) < 0))
		return -1;
	return 0;
}

int change_find(struct node *directory, const char *name, struct place *place)
{
	if (place_find(directory, name, place) < 0)
		return -1;
	events_expect(directory, name);
	return check_change(place);
}

int change_find_node(struct node *node, struct place *place)
{
	if (place_of_node(node, place) < 0)
		return -1;
	/* The host may be writing to an ordinary file at this moment, so the caller says what it will do to one. */
	if (place->held)
		events_expect_on(node, IN_ALL_EVENTS);
	return check_change(place);
}

int change_begin_making(struct place *place, mode_t type, struct draft *where)
{
	errno = EEXIST;
	if (place->source != SOURCE_NONE || disk_check(DISK_BYTES_PER_NAME) < 0)
		return -1;

	place_judge_for(place, type);
	if (place->held) {
		*where = upper_new_draft();
		return 0;
	}
	if (content_make_real_directory(place->directory) < 0)
		return -1;
	*where = (struct draft){ place->directory->real_fd, place->name };
	return recording_begin_making(place);
}

int change_finish_making(struct place *place, struct draft where, int result)
{
	if (!place->held)
		result = recording_end_making(place, result);
	if (result < 0 || (place->held && upper_install(place, where) < 0))
		return -1;
	disk_charge(DISK_BYTES_PER_NAME);
	return 0;
}

int change_make_directory(struct place *place, mode_t mode)
{
	struct draft where;

	if (change_begin_making(place, S_IFDIR, &where) < 0)
		return -1;
	if (!place->held)
		return change_finish_making(place, where, mkdirat(where.directory, where.name, mode & ALLPERMS));
	disk_charge(DISK_BYTES_PER_NAME);
	if (upper_make_empty_directory(place, mode & ALLPERMS) < 0)
		return -1;
	if (place->held)
		return 0;

	/* The deletion of an ordinary directory was held, and now the real one shows again. */
	cleanup_fd int real = content_open_source(place, O_PATH);
	if (real < 0 || recording_begin_edit(NULL, real, false) < 0)
		return -1;

	const int result = fchmodat(AT_FDCWD, arena_printf("%d", real), mode & ALLPERMS, 0);
	recording_end_edit(real);
	return result;
}

int change_remove_file(struct place *place)
{
	if (directory_open(place->directory) < 0)
		return -1;
	if (!place->held)
		return recording_remove(place, 0);

	/* It is the lock that keeps git from pruning a worktree outside the sandbox. */
	errno = EPERM;
	if (!place->real.st_mode && place->source == SOURCE_MASK)
		return -1;
	if ((place->real.st_mode && place->real_is_ordinary) || content_may_delete_real(place)) {
		if (recording_remove(place, 0) < 0)
			return -1;
		place->real.st_mode = 0;
	}
	return upper_delete(place);
}

static int check_empty(struct place *place)
{
	struct node *node = place_node(place);
	const int empty = directory_is_empty(node);

	directory_close(node);
	node_release(node, 1);
	if (empty == 0)
		errno = ENOTEMPTY;
	return empty > 0 ? 0 : -1;
}

int change_remove_directory(struct place *place)
{
	const bool only_real = !place->held && !place->upper.st_mode;

	if ((!only_real && check_empty(place) < 0) || directory_open(place->directory) < 0)
		return -1;
	if (place->held)
		return upper_delete(place);
	if (recording_remove(place, AT_REMOVEDIR) == 0)
		return S_ISDIR(place->upper.st_mode) ? upper_drop(place) : 0;

	/* The real directory still has guarded files, whose deletion is held. So is its own, then. */
	if (errno != ENOTEMPTY || (only_real && check_empty(place) < 0))
		return -1;
	return upper_delete(place);
}

void change_forget(const struct place *before)
{
	struct node *node = node_child(before->directory, before->name);
	const struct stat *status = place_status(before);
	const bool frees_room = before->source == (before->held ? SOURCE_UPPER : SOURCE_REAL);
	const bool last_name = S_ISDIR(status->st_mode) || status->st_nlink <= 1;

	if (frees_room)
		disk_charge(-DISK_BYTES_PER_NAME);
	if (frees_room && S_ISREG(status->st_mode) && last_name && !(node && node->handles))
		disk_charge(-status->st_blocks * S_BLKSIZE);
	if (!node)
		return;
	directory_close(node);
	node->removed = true;
	node->shown.st_nlink = last_name ? 0 : status->st_nlink - 1;
	node_detach(node);
}
