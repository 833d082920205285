#include "project/view/request.h"

#include <linux/fuse.h>
#include <stdlib.h>

#include "project/view/content.h"
#include "project/view/events.h"
#include "project/view/retry.h"
#include "util/arena.h"
#include "util/clock.h"
#include "util/hash.h"

#define RETRY_NANOSECONDS INT64_C(2000000)

enum {
	REQUEST_SIZE_MAX = (1 << 20) + 4096,
	RETRY_EXPIRY_MILLISECONDS = 50,
	DEVICE_SHIFT = 48, /* inode numbers of other file systems are told apart above this bit */
};

/* A request that was put off. It is served again from its bytes. */
struct deferred {
	struct deferred *next;
	bool interrupted;
	struct fuse_in_header bytes[];
};

static union {
	struct fuse_in_header header;
	char bytes[REQUEST_SIZE_MAX];
} received;

static struct deferred *deferred, **last_deferred = &deferred;
static int64_t last_retry;

/* The request that is being served. */
static struct {
	struct fuse_in_header *header;
	bool interrupted;
} current;

int request_receive(void)
{
	if (read(fuse_session_fd(view.session), received.bytes, sizeof(received.bytes)) > 0)
		return 1;
	/* ENOENT: the request was interrupted before we could read it. */
	return errno == EAGAIN || errno == EINTR || errno == ENOENT ? 0 : -1;
}

bool request_is_preliminary(void)
{
	const uint32_t opcode = received.header.opcode;

	return opcode == FUSE_INIT || opcode == FUSE_STATFS || opcode == FUSE_GETXATTR || opcode == FUSE_OPENDIR ||
	       (opcode == FUSE_GETATTR && view.root == view.top);
}

static void serve(struct fuse_in_header *header, bool interrupted)
{
	const uint32_t opcode = header->opcode;
	void *mark = arena_mark();

	if (opcode != FUSE_FORGET && opcode != FUSE_BATCH_FORGET && opcode != FUSE_RELEASE)
		events_drain();
	directories_trim();
	if (view.shared) {
		view.uid = header->uid;
		view.gid = header->gid;
	}
	current.header = header;
	current.interrupted = interrupted;
	fuse_session_process_buf(view.session, &(struct fuse_buf){ .mem = header, .size = header->len });
	events_drain_expected();
	arena_release(mark);
}

void request_serve(void)
{
	if (received.header.opcode != FUSE_INTERRUPT) {
		serve(&received.header, false);
		return;
	}

	/* Any other request has been answered by now. */
	const struct fuse_interrupt_in *interrupt = (const void *)(&received.header + 1);
	for (struct deferred *request = deferred; request; request = request->next)
		request->interrupted |= request->bytes->unique == interrupt->unique;
}

int requests_retry(void)
{
	struct deferred *request = deferred;
	const int64_t waited = request ? clock_now() - last_retry : 0;

	if (request && (waited < 0 || waited >= RETRY_NANOSECONDS)) {
		last_retry += waited;
		deferred = NULL;
		last_deferred = &deferred;
		for (struct deferred *next; request; request = next) {
			next = request->next;
			serve(request->bytes, request->interrupted);
			free(request);
		}
	}
	if (deferred)
		return 1;
	return retry_expire() ? RETRY_EXPIRY_MILLISECONDS : -1;
}

void requests_hurry(void)
{
	last_retry = 0;
}

bool request_is_interrupted(void)
{
	return current.interrupted;
}

static void put_off(fuse_req_t request)
{
	struct deferred *later = lasting_alloc(sizeof(*later) + current.header->len);

	later->interrupted = current.interrupted;
	memcpy(later->bytes, current.header, current.header->len);
	*last_deferred = later;
	last_deferred = &later->next;
	fuse_reply_none(request);
}

void reply_result(fuse_req_t request, int result)
{
	if (result < 0 && errno == ESTALE) {
		retry_expect(fuse_req_ctx(request)->pid);
		errno = ESTALE;
	}
	if (result >= 0)
		fuse_reply_err(request, 0);
	else if (errno == EINPROGRESS)
		put_off(request);
	else
		/* ENOSYS would make the kernel stop sending this kind of request. */
		fuse_reply_err(request, errno && errno != ENOSYS ? errno : EIO);
}

static struct timespec later_of(struct timespec a, struct timespec b)
{
	return clock_nanoseconds(a) > clock_nanoseconds(b) ? a : b;
}

