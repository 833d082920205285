/* Opening, reading and writing files. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/uio.h>

#include "project/undo/recording.h"
#include "project/view/change.h"
#include "project/view/content.h"
#include "project/view/disk.h"
#include "project/view/events.h"
#include "project/view/fresh.h"
#include "project/view/handlers/locks.h"
#include "project/view/handlers/operations.h"
#include "project/view/replay.h"
#include "project/view/request.h"
#include "project/view/retry.h"
#include "project/view/warm.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/path.h"
#include "util/text.h"

enum {
	READ_SIZE_MAX = 1 << 20,
	/* A file up to this size is sent along with its first open, which saves the kernel two more requests. */
	PUSHED_SIZE_MAX = 64 << 10,
};

static char read_buffer[READ_SIZE_MAX];

static void describe_open(const struct handle *handle, struct fuse_file_info *file)
{
	const int access = handle->flags & O_ACCMODE;

	file->fh = (uintptr_t)handle;
	/* The page cache would split an appended line at a page's end, and the host's own line could come between. */
	file->direct_io = access == O_WRONLY && (handle->flags & O_APPEND);
	/* A close matters for POSIX locks and git's files. A reader's locks end when the file is released. */
	file->noflush = !handle->before && (access == O_RDONLY || (access == O_WRONLY && (handle->flags & O_EXCL)));
}

/* No page of the file can be locked by a waiting request, since nobody else has it open. */
static void push_content(const struct handle *handle)
{
	const struct node *node = handle->node;
	const size_t size = (size_t)node->shown.st_size;

	if (node->was_opened || handle->next || flags_ask_to_change(handle->flags) || !size || size > PUSHED_SIZE_MAX ||
	    pread(handle->fd, read_buffer, size + 1, 0) != (ssize_t)size)
		return;

	struct fuse_bufvec content = FUSE_BUFVEC_INIT(size);
	content.buf[0].mem = read_buffer;
	fuse_lowlevel_notify_store(view.session, node_id(node), 0, &content, FUSE_BUF_NO_SPLICE);
}

/* Git would take the empty file for a change, and "git commit -a" would commit it in place of the real content. */
static bool is_mask_of_tracked_file(const struct place *place)
{
	return place->source == SOURCE_MASK && place->real.st_mode &&
	       tracked_compare(view.judge.top, place->path) != GIT_UNTRACKED;
}

static int check_reading(const struct place *place)
{
	if (warm_before_opening(place) < 0)
		return -1;
	if (!is_mask_of_tracked_file(place))
		return fresh_check(place, false);
	errno = EACCES;
	return -1;
}

/* No event tells of a change through another hard link, or in a directory that is not watched. */
static void notice_silent_change(struct node *node, const struct place *place)
{
	const struct stat *now = place_status(place);

	if (place->source == SOURCE_MASK)
		return;
	if (content_is_filtered(place) || now->st_size != node->shown.st_size ||
	    clock_nanoseconds(now->st_mtim) != clock_nanoseconds(node->shown.st_mtim))
		node_invalidate_content(node);
}

/* A file that has lost its name can still be opened through /proc/PID/fd, and by a thread that has just found it. */
static struct handle *open_nameless(struct node *node, int flags, pid_t thread)
{
	struct stat status;

	if (!node->handles || !node->handles->may_change || fstat(node->handles->fd, &status) < 0)
		return NULL;
	errno = ESTALE;
	if (!node->removed && (status.st_nlink || !retry_has_kept(thread, node)))
		return NULL;

	cleanup_fd int fd = open(arena_printf("%d", node->handles->fd), flags_for_source(flags) | O_CLOEXEC);
	if (fd < 0 || ((flags & O_TRUNC) && recording_truncate(node, fd, 0) < 0))
		return NULL;
	return handle_adopt(node, take_fd(&fd), flags);
}

static struct handle *open_node(struct node *node, int flags, pid_t thread)
{
	struct place place;

