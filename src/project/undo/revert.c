#include "project/undo/revert.h"

#include <stdio.h>

#include "project/real.h"
#include "project/review/drafts.h"
#include "project/review/layer.h"
#include "util/clock.h"
#include "util/copy.h"
#include "util/random.h"
#include "util/untrusted.h"

/* The undo of one tree. Its steps return -1 and set errno. */
struct revert {
	const struct revert_request *request;
	struct revert_outcome *outcome;
	struct effect effect;
	struct journal journal;
	struct slots changed; /* sorted by path */
};

#define cleanup_name __attribute__((cleanup(close_name)))

static void close_name(struct journal_name *name)
{
	close_fd(&name->directory);
}

/* The directory is -1 if it cannot be opened. */
static struct journal_name open_slot(const struct revert *revert, const struct slot *slot)
{
	const char *path = effect_path(&revert->effect, slot, false);

	errno = ENOENT;
	return (struct journal_name){ path ? runs_open_parent(revert->effect.tree->top, path) : -1, slot->name, path,
				      .is_package = false };
}

static const char *shown_path(const struct revert *revert, const char *path)
{
	return revert->effect.tree->is_git_directory ? path_join(revert->effect.tree->path, path) : path;
}

static int open_to_read(int fd)
{
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return -1;
	errno = EINVAL;
	return S_ISREG(status.st_mode) ? open(arena_printf("/proc/self/fd/%d", fd), O_RDONLY | O_CLOEXEC) : -1;
}