static int status_at(const struct place *place, struct stat *status)
{
	const struct timespec start = clock_timespec(view.started);
	struct bytes text;

	if (place->source == SOURCE_MASK) {
		*status = (struct stat){ .st_mode = S_IFREG | 0600, .st_nlink = 1, .st_dev = view.device };
		status->st_ino = hash_text(HASH_START, place->path) | 1;
		status->st_atim = status->st_mtim = status->st_ctim = start;
		return 0;
	}

	*status = *place_status(place);
	if (S_ISDIR(place->real.st_mode) && S_ISDIR(place->upper.st_mode)) {
		status->st_dev = place->real.st_dev;
		status->st_ino = place->real.st_ino;
		status->st_nlink = 1; /* tells find that the number of subdirectories is not known */
		if (!view.reviewed || clock_nanoseconds(place->real.st_mtim) > view.started)
			status->st_mtim = later_of(place->real.st_mtim, place->upper.st_mtim);
	}
	if (content_is_filtered(place) && content_read(place, &text) == 0)
		status->st_size = (off_t)text.size;
	return 0;
}

static const struct handle *handle_in_memory(const struct node *node)
{
	const struct handle *handle = node->handles;

	while (handle && !handle->dirty)
		handle = handle->next;
	return handle;
}

static int status_of_open_file(const struct node *node, struct stat *status)
{
	if (!node->handles) {
		*status = node->shown;
		status->st_dev = view.device;
		errno = ESTALE;
		return node->removed ? 0 : -1;
	}
	if (fstat(node->handles->fd, status) < 0)
		return -1;
	/* The descriptor is of a copy in memory, or of a real file whose deletion is held. */
	if (!node->handles->may_change || node->handles->before) {
		status->st_mode = node->shown.st_mode;
		status->st_nlink = node->shown.st_nlink;
	}
	return 0;
}

static double timeout_of(const struct node *node, const struct stat *status)
{
	const struct node *watcher = S_ISDIR(status->st_mode) ? node : node->parent;

	if (!watcher || !node_is_attached(node) || view.shared)
		return 0;
	/* Each name of a file is a node of its own, and a change through one causes no event on the others. */
	if (!S_ISDIR(status->st_mode) && status->st_nlink > 1)
		return clock_nanoseconds(status->st_ctim) >= view.started ? 0 : KEEP_UNWATCHED;
	return watcher->watched ? KEEP_WATCHED : KEEP_UNWATCHED;
}

int attributes_of(struct node *node, const struct place *place, struct stat *status, double *timeout)
{
	const struct handle *unsaved = handle_in_memory(node);
	struct stat copy;

	if (place ? status_at(place, status) < 0 : status_of_open_file(node, status) < 0)
		return -1;
	if (unsaved && fstat(unsaved->fd, &copy) == 0)
		status->st_size = copy.st_size;
	if (status->st_dev != view.device)
		status->st_ino ^= hash_bytes(HASH_START, &status->st_dev, sizeof(status->st_dev)) << DEVICE_SHIFT;
	status->st_uid = view.uid;
	status->st_gid = view.gid;
	*timeout = timeout_of(node, status);

	/* Two changes within one tick of the kernel's clock leave the same mtime. */
	if (node->time_must_move && clock_nanoseconds(status->st_mtim) == clock_nanoseconds(node->shown.st_mtim) &&
	    (node->handles || S_ISDIR(status->st_mode))) {
		status->st_mtim.tv_nsec ^= 1;
		*timeout = 0;
	}
	node->time_must_move = false;
	node->shown = *status;
	return 0;
}

int entry_of(struct place *place, struct fuse_entry_param *entry)
{
	struct node *node = place_node(place);

	*entry = (struct fuse_entry_param){ .ino = node_id(node) };
	entry->entry_timeout = place->directory->watched ? KEEP_WATCHED : KEEP_UNWATCHED;
	if (attributes_of(node, place, &entry->attr, &entry->attr_timeout) == 0)
		return 0;
	node_release(node, 1);
	return -1;
}

void reply_entry(fuse_req_t request, const struct fuse_entry_param *entry)
{
	if (fuse_reply_entry(request, entry) != 0 && entry->ino)
		node_release(node_from_id(entry->ino), 1);
}

void reply_new_entry(fuse_req_t request, struct node *directory, const char *name)
{
	struct fuse_entry_param entry;
	struct place place;

	events_drain_expected();
	int result = place_find(directory, name, &place);
	if (result == 0 && place.source == SOURCE_NONE) {
		errno = ENOENT;
		result = -1;
	}
	if (result < 0 || entry_of(&place, &entry) < 0) {
		reply_result(request, -1);
		return;
	}
	node_from_id(entry.ino)->settled = true;
	reply_entry(request, &entry);
}
