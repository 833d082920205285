#include "project/view/handlers/locks.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>

#include "project/view/events.h"
#include "project/view/replay.h"
#include "project/view/request.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/program.h"
#include "util/text.h"

/*
 * SQLite in WAL mode shares memory by mapping NAME-shm. The host maps other pages than the sandbox does, so only one
 * side may use the database at a time. SQLite holds this byte shared while it uses the file. We hold it exclusively
 * for the whole sandbox, whose processes then lock a private file in place of the real one.
 */
#define WAL_INDEX_SUFFIX "-shm"
static const struct flock wal_in_use = { .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 128, .l_len = 1 };

struct lock_owner {
	struct lock_owner *next;
	uint64_t id;
	int fd;
	const struct handle *handle; /* through which it last took a lock */
};

struct locks {
	struct lock_owner *owners;
	int wal_claim, wal_private; /* -1 unless the file is a WAL index */
};

/* The server's working directory is /proc/self/fd. */
static int open_again(int fd, int access)
{
	return open(arena_printf("%d", fd), access | O_NONBLOCK | O_CLOEXEC);
}

/* A write lock takes a descriptor that is open for writing, and a read lock one that is open for reading. */
static int access_for_locks(const struct node *node)
{
	for (const struct handle *handle = node->handles; handle; handle = handle->next)
		if ((handle->flags & O_ACCMODE) != O_RDONLY)
			return O_RDWR;
	return O_RDONLY;
}

static bool is_wal_index(const struct handle *handle)
{
	const char *name = handle->node->name;

	return name && text_ends_with(name, WAL_INDEX_SUFFIX) && access_for_locks(handle->node) == O_RDWR;
}

static int begin_locking(const struct handle *handle)
{
	cleanup_fd int claim = -1;
	cleanup_fd int private = -1;

	if (handle->node->locks)
		return 0;
	if (is_wal_index(handle)) {
		claim = open_again(handle->fd, O_RDWR);
		private = memory_file((struct bytes){ 0 });
		if (claim < 0 || private < 0 || fcntl(claim, F_OFD_SETLK, &wal_in_use) < 0)
			return -1;
	}
	/* What the host wrote through its own mapping has caused no event. */
	if (claim >= 0)
		node_invalidate_content(handle->node);
	handle->node->locks = lasting_alloc(sizeof(struct locks));
	*handle->node->locks = (struct locks){ .wal_claim = take_fd(&claim), .wal_private = take_fd(&private) };
	return 0;
}

static struct lock_owner *find_owner(const struct node *node, uint64_t id)
{
	struct lock_owner *owner = node->locks ? node->locks->owners : NULL;

	while (owner && owner->id != id)
		owner = owner->next;
	return owner;
}

/* The file on which the locks of a node are taken. */
static int locked_file(const struct handle *handle)
{
	const struct locks *locks = handle->node->locks;

	return locks && locks->wal_private >= 0 ? locks->wal_private : handle->fd;
}

static struct lock_owner *add_owner(const struct handle *handle, uint64_t id)
{
	struct node *node = handle->node;
	const int fd = begin_locking(handle) < 0 ? -1 : open_again(locked_file(handle), access_for_locks(node));

	if (fd < 0)
		return NULL;

	struct lock_owner *owner = lasting_alloc(sizeof(*owner));
	*owner = (struct lock_owner){ node->locks->owners, id, fd, handle };
	return node->locks->owners = owner;
}

static void remove_owners(struct node *node, const struct handle *handle, const uint64_t *id)
{
	if (!node->locks)
		return;
	events_expect_on(node, IN_CLOSE_WRITE);
	for (struct lock_owner **link = &node->locks->owners; *link;) {
		struct lock_owner *owner = *link;

		if (owner->handle != handle && !(id && owner->id == *id)) {
			link = &owner->next;
			continue;
		}
		*link = owner->next;
		close(owner->fd);
		free(owner);
	}
	if (node->locks->owners)
		return;
	close_fd(&node->locks->wal_claim);
	close_fd(&node->locks->wal_private);
	free(node->locks);
	node->locks = NULL;
}

void locks_release_owner(struct node *node, uint64_t owner)
{
	remove_owners(node, NULL, &owner);
	requests_hurry();
}

void locks_release_handle(const struct handle *handle)
{
	remove_owners(handle->node, handle, NULL);
	requests_hurry();
}

void on_getlk(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file, struct flock *lock)
{
	const struct node *node = node_from_id(id);
	const struct handle *handle = handle_of(file);
	const struct lock_owner *owner = find_owner(node, file->lock_owner);

	lock->l_pid = 0;
	if (fcntl(owner ? owner->fd : locked_file(handle), F_OFD_GETLK, lock) < 0) {
		reply_result(request, -1);
		return;
	}
	/* A shared lock of the host's would invite SQLite to join in. */
	if (!node->locks && is_wal_index(handle) && lock->l_type != F_UNLCK)
		lock->l_type = F_WRLCK;
	lock->l_pid = 0;
	fuse_reply_lock(request, lock);
}

/* The server never waits for a lock. It puts the request off, and tries again. */
static void reply_to_locking(fuse_req_t request, struct node *node, int result, bool waits)
{
	if (result < 0 && errno == EAGAIN && waits)
		errno = request_is_interrupted() ? EINTR : EINPROGRESS;

	/* The new holder must see all that the last one wrote. It keeps the lock while it waits for that. */
	if (result == 0) {
		events_drain();
		result = replay_catch_up(node);
	}
	reply_result(request, result);
}

void on_setlk(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file, struct flock *lock, int waits)
{
	const struct handle *handle = handle_of(file);
	struct lock_owner *owner = find_owner(node_from_id(id), file->lock_owner);

	lock->l_pid = 0;
	if (lock->l_type == F_UNLCK) {
		requests_hurry();
		reply_result(request, owner ? fcntl(owner->fd, F_OFD_SETLK, lock) : 0);
		return;
	}
	if (!owner)
		owner = add_owner(handle, file->lock_owner);
	if (owner)
		owner->handle = handle;
	reply_to_locking(request, handle->node, owner ? fcntl(owner->fd, F_OFD_SETLK, lock) : -1, waits);
}

void on_flock(fuse_req_t request, __attribute__((unused)) fuse_ino_t id, struct fuse_file_info *file, int operation)
{
	const struct handle *handle = handle_of(file);
	const int result = flock(handle->fd, operation | LOCK_NB);

	if (operation & LOCK_UN) {
		requests_hurry();
		reply_result(request, result);
	} else {
		reply_to_locking(request, handle->node, result, !(operation & LOCK_NB));
	}
}