static int open_item(const struct revert *revert, const struct item *item)
{
	cleanup_name struct journal_name name = open_slot(revert, item->at);

	return openat(name.directory, name.name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
}

/* Whether the user has put the old content back already, as "git checkout" does. */
static bool has_old_content(const struct revert *revert, const struct item *item, struct journal_name name,
			    const struct stamp *now)
{
	if (!item || !S_ISREG(now->mode) || now->mode != item->before.mode || now->size != item->before.size)
		return false;

	cleanup_fd int kept = effect_open_kept(&revert->effect, item->kept, false);
	cleanup_fd int old = open_to_read(kept), real = untrusted_open_file(name.directory, name.name);
	return old >= 0 && real >= 0 && copy_is_equal(old, real);
}

/*
 * A file with several names is restored in place, which takes any length of time, so its times do not tell who wrote
 * it last. If it holds just the beginning of its old content, then that is the work of an undo that was killed.
 */
static void claim_half_restored(const struct revert *revert, const struct item *item)
{
	struct record *record = item ? effect_unfinished_write(&revert->effect, &item->before) : NULL;
	struct stat status;

	if (!record || item->before.links < 2)
		return;

	cleanup_fd int kept = effect_open_kept(&revert->effect, item->kept, false);
	cleanup_fd int inode = item->at ? open_item(revert, item) : effect_open_kept(&revert->effect, item->kept, true);
	cleanup_fd int old = open_to_read(kept), real = open_to_read(inode);
	if (old >= 0 && real >= 0 && fstat(real, &status) == 0 && status.st_ino == item->before.inode &&
	    copy_is_prefix(real, old))
		record->after = stamp_from(&status);
}

/* Whether a directory that the run has made holds anything that the run has not put there. */
static bool holds_users_files(const struct item *item, struct journal_name name)
{
	struct strings names;

	if (dir_list(name.directory, name.name, &names) < 0)
		return false;
	list_each (child, names) {
		struct slot *const *slot = path_map_find(&item->slots, *child);

		if (!slot || !(*slot)->current)
			return true;
	}
	return false;
}

/* With --force, the model takes over what the user has put at a slot, which then gives way like the run's own. */
static void adopt(struct slot *slot, const struct stamp *now)
{
	struct item *item = slot->current;

	if (item && item->after.mode && (item->after.mode & S_IFMT) != (now->mode & S_IFMT))
		effect_place(item, NULL);
	if (now->mode && !slot->current)
		effect_place(arena_new(struct item), slot);

	/* Without an old content, a file that the run has only moved or touched keeps the user's. */
	item = slot->current;
	if (item && item->home && !item->kept.journal)
		item->before.modified = now->modified;
	if (item)
		item->after = *now;
}

/* Compares a changed slot with the real tree. */
static void inspect(struct revert *revert, struct slot *slot)
{
	cleanup_name struct journal_name name = open_slot(revert, slot);
	struct item *current = slot->current, *original = slot->original;
	struct stamp now = { 0 };

	/* What is at this path now is in another directory than the removed one. */
	if (!slot->directory->at)
		return;
	(void)journal_stamp(name.directory, name.name, &now);

	const bool is_draft = text_after(slot->name, DRAFT_PREFIX);
	const bool stays_put = !current || !current->home || current == original;
	bool as_left = current ? effect_accounts_for(&revert->effect, current, &now) : !now.mode && name.directory >= 0;
	if (current && now.mode && (as_left || is_draft))
		current->after = now;
	if (current && !current->home && stamp_is_dir(&now)) {
		const bool has_strangers = holds_users_files(current, name);

		current->shared = has_strangers;
		as_left = stamp_is_dir(&current->after) && !(has_strangers && (original || slot->repository));
	}
	if (as_left || (is_draft && now.mode))
		return;

	if (stays_put && (!original || !original->at || original == current) &&
	    (original ? has_old_content(revert, original, name, &now) : !now.mode)) {
		slot->changed = false;
		return;
	}
	slot->conflict = true;
	if (revert->request->force)
		adopt(slot, &now);
}

static bool spread(bool *to, bool from)
{
	const bool is_news = from && !*to;

	*to |= from;
	return is_news;
}

/* Slots that must be taken back together are chosen together, and left together. Returns whether either has spread. */
static bool tie(struct slot *first, struct slot *second)
{
	if (!first || !second || first == second)
		return false;

	int news = spread(&first->chosen, second->chosen) + spread(&second->chosen, first->chosen);
	news += spread(&first->left, second->left) + spread(&second->left, first->left);
	return news;
}

static bool spread_from(struct slot *slot)
{
	const struct item *directory = slot->directory;
	int news = tie(slot, slot->repository) + tie(slot, slot->original ? slot->original->at : NULL);

	/* A file comes back with the removed directory that held it. */
	if (!directory->at) {
		news += spread(&directory->home->chosen, slot->chosen);
		news += spread(&slot->left, directory->home->left);
	}

	/* A new directory that is in the way of an old file goes with all that is in it, or not at all. */
	if (directory->at && !directory->home) {
		news += spread(&directory->at->directory->shared, directory->shared && !directory->at->directory->home);
		news += spread(&slot->directory->shared, slot->left);
		news += spread(&slot->chosen, directory->at->chosen);
	}
	return news;
}

/* A branch that the run has made must not vanish if the user has checked it out since. */
static bool is_checked_out(const struct revert *revert, const struct slot *slot)
{
	const struct slot *repository = slot->repository;
	const char *ref = slot->path + strlen(repository->path) + (*repository->path != '\0');
	const char *head_path = real_join(repository->path, "HEAD");
	struct bytes head;
	struct stamp now;

	if (slot->original || !slot->current || !repository->current || !text_after(ref, "refs/heads/"))
		return false;

	struct slot *const *head_slot = path_map_find(&repository->current->slots, "HEAD");
	return !(head_slot && (*head_slot)->changed) && stamp_take(revert->effect.tree->top, head_path, &now) == 0 &&
	       now.modified > slot->current->after.modified &&
	       untrusted_read(revert->effect.tree->top, head_path, PATH_MAX, &head) > 0 &&
	       streq(head.data, arena_printf("ref: %s\n", ref));
}

static void plan(struct revert *revert)
{
	const bool force = revert->request->force;

	list_each (slot, revert->effect.slots)
		claim_half_restored(revert, (*slot)->original);
	list_each (each, revert->effect.slots) {
		struct slot *slot = *each;

		if (slot->changed)
			inspect(revert, slot);
		if (!slot->changed)
			continue;
		if (slot->repository && ((slot->original && slot->original->shared) || is_checked_out(revert, slot)))
			slot->conflict = true;
		slot->chosen = effect_is_named(&revert->effect, slot, revert->request->paths);
		slot->left = slot->conflict && !force;
		list_push(&revert->changed, slot);
	}

	for (bool news = true; news;) {
		news = false;
		list_each (each, revert->changed) {
			struct slot *slot = *each;
			const struct item *current = slot->current;

			if (current && !current->home && current->shared && slot->original && !force) {
				slot->conflict = true;
				news |= spread(&slot->left, true);
			}
			news |= spread_from(slot);
		}
	}
}

static bool is_due(const struct slot *slot)
{
	return slot->chosen && !slot->left;
}

static struct slot *new_draft(struct revert *revert, struct item *directory)
{
	return effect_slot_in(&revert->effect, directory, arena_printf(DRAFT_PREFIX "%s", random_name()));
}

static int move_item(struct revert *revert, struct item *item, struct slot *slot, unsigned flags)
{
	cleanup_name struct journal_name from = open_slot(revert, item->at), to = open_slot(revert, slot);

	if (from.directory < 0 || to.directory < 0)
		return -1;

	/* Some network file systems take no flags. */
	struct stamp there;
	if (stamp_take(to.directory, to.name, &there) < 0)
		return -1;
	errno = EEXIST;
	if (((flags & RENAME_NOREPLACE) && there.mode) || journal_rename(&revert->journal, from, to, 0) < 0)
		return -1;
	effect_place(item, slot);
	return 0;
}

static int remove_with_contents(struct revert *revert, struct journal_name name)
{
	cleanup_fd int directory = openat(name.directory, name.name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct strings names = { 0 };

	if (directory >= 0 && dir_list(directory, ".", &names) < 0)
		return -1;
	list_each (child, names) {
		const struct journal_name inside = { directory, *child, .path = real_join(name.path, *child) };

		if (remove_with_contents(revert, inside) < 0)
			return -1;
	}
	return journal_remove(&revert->journal, name, directory < 0 ? 0 : AT_REMOVEDIR);
}

static const char *path_of_name(const void *name, __attribute__((unused)) int fd)
{
	return ((const struct journal_name *)name)->path;
}

/* Gives the file at a name the item's old mode and mtime, and first the content of `content` unless that is -1. */
static int edit(struct revert *revert, struct journal_name name, const struct stamp *old, int content)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, clock_timespec(old->modified) };
	cleanup_fd int fd = openat(name.directory, name.name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	const char *itself = arena_printf("/proc/self/fd/%d", fd);
	int result = 0;

	if (fd < 0 || journal_begin_edit(&revert->journal, fd, content >= 0, path_of_name, &name) < 0)
		return -1;
	if (content >= 0) {
		cleanup_fd int file = open(itself, O_WRONLY | O_TRUNC | O_NONBLOCK | O_CLOEXEC);

		result = file < 0 ? -1 : journal_copy(content, file);
	}
	if (result == 0 && !S_ISLNK(old->mode))
		result = chmod(itself, old->mode & ALLPERMS);
	if (result == 0 && !stamp_is_dir(old))
		result = utimensat(AT_FDCWD, itself, times, 0);
	journal_end_edit(&revert->journal, fd);
	return result;
}

static int restore_in_place(struct revert *revert, const struct item *item)
{
	const bool needs_content = item->kept.journal && S_ISREG(item->before.mode);
	cleanup_fd int kept = effect_open_kept(&revert->effect, item->kept, false);
	cleanup_fd int content = needs_content ? open_to_read(kept) : -1;

	if (needs_content && content < 0)
		return -1;

	cleanup_name struct journal_name name = open_slot(revert, item->at);
	if (name.directory < 0)
		return -1;
	return edit(revert, name, &item->before, content);
}

/* A file that an old one will be renamed over stays until then, so that its name is never missing. */
static bool is_replaced_in_one_step(const struct slot *slot)
{
	const struct item *old = slot->original;

	/* A rename between two names of one file would do nothing. */
	return old && !stamp_is_dir(&old->before) && old->before.links == 1 && !stamp_is_dir(&slot->current->after);
}

/* The first pass, from the bottom up: removes what the run has made, and sets aside what it has moved. */
static int vacate(struct revert *revert, struct slot *slot)
{
	struct item *item = slot->current;

	if (!item || item == slot->original || !slot->directory->at)
		return 0;
	if (item->home)
		return move_item(revert, item, new_draft(revert, revert->effect.top.current), RENAME_NOREPLACE);
	/* The run has made only this name, and has written through it to a file that has others. */
	if (item->rewritten && !item->restored && item->before.links > 1 && item->after.inode == item->before.inode &&
	    restore_in_place(revert, item) < 0)
		return -1;
	if (is_replaced_in_one_step(slot))
		return 0;

	cleanup_name struct journal_name name = open_slot(revert, slot);
	const bool is_directory = stamp_is_dir(&item->after);
	const bool is_in_the_way = slot->original || slot->repository;
	if (name.directory < 0)
		return -1;

	const int result = revert->request->force && is_in_the_way
				   ? remove_with_contents(revert, name)
				   : journal_remove(&revert->journal, name, is_directory ? AT_REMOVEDIR : 0);

	/* A new directory stays for as long as the user has files in it. */
	if (result < 0 && errno == ENOTEMPTY && !slot->original) {
		slot->left = true;
		return 0;
	}
	if (result == 0)
		effect_place(item, NULL);
	return result;
}

/*
 * A file that had other names gets its very inode back, unless the user has written to that since. Sets *is_intact
 * unless the run has. A package's file has no copy and counts as intact: a write of the run's is undone under the name
 * through which it was made.
 */
static int open_old_inode(const struct revert *revert, const struct item *item, int kept, bool *is_intact)
{
	cleanup_fd int fd = effect_open_kept(&revert->effect, item->kept, true);
	struct stat status;

	*is_intact = item->before.links > 1 && fstat(kept, &status) == 0 && status.st_nlink > 1;
	if (*is_intact)
		return fcntl(kept, F_DUPFD_CLOEXEC, 0);
	if (fd < 0 || item->before.links < 2 || fstat(fd, &status) < 0)
		return -1;

	const struct stamp now = stamp_from(&status);
	if (effect_has_written(&revert->effect, &now))
		return take_fd(&fd);
	*is_intact = effect_states_agree(&item->before, &now);
	return *is_intact ? take_fd(&fd) : -1;
}

static int make_node(struct journal_name name, mode_t mode, int kept, int old_inode)
{
	char target[PATH_MAX] = "";

	if (old_inode >= 0)
		return linkat(AT_FDCWD, arena_printf("/proc/self/fd/%d", old_inode), name.directory, name.name,
			      AT_SYMLINK_FOLLOW);
	if (S_ISDIR(mode))
		return mkdirat(name.directory, name.name, mode & ALLPERMS);
	if (!S_ISLNK(mode))
		return mknodat(name.directory, name.name, (mode & S_IFMT) | 0600, 0);
	if (readlinkat(kept, "", target, sizeof(target) - 1) < 0)
		return -1;
	return symlinkat(target, name.directory, name.name);
}

/* Makes `made` at an empty slot, in the old state of `item`. */
static int build(struct revert *revert, const struct item *item, struct item *made, struct slot *slot)
{
	const mode_t mode = item->before.mode;
	cleanup_fd int kept = effect_open_kept(&revert->effect, item->kept, false);
	cleanup_fd int content = S_ISREG(mode) ? open_to_read(kept) : -1;

	if ((S_ISREG(mode) && content < 0) || (S_ISLNK(mode) && kept < 0)) {
		errno = errno == ENOENT ? ENODATA : errno;
		return -1;
	}

	bool is_intact;
	cleanup_fd int old_inode = open_old_inode(revert, item, kept, &is_intact);
	cleanup_name struct journal_name name = open_slot(revert, slot);
	if (name.directory < 0 || journal_begin_making(&revert->journal, name.path) < 0 ||
	    journal_end_making(&revert->journal, name, make_node(name, mode, kept, old_inode)) < 0)
		return -1;
	effect_place(made, slot);
	if (is_intact || (S_ISDIR(mode) && !(mode & S_ISGID)) || edit(revert, name, &item->before, content) == 0)
		return 0;

	const int cause = errno;
	(void)journal_remove(&revert->journal, name, 0);
	errno = cause;
	return -1;
}

/* With --force, a directory that the user has deleted is made again for the files that come back in it. */
static void make_missing_directories(struct revert *revert, const char *path)
{
	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		const char *above = arena_copy(path, (size_t)(slash - path));
		cleanup_fd int parent = runs_open_parent(revert->effect.tree->top, above);

		(void)mkdirat(parent, path_name(above), 0755);
	}
}

