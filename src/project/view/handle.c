#include "project/view/handle.h"

#include <fcntl.h>
#include <stdlib.h>

#include "git/config.h"
#include "project/undo/recording.h"
#include "project/view/content.h"
#include "project/view/disk.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/file.h"
#include "util/program.h"

int flags_for_source(int flags)
{
	const int access = (flags & O_ACCMODE) == O_RDONLY && (flags & O_TRUNC) ? O_RDWR : flags & O_ACCMODE;

	return access == O_ACCMODE ? O_RDWR : access;
}

struct handle *handle_adopt(struct node *node, int fd, int flags)
{
	struct handle *handle = lasting_alloc(sizeof(*handle));

	*handle = (struct handle){ node->handles, node_hold(node), fd, flags, .may_change = true };
	node->handles = handle;
	return handle;
}

static struct handle *open_in_memory(struct node *node, const struct place *place, int flags)
{
	struct bytes text;
	int fd = content_read(place, &text) < 0 ? -1 : memory_file(flags & O_TRUNC ? bytes_from("") : text);

	if (fd < 0)
		return NULL;

	struct handle *handle = handle_adopt(node, fd, flags);
	handle->before = lasting_strdup(text.data);
	handle->dirty = flags & O_TRUNC;
	return handle;
}

static int open_to_change(struct node *node, struct place *place, int flags)
{
	if (place->held && place->source != SOURCE_UPPER) {
		if (content_copy_up(place, flags & O_TRUNC) < 0)
			return -1;
		handles_follow(node, place);
	}

	cleanup_fd int fd = content_open_source(place, flags_for_source(flags));
	if (fd < 0)
		return -1;
	if (flags & O_TRUNC) {
		const int64_t freed = disk_usage_of(fd);

		if (recording_truncate(node, fd, 0) < 0)
			return -1;
		disk_charge(-freed);
	}
	return take_fd(&fd);
}

static bool takes_changes(const struct place *place)
{
	return (!place->held || place->source == SOURCE_UPPER) && !content_is_filtered(place);
}

struct handle *handle_open(struct node *node, struct place *place, int flags)
{
	if (flags_ask_to_change(flags) && content_is_written_in_memory(place))
		return open_in_memory(node, place, flags);

	const int fd = flags_ask_to_change(flags) ? open_to_change(node, place, flags) : content_open(place);
	if (fd < 0)
		return NULL;

	struct handle *handle = handle_adopt(node, fd, flags);
	handle->may_change = takes_changes(place);
	return handle;
}

int handle_commit(struct handle *handle)
{
	struct node *node = handle->node;
	struct place place;
	struct bytes text;

	/* The sandbox has deleted the file, and so what it writes there goes nowhere. */
	if (!handle->dirty || node->removed)
		return 0;
	errno = ESTALE;
	if (!node->parent || place_find(node->parent, arena_strdup(node->name), &place) < 0 ||
	    lseek(handle->fd, 0, SEEK_SET) < 0 || fd_read_all(handle->fd, place.path, GIT_CONFIG_SIZE_MAX, &text) < 0)
		return -1;

	place_judge_for(&place, S_IFREG);
	if (content_commit_git_file(&place, handle->before, text, node->shown.st_mode) < 0)
		return -1;
	free(handle->before);
	handle->before = lasting_strdup(text.data);
	handle->dirty = false;
	handles_follow(node, &place);
	node_invalidate_content(node);
	return 0;
}

void handle_close(struct handle *handle)
{
	struct node *node = handle->node;
	struct handle **link = &node->handles;

	while (*link != handle)
		link = &(*link)->next;
	*link = handle->next;

	/* The room of a deleted file is free only now. */
	if (node->removed && !node->handles && handle->may_change && !node->shown.st_nlink)
		disk_charge(-disk_usage_of(handle->fd));
	close(handle->fd);
	free(handle->before);
	free(handle);
	node_release(node, 1);
}

/* A descriptor that was opened with O_PATH fails every read and write. */
static void revoke_handle(struct handle *handle)
{
	cleanup_fd int useless = open(arena_printf("%d", handle->fd), O_PATH | O_CLOEXEC);

	if (useless < 0 || dup3(useless, handle->fd, O_CLOEXEC) < 0)
		abort();
	handle->may_change = false;
}

static int reopen(struct handle *handle, const struct place *place)
{
	struct bytes text;

	if (!flags_ask_to_change(handle->flags))
		return content_open(place);
	if (!content_is_written_in_memory(place))
		return takes_changes(place) ? content_open_source(place, flags_for_source(handle->flags)) : -1;
	if (content_read(place, &text) < 0)
		return -1;
	handle->before = lasting_strdup(text.data);
	return memory_file(text);
}

void handles_follow(struct node *node, const struct place *place)
{
	if (!node)
		return;
	node->identity = place_identity(place);
	node->settled = true;
	for (struct handle *handle = node->handles; handle; handle = handle->next) {
		if (handle->before && content_is_written_in_memory(place))
			continue;
		free(handle->before);
		handle->before = NULL;
		handle->dirty = false;

		cleanup_fd int fd = reopen(handle, place);
		if (fd < 0 || dup3(fd, handle->fd, O_CLOEXEC) < 0)
			revoke_handle(handle);
		else
			handle->may_change = handle->before || takes_changes(place);
	}
}

void handles_revoke(const struct node *node)
{
	for (struct handle *handle = node->handles; handle; handle = handle->next)
		revoke_handle(handle);
}

bool handle_has_room(const struct handle *handle, off_t size)
{
	return !handle->before || size <= GIT_CONFIG_SIZE_MAX;
}
