/* Making and removing names, and changing attributes. */
#include <fcntl.h>

#include "project/undo/recording.h"
#include "project/view/change.h"
#include "project/view/content.h"
#include "project/view/disk.h"
#include "project/view/events.h"
#include "project/view/handle.h"
#include "project/view/handlers/operations.h"
#include "project/view/replay.h"
#include "project/view/request.h"
#include "util/arena.h"
#include "util/cleanup.h"

enum {
	SET_TIMES = FUSE_SET_ATTR_ATIME | FUSE_SET_ATTR_MTIME
};

/* The replayer's call creates nothing: it gets the entry of the file that the host has created. */
static void answer_replayed_creation(fuse_req_t request, struct node *directory, const char *name)
{
	struct fuse_entry_param entry;
	struct place place;

	if (place_find(directory, name, &place) < 0 || place.source == SOURCE_NONE || entry_of(&place, &entry) < 0)
		fuse_reply_err(request, ENOENT);
	else
		reply_entry(request, &entry);
}

/* `target` is that of a symbolic link. */
static int make(struct place *place, mode_t mode, const char *target)
{
	struct draft where;

	if (S_ISDIR(mode))
		return change_make_directory(place, mode);
	errno = EPERM;
	if (S_ISCHR(mode) || S_ISBLK(mode) || change_begin_making(place, mode & S_IFMT, &where) < 0)
		return -1;
	if (S_ISLNK(mode))
		return change_finish_making(place, where, symlinkat(target, where.directory, where.name));
	return change_finish_making(place, where, mknodat(where.directory, where.name, without_set_id(mode), 0));
}

static void make_and_reply(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode, const char *target)
{
	struct node *directory = node_from_id(parent);
	struct place place;

	if (replay_is_sender(request))
		answer_replayed_creation(request, directory, name);
	else if (change_find(directory, name, &place) < 0 || make(&place, mode, target) < 0)
		reply_result(request, -1);
	else
		reply_new_entry(request, directory, name);
}

void on_mknod(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
	      __attribute__((unused)) dev_t device)
{
	make_and_reply(request, parent, name, mode, "");
}

void on_mkdir(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode)
{
	make_and_reply(request, parent, name, S_IFDIR | (mode & ALLPERMS), "");
}

void on_symlink(fuse_req_t request, const char *target, fuse_ino_t parent, const char *name)
{
	make_and_reply(request, parent, name, S_IFLNK, target);
}

/* A link between the real and the upper side is one between two file systems. Programs fall back to a copy. */
static int make_link(struct node *node, struct node *directory, const char *name)
{
	struct place from, to;
	struct draft where;

	if (change_find_node(node, &from) < 0 || change_find(directory, name, &to) < 0 ||
	    recording_note_link(node, &from) < 0 || change_begin_making(&to, place_type(&from), &where) < 0)
		return -1;

	/* Git checks that a link has the inode that it saw before, which a copy to the upper side would not have. */
	const bool is_gits_real_file = from.held && from.source != SOURCE_UPPER && (from.verdict.traits & TRAIT_IN_GIT);
	errno = EXDEV;
	if (from.held != to.held || is_gits_real_file || from.verdict.git_file != GIT_FILE_NONE ||
	    to.verdict.git_file != GIT_FILE_NONE)
		return change_finish_making(&to, where, -1);
	if (from.held && from.source != SOURCE_UPPER) {
		if (content_copy_up(&from, false) < 0)
			return -1;
		handles_follow(node, &from);
	}
	node_invalidate(node);
	events_expect_on(node, IN_ATTRIB);
	return change_finish_making(&to, where,
				    linkat(place_source_directory(&from), from.name, where.directory, where.name, 0));
}

void on_link(fuse_req_t request, fuse_ino_t id, fuse_ino_t parent, const char *name)
{
	if (make_link(node_from_id(id), node_from_id(parent), name) < 0)
		reply_result(request, -1);
	else
		reply_new_entry(request, node_from_id(parent), name);
}

static int remove_name(struct node *directory, const char *name, bool is_directory)
{
	struct place place;

	if (change_find(directory, name, &place) < 0)
		return -1;
	if (place.source == SOURCE_NONE || S_ISDIR(place_type(&place)) != is_directory) {
		/* After ESTALE the kernel looks the name up again, and then gives the right error. */
		errno = place.source == SOURCE_NONE ? ENOENT : ESTALE;
		return -1;
	}

	const struct place before = place;
	if (is_directory ? change_remove_directory(&place) < 0 : change_remove_file(&place) < 0)
		return -1;
	change_forget(&before);
	return 0;
}

static void remove_and_reply(fuse_req_t request, fuse_ino_t parent, const char *name, bool is_directory)
{
	struct node *directory = node_from_id(parent);

	/* The replayer's call removes nothing. If the kernel knows a new file of that name, it must keep that. */
	if (replay_is_sender(request))
		fuse_reply_err(request, node_child(directory, name) ? EEXIST : 0);
	else
		reply_result(request, remove_name(directory, name, is_directory));
}

void on_unlink(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	remove_and_reply(request, parent, name, false);
}

void on_rmdir(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	remove_and_reply(request, parent, name, true);
}