/* The second pass, from the top down: gives a slot its original item, in its old state. */
static int restore(struct revert *revert, struct slot *slot)
{
	struct item *item = slot->original;
	const unsigned flags = slot->current ? 0 : RENAME_NOREPLACE;

	if (slot->conflict)
		make_missing_directories(revert, effect_path(&revert->effect, slot, false) ?: "");
	if (item->at && item->at != slot && move_item(revert, item, slot, flags) < 0)
		return -1;
	if (!item->at && stamp_is_dir(&item->before))
		return build(revert, item, item, slot);

	const bool needs_content = item->kept.journal && S_ISREG(item->before.mode);
	if (item->at && !item->touched)
		return 0;

	/* A file with other names is written in place, so that those get the old content too. */
	if (item->at && (!needs_content || (item->before.links > 1 && item->after.inode == item->before.inode)))
		return restore_in_place(revert, item);

	struct item *copy = arena_new(struct item);
	if (build(revert, item, copy, new_draft(revert, slot->directory)) < 0)
		return -1;
	return move_item(revert, copy, slot, slot->current ? 0 : RENAME_NOREPLACE);
}

static void note_failure(struct revert *revert, struct slot *slot)
{
	const char *cause = errno == ENODATA ? "its old state is no longer kept" : strerror(errno);

	slot->left = true;
	list_push(&revert->outcome->failures, arena_printf("%s: %s", shown_path(revert, slot->path), cause));
}