	if (flags_ask_to_change(flags) ? change_find_node(node, &place) < 0 : place_of_node(node, &place) < 0)
		return errno == ESTALE ? open_nameless(node, flags, thread) : NULL;
	if (!flags_ask_to_change(flags) && check_reading(&place) < 0)
		return NULL;
	if (flags & O_TRUNC)
		events_expect_on(node, IN_MODIFY);
	notice_silent_change(node, &place);
	return handle_open(node, &place, flags);
}

void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	struct node *node = node_from_id(id);

	if (replay_is_sender(request)) {
		file->keep_cache = (file->flags & O_ACCMODE) != O_RDONLY;
		file->noflush = true;
		fuse_reply_open(request, file);
		return;
	}

	struct handle *handle = open_node(node, file->flags, fuse_req_ctx(request)->pid);
	if (!handle) {
		reply_result(request, -1);
		return;
	}
	describe_open(handle, file);
	file->keep_cache = !node_is_stale(node);
	if (file->keep_cache)
		push_content(handle);
	handle->changes = node->changes;
	node->was_opened = true;
	if (fuse_reply_open(request, file) != 0)
		handle_close(handle);
}

/* See copy_to_git_file in rename.c. */
static void remember_config(struct node *lock)
{
	const size_t length = strlen(lock->name) - strlen(".lock");
	struct place config;
	struct bytes text;

	if (text_ends_with(lock->name, ".lock") &&
	    place_find(lock->parent, arena_copy(lock->name, length), &config) == 0 &&
	    config.verdict.git_file == GIT_FILE_CONFIG && content_read(&config, &text) == 0) {
		free(lock->config_at_lock);
		lock->config_at_lock = lasting_strdup(text.data);
	}
}

static int create_file(struct place *place, mode_t mode, int flags)
{
	const int access = (flags & O_ACCMODE) == O_WRONLY ? O_WRONLY : O_RDWR;
	struct draft where;

	if (change_begin_making(place, S_IFREG, &where) < 0)
		return -1;

	cleanup_fd int fd = openat(where.directory, where.name, access | O_CREAT | O_EXCL | O_CLOEXEC,
				   without_set_id(mode) & ALLPERMS);
	if (change_finish_making(place, where, fd) < 0)
		return -1;
	return take_fd(&fd);
}

/* The host has made the file since the kernel looked for it. */
static struct handle *open_existing(struct place *place, int flags, struct fuse_entry_param *entry)
{
	events_expect_nothing();
	if (place_refresh(place) < 0)
		return NULL;
	errno = EINPROGRESS;
	if (place->source == SOURCE_NONE)
		return NULL;
	/* After ESTALE the kernel looks again, and follows the link or gives the right error. */
	errno = ESTALE;
	if (!S_ISREG(place_type(place)))
		return NULL;

	struct node *node = place_node(place);
	struct handle *handle = open_node(node, flags, 0);
	if (!handle && errno == ESTALE)
		errno = EINPROGRESS;
	if (handle && (place_of_node(node, place) < 0 || entry_of(place, entry) < 0)) {
		handle_close(handle);
		handle = NULL;
		errno = EINPROGRESS;
	}
	node_release(node, 1);
	return handle;
}

/* The host has removed or replaced the new file already. The sandbox keeps it open, with no name. */
static struct handle *adopt_nameless(int fd, int flags, struct fuse_entry_param *entry)
{
	struct node *node = node_new(NULL, NULL, (struct identity){ .type = S_IFREG });
	struct handle *handle = handle_adopt(node, fd, flags);

	*entry = (struct fuse_entry_param){ .ino = node_id(node) };
	(void)attributes_of(node, NULL, &entry->attr, &entry->attr_timeout);
	if (entry->attr.st_nlink)
		handles_revoke(node);
	return handle;
}

static struct handle *create_node(struct node *directory, const char *name, mode_t mode, int flags,
				  struct fuse_entry_param *entry)
{
	struct place place;
	struct stat status;

	if (change_find(directory, name, &place) < 0)
		return NULL;

	cleanup_fd int fd = create_file(&place, mode, flags);
	if (fd < 0)
		return errno == EEXIST && !(flags & O_EXCL) ? open_existing(&place, flags, entry) : NULL;

