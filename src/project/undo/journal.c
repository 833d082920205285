#include "project/undo/journal.h"

#include <inttypes.h>
#include <linux/fs.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "git/staged.h"
#include "util/clock.h"
#include "util/copy.h"
#include "util/hash.h"
#include "util/lock.h"
#include "util/random.h"
#include "util/untrusted.h"

enum {
	FIRST_SIZE = 16 << 10,
	GROWTH_MAX = 1 << 20,
};

uint32_t journal_run_of(const char *id, const char *created)
{
	return (uint32_t)(hash_text(hash_text(HASH_START, created), id) >> 16) ?: 1;
}

const char *journal_kept_name(uint64_t kept, bool link)
{
	return arena_printf("%" PRIu64 "%s", kept, link ? ".link" : "");
}

static uint64_t digest_if_index(int directory, const char *name, const struct stamp *stamp)
{
	return S_ISREG(stamp->mode) && streq(name, "index") ? staged_digest(directory, name) : 0;
}

int journal_stamp(int directory, const char *name, struct stamp *stamp)
{
	if (stamp_take(directory, name, stamp) < 0)
		return -1;
	stamp->staged = digest_if_index(directory, name, stamp);
	return 0;
}

int journal_copy(int from, int to)
{
	return ioctl(to, FICLONE, from) == 0 ? 0 : copy_content(from, to);
}

static struct record *record_at(const struct journal *journal, size_t offset)
{
	return (struct record *)(void *)(journal->map + offset);
}

/* The blocks are allocated first, so that a full disk is an error here and no SIGBUS later. */
static int grow(struct journal *journal, size_t needed)
{
	const size_t size = roundup(needed, (size_t)FIRST_SIZE) + MIN(journal->size, GROWTH_MAX);

	errno = size > JOURNAL_SIZE_MAX
			? ENOSPC
			: posix_fallocate(journal->file, (off_t)journal->size, (off_t)(size - journal->size));
	if (errno)
		return -1;

	char *map = journal->map ? mremap(journal->map, journal->size, size, MREMAP_MAYMOVE)
				 : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, journal->file, 0);
	if (map == MAP_FAILED)
		return -1;
	journal->map = map;
	journal->size = size;
	return 0;
}