/* A held deletion is dropped. A held file is set aside, like one that the user's change has superseded. */
static int take_back_held(struct revert *revert, const struct record *record)
{
	const int layer = revert->effect.tree->layer;
	const char *name = path_name(record->paths);
	cleanup_fd int directory = runs_open_parent(layer, path_join(LAYER_UPPER, record->paths));
	struct strings names;
	struct stamp now;

	if (stamp_take(directory, name, &now) < 0)
		return -1;
	if (stamp_is_dir(&now)) {
		cleanup_fd int inside = untrusted_open(directory, name, O_PATH | O_DIRECTORY);

		/* A directory that the run has made over a real one begins with a deletion of each real name. */
		if (inside < 0 || dir_list(inside, ".", &names) < 0)
			return -1;
		list_each (child, names)
			if (!stamp_is_dir(&record->before) && stamp_take(inside, *child, &now) == 0 &&
			    S_ISCHR(now.mode) && unlinkat(inside, *child, 0) < 0)
				return -1;
		(void)unlinkat(directory, name, AT_REMOVEDIR);
		return 0;
	}
	if (!now.mode || (S_ISREG(now.mode) && S_ISREG(record->before.mode)))
		return 0;

	revert->outcome->undone.held++;
	if (S_ISCHR(now.mode))
		return unlinkat(directory, name, 0);
	(void)mkdirat(layer, LAYER_SUPERSEDED, 0700);

	cleanup_fd int aside = untrusted_open(layer, LAYER_SUPERSEDED, O_PATH | O_DIRECTORY);
	return renameat(directory, name, aside, arena_printf("%s_%.200s", clock_timestamp(), name));
}

