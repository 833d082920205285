/* Looking at names and directories. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/statvfs.h>

#include "project/view/disk.h"
#include "project/view/handlers/operations.h"
#include "project/view/protocol.h"
#include "project/view/replay.h"
#include "project/view/request.h"
#include "project/view/retry.h"
#include "util/arena.h"
#include "util/hash.h"
#include "util/untrusted.h"

/* The offsets of "." and "..". */
enum {
	OFFSET_SELF = 1,
	OFFSET_PARENT = 2,
};

/*
 * The names of a directory, in the order of their hashes. A hash is the name's offset too, so a reader can go on at
 * the right name whatever has been added or removed. One allocation holds this and the names.
 */
struct listing {
	size_t count;
	struct listed {
		off_t offset;
		const char *name;
	} entries[];
};

/* Git's names come and go on the host as part of its protocols, and so their absence is never cached. */
static double timeout_of_absence(const struct node *directory)
{
	return directory->watched && !(directory->verdict.traits & TRAIT_IN_GIT) ? KEEP_WATCHED : 0;
}

/* The replayer must find a name missing to create it, and present to delete it. Returns whether it was answered. */
static bool answer_replayer(fuse_req_t request, struct node *directory, const char *name)
{
	const enum replay_step step = replay_step_on(directory, name);
	struct fuse_entry_param entry = { 0 };

	if (step == REPLAY_DELETE && !node_child(directory, name)) {
		struct node *deleted = node_hold(replay_deleted_node());

		entry.ino = node_id(deleted);
		if (attributes_of(deleted, NULL, &entry.attr, &entry.attr_timeout) < 0)
			entry.attr = (struct stat){ .st_mode = deleted->identity.type | 0700 };
		entry.attr.st_nlink = 1;
		entry.attr.st_uid = view.uid;
		entry.attr.st_gid = view.gid;
	} else if (step != REPLAY_CREATE) {
		return false;
	}
	reply_entry(request, &entry);
	return true;
}

void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	struct node *directory = node_from_id(parent);
	struct fuse_entry_param entry = { 0 };
	struct place place;

	if (replay_is_sender(request) && answer_replayer(request, directory, name))
		return;
	if (place_find(directory, name, &place) < 0 || (place.source != SOURCE_NONE && entry_of(&place, &entry) < 0)) {
		reply_result(request, -1);
		return;
	}
	if (place.source == SOURCE_NONE) {
		struct node *gone = node_child(directory, name);

		if (gone)
			node_detach(gone);
		entry.entry_timeout = timeout_of_absence(directory);
	} else {
		retry_note_lookup(fuse_req_ctx(request)->pid, node_from_id(entry.ino), &place);
	}
	reply_entry(request, &entry);
}

void on_forget(fuse_req_t request, fuse_ino_t id, uint64_t count)
{
	if (id != FUSE_ROOT_ID)
		node_release(node_from_id(id), count);
	fuse_reply_none(request);
}

void on_getattr(fuse_req_t request, fuse_ino_t id, __attribute__((unused)) struct fuse_file_info *file)
{
	struct node *node = node_from_id(id);
	struct place place;
	struct stat status;
	double timeout;
	const int found = place_of_node(node, &place);

	if ((found < 0 && errno != ESTALE) || attributes_of(node, found < 0 ? NULL : &place, &status, &timeout) < 0)
		reply_result(request, -1);
	else
		fuse_reply_attr(request, &status, timeout);
}

void on_readlink(fuse_req_t request, fuse_ino_t id)
{
	struct place place;
	struct bytes target;

	if (place_of_node(node_from_id(id), &place) < 0 ||
	    untrusted_read_link(place_source_directory(&place), place.name, &target) < 0)
		reply_result(request, -1);
	else
		fuse_reply_readlink(request, target.data);
}

/* After this answer the kernel opens directories by itself, and keeps their listings. */
void on_opendir(fuse_req_t request, __attribute__((unused)) fuse_ino_t id,
		__attribute__((unused)) struct fuse_file_info *file)
{
	fuse_reply_err(request, ENOSYS);
}

static int by_offset(const void *a, const void *b)
{
	const off_t first = ((const struct listed *)a)->offset, second = ((const struct listed *)b)->offset;

	return (first > second) - (first < second);
}

static int make_listing(struct node *directory)
{
	struct strings names;
	size_t size = sizeof(struct listing);

	if (directory_names(directory, &names) < 0)
		return -1;
	list_each (name, names)
		size += sizeof(struct listed) + strlen(*name) + 1;

	struct listing *listing = lasting_alloc(size);
	char *text = (char *)&listing->entries[names.count];
	list_each (name, names) {
		const off_t offset = (off_t)(hash_text(HASH_START, *name) >> 2) + OFFSET_PARENT + 1;

		listing->entries[listing->count++] = (struct listed){ offset, text };
		text = stpcpy(text, *name) + 1;
	}
	qsort(listing->entries, listing->count, sizeof(struct listed), by_offset);
	free(directory->listing);
	directory->listing = listing;
	return 0;
}