	events_drain_expected();
	if (place_refresh(&place) < 0 || fstat(fd, &status) < 0)
		return NULL;
	if (!S_ISREG(place_type(&place)) || place_status(&place)->st_ino != status.st_ino)
		return adopt_nameless(take_fd(&fd), flags, entry);
	if (entry_of(&place, entry) < 0)
		return NULL;

	struct node *node = node_from_id(entry->ino);
	node->settled = node->was_opened = true;
	remember_config(node);
	if (!content_is_written_in_memory(&place))
		return handle_adopt(node, take_fd(&fd), flags);

	struct handle *handle = handle_open(node, &place, flags | O_TRUNC);
	if (!handle)
		node_release(node, 1);
	events_expect(directory, name);
	return handle;
}

void on_create(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode, struct fuse_file_info *file)
{
	struct fuse_entry_param entry;
	struct handle *handle = create_node(node_from_id(parent), name, mode, file->flags, &entry);

	if (!handle) {
		reply_result(request, -1);
		return;
	}
	describe_open(handle, file);
	if (fuse_reply_create(request, &entry, file) != 0) {
		node_release(handle->node, 1);
		handle_close(handle);
	}
}

/* The kernel drops old content after our answer to an open, so only a later request shows that it has done so. */
static void note_open_has_finished(const struct handle *handle)
{
	if (handle->changes == handle->node->changes)
		handle->node->dropped_at_open = handle->changes;
}

void on_read(fuse_req_t request, __attribute__((unused)) fuse_ino_t id, size_t size, off_t offset,
	     struct fuse_file_info *file)
{
	const ssize_t count =
		pread(handle_of(file)->fd, read_buffer, size < READ_SIZE_MAX ? size : READ_SIZE_MAX, offset);

	note_open_has_finished(handle_of(file));
	if (count < 0)
		reply_result(request, -1);
	else
		fuse_reply_buf(request, read_buffer, (size_t)count);
}

/* An offset of -1 appends. The kernel's own idea of the file's end misses what the host has just added. */
static ssize_t write_at(struct handle *handle, const char *data, size_t size, off_t offset)
{
	const struct iovec bytes = { (void *)data, size };
	const int64_t before = disk_usage_of(handle->fd);

	if (disk_check(disk_growth(handle->fd, offset, size)) < 0 ||
	    recording_begin_edit(handle->node, handle->fd, true) < 0)
		return -1;
	events_expect_on(handle->node, IN_MODIFY);

	const ssize_t count = pwritev2(handle->fd, &bytes, 1, offset, offset < 0 ? RWF_APPEND : 0);
	recording_end_edit(handle->fd);
	if (count < 0)
		return -1;
	handle->dirty = handle->before;
	disk_charge(disk_usage_of(handle->fd) - before);
	return count;
}

/*
 * "git worktree add" writes the new worktree's path to worktrees/NAME/gitdir. If that path lies in a directory that
 * only looks like the host's, the work there would vanish at the exit. Git cleans up when this write fails.
 */
static bool names_vanishing_worktree(const struct node *node, const char *data, size_t size)
{
	const struct node *above = node->parent ? node->parent->parent : NULL;

	if (!streq(node->name, "gitdir") || !above || !streq(above->name, "worktrees") || !size || data[0] != '/')
		return false;
	return !path_innermost(view.worktree_places, path_clean(arena_copy(data, size)));
}

void on_write(fuse_req_t request, __attribute__((unused)) fuse_ino_t id, const char *data, size_t size, off_t offset,
	      struct fuse_file_info *file)
{
	struct handle *handle = handle_of(file);
	const bool appends = (file->flags & O_APPEND) && !file->writepage;
	const bool has_room = handle_has_room(handle, offset + (off_t)size);

	if (offset == 0 && names_vanishing_worktree(handle->node, data, size)) {
		fuse_reply_err(request, EROFS);
		return;
	}

	const ssize_t count = has_room ? write_at(handle, data, size, appends ? -1 : offset) : -1;

	if (count < 0) {
		errno = has_room ? errno : EFBIG;
		reply_result(request, -1);
		return;
	}
	events_drain_expected();
	if (appends)
		node_invalidate_content(handle->node);
	fuse_reply_write(request, (size_t)count);
}