/* Held files in a git directory go with the rest of it. */
static bool is_held_change_due(const struct revert *revert, const char *path)
{
	const struct undo_tree *tree = revert->effect.tree;
	const struct strings paths = revert->request->paths;
	struct slot *const *git = path_map_find(&revert->effect.top.current->slots, ".git");
	const struct slot *repository = git && path_below(path_join("/", path), "/.git") ? *git : NULL;

	if (tree->is_git_directory)
		repository = &revert->effect.top;
	if (repository && repository->chosen)
		return !repository->left;
	return !paths.count || path_innermost(paths, path_join(tree->path, path));
}

static void tell_of(struct revert *revert, const struct slot *slot)
{
	struct revert_outcome *outcome = revert->outcome;

	if (slot->chosen && slot->conflict && !revert->request->force)
		list_push(&outcome->conflicts, shown_path(revert, slot->path));
	if (!is_due(slot))
		return;
	if (slot->original && slot->original->shared)
		list_push(&outcome->shared, shown_path(revert, slot->path));
	outcome->undone.files += slot->listed;
	outcome->undone.git |= slot->repository != NULL;
}

static int by_old_path(const void *a, const void *b)
{
	return strcmp((*(struct slot *const *)a)->path, (*(struct slot *const *)b)->path);
}