/* The writer holds the journal's lock for as long as it lives. */
static int create(struct journal *journal)
{
	const char *path = arena_printf(JOURNAL_RUNS "/%08x-%s", journal->header.run, random_name());

	if (journal->map)
		return 0;
	if ((mkdirat(journal->state, JOURNAL_RUNS, 0700) < 0 && errno != EEXIST) ||
	    mkdirat(journal->state, path, 0700) < 0)
		return -1;

	cleanup_fd int directory = untrusted_open(journal->state, path, O_PATH | O_DIRECTORY);
	cleanup_fd int file =
		directory < 0 ? -1 : openat(directory, JOURNAL_FILE, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	journal->file = file;
	if (file < 0 || lock_wait(file) < 0 || grow(journal, FIRST_SIZE) < 0) {
		const int cause = errno;

		(void)tree_remove(journal->state, path);
		errno = cause;
		return -1;
	}
	journal->directory = take_fd(&directory);
	journal->file = take_fd(&file);
	memcpy(journal->header.magic, JOURNAL_MAGIC, sizeof(journal->header.magic));
	memcpy(journal->map, &journal->header, sizeof(journal->header));
	journal->used = sizeof(journal->header);
	return 0;
}

/* Sets journal->open to the new record. Its size is stored last, so that nobody reads half of it. */
static int append(struct journal *journal, struct record record, const char *path, const char *second_path)
{
	const size_t size = roundup(sizeof(record) + strlen(path) + strlen(second_path) + 2, sizeof(uint64_t));

	if (create(journal) < 0 || (journal->used + size > journal->size && grow(journal, journal->used + size) < 0))
		return -1;

	struct record *stored = record_at(journal, journal->used);
	record.time = record.touched = clock_now();
	*stored = record;
	stpcpy(stpcpy(stored->paths, path) + 1, second_path);
	atomic_thread_fence(memory_order_release);
	stored->size = (uint32_t)size;
	journal->open = journal->used;
	journal->used += size;
	return 0;
}

static void conclude(struct record *record, int result)
{
	atomic_thread_fence(memory_order_release);
	record->state = result < 0 ? RECORD_FAILED : RECORD_DONE;
}

static const char *inode_key(const struct stamp *stamp)
{
	return arena_printf("%" PRIx64, stamp->inode);
}

/* What the journal knows of a file that the run has made or edited. */
struct known_inode {
	size_t offset;         /* of its last record */
	uint64_t interim_kept; /* a copy of a version that the user wrote between two of the run's edits, or 0 */
	bool is_shared;        /* the last record follows such a change of the user's */
};

static struct known_inode *find_inode(const struct journal *journal, const struct stamp *stamp)
{
	return stamp_is_dir(stamp) ? NULL : path_map_find(&journal->inodes, inode_key(stamp));
}

static void remember_inode(struct journal *journal, size_t offset)
{
	const struct record *record = record_at(journal, offset);

	if (stamp_is_dir(&record->after))
		return;

	struct known_inode *known = path_map_add(&journal->inodes, inode_key(&record->after), sizeof(*known));
	const struct record *last = known->offset ? record_at(journal, known->offset) : NULL;
	known->is_shared = last && record->kind == RECORD_EDIT && record->after.links == 1 &&
			   last->after.modified != record->after.modified && streq(last->paths, record->paths);
	if (!known->is_shared)
		known->interim_kept = 0;
	known->offset = offset;
}

/* The offset of the record that has left the file as it is now, or 0 if someone else has. */
static size_t accounting_for(const struct journal *journal, const struct stamp *now)
{
	const struct known_inode *known = find_inode(journal, now);

	return known && stamps_agree(&record_at(journal, known->offset)->after, now) ? known->offset : 0;
}

/* A rename or an unlink changes the ctime. stamps_agree ignores that if the counts of links differ. */
static void forget_ctime(const struct journal *journal, size_t offset)
{
	if (offset)
		record_at(journal, offset)->after.links = 0;
}

static void charge(const struct journal *journal, const struct stamp *kept)
{
	((struct journal_header *)(void *)journal->map)->kept_bytes += journal_room_for(kept);
}

static void drop_kept(const struct journal *journal, uint64_t kept)
{
	const int cause = errno;

	unlinkat(journal->directory, journal_kept_name(kept, false), 0);
	unlinkat(journal->directory, journal_kept_name(kept, true), 0);
	errno = cause;
}

/* `fd` may be open for writing only, or with O_PATH. */
static int keep_copy(const struct journal *journal, int fd, uint64_t kept)
{
	cleanup_fd int from = open(arena_printf("/proc/self/fd/%d", fd), O_RDONLY | O_CLOEXEC);
	cleanup_fd int to = from < 0 ? -1
				     : openat(journal->directory, journal_kept_name(kept, false),
					      O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (to >= 0 && journal_copy(from, to) == 0)
		return 0;
	drop_kept(journal, kept);
	return -1;
}

static int keep_copy_of_name(const struct journal *journal, struct journal_name name, mode_t mode, uint64_t kept)
{
	struct bytes target;

	if (S_ISLNK(mode)) {
		if (untrusted_read_link(name.directory, name.name, &target) < 0)
			return -1;
		return symlinkat(target.data, journal->directory, journal_kept_name(kept, false));
	}

	cleanup_fd int fd = untrusted_open_file(name.directory, name.name);
	return fd < 0 ? -1 : keep_copy(journal, fd, kept);
}

static bool keep_link(const struct journal *journal, struct journal_name name, uint64_t kept, bool beside_copy)
{
	return linkat(name.directory, name.name, journal->directory, journal_kept_name(kept, beside_copy), 0) == 0;
}

/* A link preserves a file only if nothing can write to it any more. Links also fail between file systems. */
static int keep_removed(struct journal *journal, struct journal_name name, struct record *record)
{
	const struct stamp *now = &record->after;
	const bool may_change = S_ISREG(now->mode) && (name.is_open || (now->links > 1 && !name.is_package));

	if (create(journal) < 0)
		return -1;
	record->kept = ++journal->kept_count;

	const bool linked = keep_link(journal, name, record->kept, may_change);
	if ((may_change || !linked) && keep_copy_of_name(journal, name, now->mode, record->kept) < 0)
		return -1;
	charge(journal, now);
	return 0;
}

/* A removal that is under way. */
struct removal {
	size_t offset;  /* of its record, or 0 if there is nothing to remove */
	size_t earlier; /* of the record that accounts for the file, or 0 */
	bool has_kept;  /* the old state was kept for this removal, and not for an earlier edit */
};

static int begin_removal(struct journal *journal, struct journal_name name, struct removal *removal)
{
	struct record record = { .kind = RECORD_REMOVE };

	*removal = (struct removal){ 0 };
	if (stamp_take(name.directory, name.name, &record.after) < 0)
		return -1;
	if (!record.after.mode)
		return 0;

	removal->earlier = accounting_for(journal, &record.after);
	const struct record *earlier = removal->earlier ? record_at(journal, removal->earlier) : NULL;
	record.was_ours = earlier != NULL;
	if (earlier && (earlier->is_new || earlier->kept)) {
		record.before = earlier->before;
		record.kept = earlier->kept;
		if (record.kept && record.before.links > 1)
			keep_link(journal, name, record.kept, true);
	} else {
		record.after.staged = digest_if_index(name.directory, name.name, &record.after);
		record.before = earlier ? earlier->before : record.after;
		removal->has_kept = S_ISREG(record.after.mode) || S_ISLNK(record.after.mode);
	}
	if ((removal->has_kept && keep_removed(journal, name, &record) < 0) ||
	    append(journal, record, name.path, "") < 0)
		return -1;
	removal->offset = journal->open;
	return 0;
}

static void end_removal(struct journal *journal, struct removal removal, int result)
{
	if (!removal.offset)
		return;

	struct record *record = record_at(journal, removal.offset);
	conclude(record, result);
	if (result < 0 && removal.has_kept)
		drop_kept(journal, record->kept);
	if (result == 0 && removal.earlier && record->after.links == 1)
		path_map_remove(&journal->inodes, inode_key(&record->after));
	else if (result == 0)
		forget_ctime(journal, removal.earlier);
}

int journal_remove(struct journal *journal, struct journal_name name, int flags)
{
	struct removal removal;

	if (begin_removal(journal, name, &removal) < 0)
		return -1;

	const int result = unlinkat(name.directory, name.name, flags);
	end_removal(journal, removal, result);
	return result;
}

int journal_begin_making(struct journal *journal, const char *path)
{
	return append(journal, (struct record){ .kind = RECORD_MAKE }, path, "");
}

int journal_end_making(struct journal *journal, struct journal_name made, int result)
{
	struct record *record = record_at(journal, journal->open);

	if (result < 0) {
		conclude(record, result);
		return result;
	}
	if (stamp_take(made.directory, made.name, &record->after) < 0)
		return result;

	/* A further name of a file is no new file. */
	record->is_new = record->after.links == 1 || stamp_is_dir(&record->after);
	if (record->is_new)
		remember_inode(journal, journal->open);
	conclude(record, result);
	return result;
}

static int begin_move(struct journal *journal, struct journal_name from, struct journal_name to, unsigned flags)
{
	struct record record = { .kind = flags & RENAME_EXCHANGE ? RECORD_EXCHANGE : RECORD_MOVE };

	if (stamp_take(from.directory, from.name, &record.before) < 0)
		return -1;
	record.after = record.before;
	if (streq(to.name, "index") && S_ISREG(record.before.mode))
		record.after.staged = staged_digest(from.directory, from.name);
	if ((flags & RENAME_EXCHANGE) && stamp_take(to.directory, to.name, &record.after) < 0)
		return -1;

	const size_t earlier = accounting_for(journal, &record.before);
	record.was_ours = earlier != 0;
	forget_ctime(journal, earlier);
	forget_ctime(journal, accounting_for(journal, &record.after));
	return append(journal, record, from.path, to.path);
}

int journal_rename(struct journal *journal, struct journal_name from, struct journal_name to, unsigned flags)
{
	struct removal replaced = { 0 };

	if (!flags && begin_removal(journal, to, &replaced) < 0)
		return -1;

	int result = from.path ? begin_move(journal, from, to, flags) : journal_begin_making(journal, to.path);
	if (result < 0) {
		end_removal(journal, replaced, result);
		return -1;
	}
	result = renameat2(from.directory, from.name, to.directory, to.name, flags);
	end_removal(journal, replaced, result);
	if (!from.path)
		return journal_end_making(journal, to, result);
	conclude(record_at(journal, journal->open), result);
	return result;
}

/* Of a log or a database that both sides keep writing, only the first old state and the latest one stay. */
static void account_for_copy(struct journal *journal, const struct record *record)
{
	struct known_inode *known = find_inode(journal, &record->after);

	if (known->interim_kept)
		drop_kept(journal, known->interim_kept);
	else
		charge(journal, &record->after);
	known->interim_kept = known->is_shared ? record->kept : 0;
}

int journal_begin_edit(struct journal *journal, int fd, bool of_content, journal_path_finder *path_of,
		       const void *context)
{
	struct stat status;

	journal->open = 0;
	if (fstat(fd, &status) < 0)
		return -1;

	const struct stamp now = stamp_from(&status);
	journal->open = accounting_for(journal, &now);
	if (!journal->open) {
		const struct record edit = { .kind = RECORD_EDIT, .state = RECORD_DONE, .before = now, .after = now };
		const char *path = now.links ? path_of(context, fd) : NULL;

		if (!path)
			return 0;
		if (append(journal, edit, path, "") < 0)
			return -1;
		remember_inode(journal, journal->open);
	}

	struct record *record = record_at(journal, journal->open);
	if (of_content && S_ISREG(now.mode) && !record->is_new && !record->kept) {
		if (keep_copy(journal, fd, ++journal->kept_count) < 0)
			return -1;
		record->kept = journal->kept_count;
		account_for_copy(journal, record);
	}
	record->touched = clock_now();
	record->state = RECORD_WRITING;
	return 0;
}

void journal_end_edit(struct journal *journal, int fd)
{
	const int cause = errno;
	struct stat status;

	if (journal->open && fstat(fd, &status) == 0) {
		record_at(journal, journal->open)->after = stamp_from(&status);
		conclude(record_at(journal, journal->open), 0);
	}
	errno = cause;
}

int journal_note_held(struct journal *journal, const char *path, const struct stat *held_before)
{
	const struct record hold = { .kind = RECORD_HOLD, .state = RECORD_DONE, .before = stamp_from(held_before) };

	return append(journal, hold, path, "");
}