void on_fallocate(fuse_req_t request, __attribute__((unused)) fuse_ino_t id, int mode, off_t offset, off_t length,
		  struct fuse_file_info *file)
{
	const struct handle *handle = handle_of(file);
	const int64_t before = disk_usage_of(handle->fd);

	if (handle->before) {
		fuse_reply_err(request, EOPNOTSUPP);
		return;
	}
	events_expect_on(handle->node, IN_MODIFY);

	int result = mode & FALLOC_FL_PUNCH_HOLE ? 0 : disk_check(disk_growth(handle->fd, offset, (size_t)length));
	if (result == 0)
		result = recording_begin_edit(handle->node, handle->fd, true);
	if (result == 0) {
		result = fallocate(handle->fd, mode, offset, length);
		recording_end_edit(handle->fd);
	}
	disk_charge(disk_usage_of(handle->fd) - before);
	reply_result(request, result);
}

void on_lseek(fuse_req_t request, __attribute__((unused)) fuse_ino_t id, off_t offset, int whence,
	      struct fuse_file_info *file)
{
	const off_t found = lseek(handle_of(file)->fd, offset, whence);

	if (found < 0)
		reply_result(request, -1);
	else
		fuse_reply_lseek(request, found);
}

static int commit(struct handle *handle)
{
	if (handle->dirty)
		events_expect_on(handle->node, IN_ALL_EVENTS);
	return handle_commit(handle);
}

void on_flush(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	struct handle *handle = handle_of(file);

	locks_release_owner(node_from_id(id), file->lock_owner);
	/* A shell closes a first descriptor before it writes anything. That is no wish for an empty file. */
	const bool is_written = handle && handle->dirty && lseek(handle->fd, 0, SEEK_END) > 0;
	reply_result(request, is_written ? commit(handle) : 0);
}

void on_release(fuse_req_t request, __attribute__((unused)) fuse_ino_t id, struct fuse_file_info *file)
{
	struct handle *handle = handle_of(file);

	fuse_reply_err(request, 0);
	if (!handle)
		return;
	if (flags_ask_to_change(handle->flags))
		events_expect_on(handle->node, IN_CLOSE_WRITE);
	note_open_has_finished(handle);
	(void)commit(handle);
	locks_release_handle(handle);
	handle_close(handle);
}

struct flush_to_disk {
	fuse_req_t request;
	int fd;
	bool only_data;
};

static void *flush_and_reply(void *context)
{
	struct flush_to_disk *flush = context;
	const int result = flush->only_data ? fdatasync(flush->fd) : fsync(flush->fd);
	const int error = result < 0 ? errno : 0;

	/* The descriptor shares the file's flock, so it is closed before the sandbox can release the file. */
	close(flush->fd);
	fuse_reply_err(flush->request, error);
	free(flush);
	return NULL;
}

/* The disk can take seconds, so a thread waits for it while other requests are served. This takes the descriptor. */
static void flush_to_disk(fuse_req_t request, int fd, bool only_data)
{
	pthread_t thread;

	if (fd < 0) {
		reply_result(request, -1);
		return;
	}

	struct flush_to_disk *flush = lasting_alloc(sizeof(*flush));
	*flush = (struct flush_to_disk){ request, fd, only_data };
	if (pthread_create(&thread, NULL, flush_and_reply, flush) == 0)
		pthread_detach(thread);
	else
		flush_and_reply(flush);
}

void on_fsync(fuse_req_t request, __attribute__((unused)) fuse_ino_t id, int only_data, struct fuse_file_info *file)
{
	struct handle *handle = handle_of(file);
	const int fd = commit(handle) < 0 ? -1 : fcntl(handle->fd, F_DUPFD_CLOEXEC, 0);

	flush_to_disk(request, fd, only_data);
}

void on_fsyncdir(fuse_req_t request, fuse_ino_t id, int only_data, __attribute__((unused)) struct fuse_file_info *file)
{
	struct place place;
	const int found = place_of_node(node_from_id(id), &place);

	flush_to_disk(request, found < 0 ? -1 : content_open_source(&place, O_RDONLY | O_DIRECTORY), only_data);
}