static void revert_tree(struct revert *revert)
{
	struct slots homes = { 0 };

	plan(revert);
	list_each (slot, revert->changed)
		(*slot)->listed = effect_is_listed(*slot);

	for (size_t i = revert->changed.count; i-- > 0;) {
		struct slot *slot = revert->changed.items[i];

		if (is_due(slot) && vacate(revert, slot) < 0)
			note_failure(revert, slot);
	}

	list_each (slot, revert->changed) {
		if (!is_due(*slot) || !(*slot)->original)
			continue;
		(*slot)->path = effect_path(&revert->effect, *slot, true) ?: (*slot)->path;
		list_push(&homes, *slot);
	}
	if (homes.count)
		qsort(homes.items, homes.count, sizeof(struct slot *), by_old_path);
	list_each (slot, homes)
		if (restore(revert, *slot) < 0)
			note_failure(revert, *slot);

	list_each (slot, revert->changed)
		tell_of(revert, *slot);

	for (size_t i = revert->effect.held.count; i-- > 0;) {
		const struct record *record = revert->effect.held.items[i];

		if (is_held_change_due(revert, record->paths) && take_back_held(revert, record) < 0)
			note_failure(revert, &(struct slot){ .path = record->paths });
	}
}

int revert_run(const struct undo_project *project, const struct revert_request *request, struct revert_outcome *outcome)
{
	const enum effect_scope scope = request->force ? EFFECT_FORCED : EFFECT_REMAINING;
	struct journal_header header = { .run = arc4random() | 1, .undoes = request->run, .started = clock_now() };

	*outcome = (struct revert_outcome){ .run = header.run };
	snprintf(header.command, sizeof(header.command), "undo of %08x", request->run);
	list_each (tree, project->trees) {
		struct revert revert = { request, outcome, .journal = { .header = header, .state = tree->state } };

		if (effect_of(&revert.effect, project, tree, request->run, scope) < 0)
			return -1;
		revert_tree(&revert);
	}
	return 0;
}