static int resize(struct handle *handle, off_t size)
{
	const int64_t before = disk_usage_of(handle->fd);

	errno = EFBIG;
	if (!handle_has_room(handle, size))
		return -1;
	events_expect_on(handle->node, IN_MODIFY);
	if (recording_truncate(handle->node, handle->fd, size) < 0)
		return -1;
	handle->dirty = handle->before;
	disk_charge(disk_usage_of(handle->fd) - before);
	return 0;
}

static int resize_by_name(struct node *node, off_t size)
{
	struct place place;
	struct handle *handle = change_find_node(node, &place) < 0 ? NULL : handle_open(node, &place, O_WRONLY);

	if (!handle)
		return -1;

	events_expect_on(node, IN_CLOSE_WRITE);
	const int result = resize(handle, size) < 0 ? -1 : handle_commit(handle);
	const int cause = errno;
	handle_close(handle);
	errno = cause;
	return result;
}

/* Opens the side of a node that takes changes, with O_PATH. */
static int open_to_change(struct node *node)
{
	struct place place;

	if (change_find_node(node, &place) < 0) {
		if (errno != ESTALE || !node->handles)
			return -1;
		errno = EPERM;
		return node->handles->may_change ? fcntl(node->handles->fd, F_DUPFD_CLOEXEC, 0) : -1;
	}
	if (place.held && place.source != SOURCE_UPPER) {
		if (S_ISDIR(place_type(&place)) ? upper_make_directory(node) < 0 : content_copy_up(&place, false) < 0)
			return -1;
		if (place_refresh(&place) < 0)
			return -1;
		handles_follow(node, &place);
	}
	return content_open_source(&place, O_PATH);
}

static struct timespec time_to_set(struct timespec wanted, int which, int given, int now)
{
	if (which & now)
		return (struct timespec){ .tv_nsec = UTIME_NOW };
	return which & given ? wanted : (struct timespec){ .tv_nsec = UTIME_OMIT };
}

static int set_mode_and_times(struct node *node, const struct stat *wanted, int which)
{
	const struct timespec times[] = {
		time_to_set(wanted->st_atim, which, FUSE_SET_ATTR_ATIME, FUSE_SET_ATTR_ATIME_NOW),
		time_to_set(wanted->st_mtim, which, FUSE_SET_ATTR_MTIME, FUSE_SET_ATTR_MTIME_NOW),
	};
	cleanup_fd int fd = open_to_change(node);
	struct place place;

	if (fd < 0)
		return -1;

	/* In /proc/self/fd, which is our working directory, this name leads to that very file, even if it is a link. */
	const char *name = arena_printf("%d", fd);
	events_expect_on(node, IN_ATTRIB);
	const mode_t mode = S_ISDIR(node->identity.type) ? wanted->st_mode : without_set_id(wanted->st_mode);
	if (recording_begin_edit(node, fd, false) < 0)
		return -1;

	int result = which & FUSE_SET_ATTR_MODE ? fchmodat(AT_FDCWD, name, mode & ALLPERMS, 0) : 0;
	if (result == 0 && (which & SET_TIMES))
		result = utimensat(AT_FDCWD, name, times, 0);
	recording_end_edit(fd);
	if (result < 0)
		return -1;

	/* A link's mtime is part of its identity. */
	if (S_ISLNK(node->identity.type) && node->parent && place_find(node->parent, node->name, &place) == 0)
		node->identity = place_identity(&place);
	return 0;
}

static int set_attributes(struct node *node, const struct stat *wanted, int which, struct handle *handle)
{
	/* The sandbox sees one owner for every file, and the real files belong to the project's owner. */
	errno = EPERM;
	if (((which & FUSE_SET_ATTR_UID) && wanted->st_uid != view.uid) ||
	    ((which & FUSE_SET_ATTR_GID) && wanted->st_gid != view.gid))
		return -1;

	if (which & FUSE_SET_ATTR_SIZE) {
		if (handle ? resize(handle, wanted->st_size) < 0 : resize_by_name(node, wanted->st_size) < 0)
			return -1;
		which &= ~SET_TIMES;
	}
	return which & (FUSE_SET_ATTR_MODE | SET_TIMES) ? set_mode_and_times(node, wanted, which) : 0;
}

/* The kernel takes the mtime of this answer without dropping old content, so a later answer must still differ. */
static void reply_to_setattr(fuse_req_t request, struct node *node, bool host_has_written)
{
	struct place place;
	struct stat status;
	double timeout;
	const int found = place_of_node(node, &place);

	host_has_written |= node->time_must_move;
	node->time_must_move = false;
	if (attributes_of(node, found < 0 ? NULL : &place, &status, &timeout) < 0) {
		reply_result(request, -1);
		return;
	}
	node->time_must_move = host_has_written;
	fuse_reply_attr(request, &status, host_has_written ? 0 : timeout);
}

void on_setattr(fuse_req_t request, fuse_ino_t id, struct stat *wanted, int which, struct fuse_file_info *file)
{
	struct node *node = node_from_id(id);
	const bool replayed = replay_is_sender(request);

	if (!replayed && set_attributes(node, wanted, which, file ? handle_of(file) : NULL) < 0) {
		reply_result(request, -1);
		return;
	}
	events_drain_expected();
	reply_to_setattr(request, node, replayed);
}