static size_t first_after(const struct listing *listing, off_t offset)
{
	size_t low = 0, high = listing->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (listing->entries[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The answer to one request for a directory's entries. */
struct page {
	fuse_req_t request;
	char *bytes;
	size_t used, size;
};

static bool has_room(const struct page *page, const char *name)
{
	return fuse_add_direntry_plus(page->request, NULL, 0, name, NULL, 0) <= page->size - page->used;
}

static void add_entry(struct page *page, const char *name, const struct fuse_entry_param *entry, off_t offset)
{
	page->used += fuse_add_direntry_plus(page->request, page->bytes + page->used, page->size - page->used, name,
					     entry, offset);
}

static void add_dots(struct page *page, const struct node *directory, off_t offset)
{
	const struct node *parent = directory->parent && directory != view.root ? directory->parent : directory;
	struct fuse_entry_param entry = { .attr = { .st_mode = S_IFDIR, .st_ino = directory->shown.st_ino } };

	if (offset < OFFSET_SELF)
		add_entry(page, ".", &entry, OFFSET_SELF);
	entry.attr.st_ino = parent->shown.st_ino;
	if (offset < OFFSET_PARENT)
		add_entry(page, "..", &entry, OFFSET_PARENT);
}

/*
 * A watcher such as Vite's takes a file that its directory does not list for deleted, and restarts without end. So a
 * mask is listed, but as a FIFO, which "git add ." passes by. The entry has no node, so a stat finds the regular file.
 */
static void add_mask(struct page *page, const struct place *place, const struct listed *listed)
{
	const struct fuse_entry_param entry = { .attr = { .st_mode = S_IFIFO, .st_ino = place->real.st_ino } };

	if (place->source == SOURCE_MASK && place->real.st_mode && place->directory->verdict.guard != GUARD_MASKED)
		add_entry(page, listed->name, &entry, listed->offset);
}

static int fill_page(struct page *page, struct node *directory, off_t offset)
{
	if ((offset == 0 || !directory->listing) && make_listing(directory) < 0)
		return -1;
	add_dots(page, directory, offset);

	for (size_t i = first_after(directory->listing, offset); i < directory->listing->count; i++) {
		const struct listed *listed = &directory->listing->entries[i];
		struct fuse_entry_param entry;
		struct place place;

		if (!has_room(page, listed->name))
			break;
		if (place_find(directory, listed->name, &place) < 0 ||
		    (place_is_listed(&place) && entry_of(&place, &entry) < 0))
			return page->used ? 0 : -1;
		if (place_is_listed(&place))
			add_entry(page, listed->name, &entry, listed->offset);
		else
			add_mask(page, &place, listed);
	}
	if (!page->used) {
		free(directory->listing);
		directory->listing = NULL;
	}
	return 0;
}

void on_readdirplus(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
		    __attribute__((unused)) struct fuse_file_info *file)
{
	struct page page = { request, arena_alloc(size), .size = size };

	if (fill_page(&page, node_from_id(id), offset) < 0)
		reply_result(request, -1);
	else
		fuse_reply_buf(request, page.bytes, page.used);
}

void on_statfs(fuse_req_t request, __attribute__((unused)) fuse_ino_t id)
{
	struct statvfs status;

	if (fstatvfs(view.reviewed ? view.upper : view.judge.top.fd, &status) < 0) {
		reply_result(request, -1);
		return;
	}
	disk_limit_free_space(&status);
	fuse_reply_statfs(request, &status);
}

/* The kernel keeps one owner for each file, so in a shared view it must ask for the attributes at each access. */
/* NOLINTNEXTLINE(readability-function-size): libfuse chooses the parameters. */
void on_ioctl(fuse_req_t request, __attribute__((unused)) fuse_ino_t id, unsigned command,
	      __attribute__((unused)) void *argument, __attribute__((unused)) struct fuse_file_info *file,
	      __attribute__((unused)) unsigned flags, __attribute__((unused)) const void *input,
	      __attribute__((unused)) size_t input_size, __attribute__((unused)) size_t output_size)
{
	if (command != VIEW_IOCTL_SHARE) {
		fuse_reply_err(request, ENOTTY);
		return;
	}

	const struct nodes known = view.shared ? (struct nodes){ 0 } : node_with_descendants(view.root);
	list_each (node, known) {
		node_invalidate(*node);
		node_release(*node, 1);
	}
	view.shared = true;
	fuse_reply_ioctl(request, 0, NULL, 0);
}
