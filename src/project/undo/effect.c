#include "project/undo/effect.h"

#include <inttypes.h>
#include <stdlib.h>

#include "project/review/drafts.h"
#include "util/clock.h"
#include "util/untrusted.h"

/* How long after its record a change may have reached the file. Any later state is taken for the user's. */
#define WRITING_NANOSECONDS (NANOSECONDS_PER_SECOND / 100)

/* A journal that is being replayed. */
struct source {
	const struct stored_journal *journal;
	struct records records;
	size_t next;
	bool is_undo;  /* it belongs to an undo of the run, and not to the run itself */
	bool restores; /* that undo takes the run back, and is not one that brings it back again */
};

bool effect_states_agree(const struct stamp *first, const struct stamp *second)
{
	if (first->mode != second->mode)
		return false;
	if (first->staged && second->staged)
		return first->staged == second->staged;
	if (!S_ISREG(first->mode) && !S_ISLNK(first->mode))
		return true;
	return first->size == second->size && first->modified == second->modified;
}

static const char *inode_key(const struct stamp *stamp)
{
	return arena_printf("%" PRIx64, stamp->inode);
}

static int64_t end_of_writing(const struct record *record)
{
	return record->state == RECORD_WRITING ? record->touched + WRITING_NANOSECONDS : 0;
}

bool effect_has_written(const struct effect *effect, const struct stamp *now)
{
	const struct record *const *last = path_map_find(&effect->inodes, inode_key(now));

	/* A write sets the mtime, which unlike the ctime stays when another of the file's names is removed. */
	return last &&
	       (effect_states_agree(&(*last)->after, now) || now->changed <= end_of_writing(*last) ||
		(now->modified >= (*last)->touched - WRITING_NANOSECONDS && now->modified <= end_of_writing(*last)));
}

struct record *effect_unfinished_write(const struct effect *effect, const struct stamp *file)
{
	struct record *const *last = path_map_find(&effect->inodes, inode_key(file));

	return last && (*last)->state == RECORD_WRITING ? *last : NULL;
}

bool effect_accounts_for(const struct effect *effect, const struct item *item, const struct stamp *now)
{
	if (!now->mode)
		return false;
	if (!item->after.mode)
		return stamp_is_dir(now);
	if (effect_states_agree(&item->after, now) || now->changed <= item->writing_until)
		return true;

	return now->inode == item->after.inode && effect_has_written(effect, now);
}

struct slot *effect_slot_in(struct effect *effect, struct item *directory, const char *name)
{
	struct slot **slot = path_map_add(&directory->slots, name, sizeof(struct slot *));

	if (!*slot) {
		*slot = arena_new(struct slot);
		**slot = (struct slot){ .directory = directory, .name = name };
		list_push(&effect->slots, *slot);
	}
	return *slot;
}

void effect_place(struct item *item, struct slot *slot)
{
	if (item->at)
		item->at->current = NULL;
	item->at = slot;
	if (slot && slot->current)
		slot->current->at = NULL;
	if (slot)
		slot->current = item;
}

/* The user has put something at this slot, or has changed what the run had left there. Undo goes back only that far. */
static void make_original(struct item *item, struct slot *slot)
{
	for (; slot && !item->home; item = slot->directory, slot = item->at) {
		/* A removed directory keeps its home, since everything that was in it depends on that. */
		if (slot->original && (stamp_is_dir(&slot->original->before) || slot->original->at)) {
			slot->conflict = true;
			return;
		}
		if (stamp_is_dir(&item->after))
			item->before = item->after;
		slot->original = item;
		item->home = slot;
	}
}

/* The item at a slot, which is one of the user's if no record has mentioned it. A mode of 0 stands for a directory. */
static struct item *item_at(struct slot *slot, const struct source *source, const struct stamp *state)
{
	if (slot->current)
		return slot->current;

	struct item *item = arena_new(struct item);
	item->before = item->after = *state;
	effect_place(item, slot);
	if (!source->is_undo || !state->mode)
		make_original(item, slot);
	return item;
}

static struct slot *slot_of(struct effect *effect, const struct source *source, const char *path)
{
	const struct strings names = strings_split(path, "/");
	struct slot *slot = &effect->top;

	list_each (name, names)
		slot = effect_slot_in(effect, item_at(slot, source, &(struct stamp){ 0 }), *name);
	return slot;
}

static void take_result(struct effect *effect, struct item *item, const struct source *source,
			const struct record *record)
{
	/* The record of an edit is there while the old state is still being copied. */
	const bool was_never_begun = record->kind == RECORD_EDIT && record->touched == record->time;

	item->after = record->after;
	item->touched = true;
	item->restored = source->restores && !was_never_begun;
	item->writing_until = end_of_writing(record);
	if (record->is_new || record->kind == RECORD_EDIT)
		*(const struct record **)path_map_add(&effect->inodes, inode_key(&item->after), sizeof(void *)) =
			record;
}

/* The user has deleted what the model has at a slot, and it is to stay deleted. */
static void forget_vanished(__attribute__((unused)) const char *name, void *value, void *effect)
{
	struct slot *slot = *(struct slot **)value;
	struct item *item = slot->current;
	const struct item *replaced = slot->original;

	if (!item)
		return;
	if (!item->home && replaced && !replaced->at && !stamp_is_dir(&replaced->before) &&
	    !((struct effect *)effect)->is_forced)
		slot->original = NULL;
	if (item->home)
		item->home->original = NULL;
	item->home = NULL;
	effect_place(item, NULL);
}

static void replay_making(struct effect *effect, const struct source *source, const struct record *record)
{
	struct slot *slot = slot_of(effect, source, record->paths);

	if (!source->is_undo)
		forget_vanished(slot->name, &slot, effect);

	/* A directory that is made anew takes the place of the removed one, so that their files can be compared. */
	struct item *item = slot->original;
	if (!item || item->at || !stamp_is_dir(&item->before) || !stamp_is_dir(&record->after))
		item = arena_new(struct item);
	item->is_new = record->is_new;
	effect_place(item, slot);
	take_result(effect, item, source, record);
}

/* For an edit or a removal. `found` is the state in which the record's writer found the file. */
static struct item *take_old_state(struct effect *effect, const struct source *source, const struct record *record,
				   const struct stamp *found)
{
	struct slot *slot = slot_of(effect, source, record->paths);
	const bool is_known = slot->current;
	struct item *item = item_at(slot, source, found);
	const bool was_ours = record->was_ours && found->inode == item->after.inode;
	const bool keeps_first = source->is_undo || (effect->is_forced && item->home && item->kept.journal);
	const bool by_user = is_known && !keeps_first && !was_ours && !effect_accounts_for(effect, item, found);

	if (!is_known || !item->before.mode || (by_user && record->before.mode))
		item->before = record->before;
	if (by_user && record->before.mode && !stamp_is_dir(found)) {
		item->shared = true;
		item->rewritten = false;
		item->kept = (struct kept){ 0 };
		make_original(item, slot);
	}
	if (!record->kept || item->kept.journal)
		return item;

	/* The run may have written to the file through another name before this one was first mentioned. */
	item->kept = (struct kept){ source->journal, record->kept };
	item->kept_for_other_names = record->before.links > 1 && (record->kind == RECORD_EDIT || record->was_ours);
	if (was_ours)
		item->before = record->before;
	return item;
}

static void replay_move(struct effect *effect, const struct source *source, const struct record *record)
{
	struct slot *from = slot_of(effect, source, record->paths);
	struct slot *to = slot_of(effect, source, record->paths + strlen(record->paths) + 1);
	struct item *item = item_at(from, source, &record->before);
	struct item *other = record->kind == RECORD_EXCHANGE ? item_at(to, source, &record->after) : NULL;

	if (!item->after.mode)
		item->before = item->after = record->before;
	if (other && !other->after.mode)
		other->before = other->after = record->after;

	/* The user has written to a file that the run had made, which makes it theirs. */
	if (!source->is_undo && !item->home && !record->was_ours && S_ISREG(record->before.mode) &&
	    !effect_accounts_for(effect, item, &record->before)) {
		*item = (struct item){ .at = from, .before = record->before, .after = record->before, .shared = true };
		make_original(item, from);
	}

	/* An undo has put a moved file back although the user had changed it. */
	if (source->is_undo && item->home && !item->rewritten && !effect_accounts_for(effect, item, &record->before))
		item->before = item->after = record->before;
	if (!other && effect_accounts_for(effect, item, &record->before) && record->after.staged)
		item->after.staged = record->after.staged;

	/* What a rename replaces has a removal of its own, so anything that is left there is the user's deletion. */
	if (!other && !source->is_undo && to != from)
		forget_vanished(to->name, &to, effect);
	effect_place(item, to);
	if (other)
		effect_place(other, from);
}

static void replay(struct effect *effect, const struct source *source, const struct record *record)
{
	struct item *item;

	switch (record->kind) {
	case RECORD_MAKE:
		replay_making(effect, source, record);
		break;
	case RECORD_EDIT:
		item = take_old_state(effect, source, record, &record->before);
		item->rewritten |= record->kept != 0;
		take_result(effect, item, source, record);
		break;
	case RECORD_REMOVE:
		item = take_old_state(effect, source, record, &record->after);
		effect_place(item, NULL);
		if (!source->is_undo)
			path_map_each(&item->slots, forget_vanished, effect);

		/* The run had made this file under another name, and the user has renamed it. */
		if (item->home && !item->before.mode)
			item->home->original = NULL;
		break;
	case RECORD_MOVE:
	case RECORD_EXCHANGE:
		replay_move(effect, source, record);
		break;
	default:
		list_push(&effect->held, record);
	}
}

const char *effect_path(const struct effect *effect, const struct slot *slot, bool at_start)
{
	size_t size = 0, depth = 0;

	/* A rename by the user that the model knows nothing of can tie directories into a circle. */
	for (const struct slot *above = slot; above != &effect->top; depth++) {
		if (!above || depth > effect->slots.count)
			return NULL;
		size += strlen(above->name) + 1;
		above = at_start || !above->directory->at ? above->directory->home : above->directory->at;
	}

	char *path = arena_alloc(size + 1);
	for (; slot != &effect->top;
	     slot = at_start || !slot->directory->at ? slot->directory->home : slot->directory->at) {
		size -= strlen(slot->name) + 1;
		memcpy(path + size + 1, slot->name, strlen(slot->name));
		path[size] = '/';
	}
	return path + 1;
}

static struct slot *slot_above(const struct slot *slot)
{
	return slot->directory->at ?: slot->directory->home;
}

static bool has_changed(const struct slot *slot)
{
	const struct item *original = slot->original, *current = slot->current;

	if (!original || !current)
		return original != current;
	if (current != original && (original->at || current->home))
		return true;
	if (current->writing_until && !stamp_is_dir(&current->after))
		return true;
	if (!effect_states_agree(&original->before, &current->after))
		return true;

	/* The sandbox can give new content the old size and mtime. Even "git status" rewrites the index, though. */
	if (current->restored || (original->before.staged && current->after.staged))
		return false;
	return current != original || current->rewritten;
}

/*
 * Objects that a run has added to a repository stay, since the user's own commits may have come to need them. Git also
 * touches an object when it is about to write the same one again.
 */
static bool is_harmless_object(const struct slot *slot)
{
	const struct slot *repository = slot->repository;

	if (!repository)
		return false;

	const char *inside = slot->path + strlen(repository->path);
	const char *objects = strstr(arena_printf("/%s", inside), "/objects/");

	if (!objects || strstr(inside, "refs/") || strstr(objects, "/info/") || strstr(objects, "multi-pack-index") ||
	    !repository->original || !slot->current || strstr(slot->name, DRAFT_PREFIX))
		return false;
	if (!slot->original)
		return !slot->current->home;
	return slot->current == slot->original && !slot->current->rewritten &&
	       slot->current->before.mode == slot->current->after.mode;
}

static int by_path(const void *a, const void *b)
{
	return strcmp((*(struct slot *const *)a)->path, (*(struct slot *const *)b)->path);
}

static void find_changes(struct effect *effect)
{
	struct slots reachable = { 0 };

	list_each (slot, effect->slots) {
		if (!(*slot)->original && !(*slot)->current)
			continue;
		(*slot)->path = effect_path(effect, *slot, false);
		if ((*slot)->path)
			list_push(&reachable, *slot);
	}
	if (reachable.count)
		qsort(reachable.items, reachable.count, sizeof(struct slot *), by_path);

	effect->slots = reachable;
	effect->top.repository = effect->tree->is_git_directory ? &effect->top : NULL;
	list_each (each, reachable) {
		struct slot *slot = *each;

		slot->repository = slot_above(slot)->repository;
		if (!slot->repository && text_ends_with(slot->name, ".git"))
			slot->repository = slot;
		slot->changed = has_changed(slot) && !is_harmless_object(slot);
		slot->directory->shown |= slot->changed;
	}
}

int effect_of(struct effect *effect, const struct undo_project *project, const struct undo_tree *tree, uint32_t run,
	      enum effect_scope scope)
{
	struct LIST(struct source) sources = { 0 };
	struct item *top = arena_new(struct item);

	*effect = (struct effect){ tree, .top = { .name = "", .path = "", .original = top, .current = top } };
	effect->is_forced = scope == EFFECT_FORCED;
	top->home = top->at = &effect->top;
	list_each (journal, tree->journals) {
		const size_t depth = runs_undo_depth(project, journal->header.run, run);
		struct source source = { journal, .is_undo = journal->header.run != run, .restores = depth % 2 };
		bool is_live;

		if (source.is_undo && !(scope != EFFECT_WHOLE && depth))
			continue;
		if (runs_read(tree, journal, &source.records, &is_live) < 0)
			return -1;
		effect->is_live |= is_live;
		list_push(&sources, source);
	}

	/* A run has a journal for each mount of the tree, and an undo may have come while it was running. */
	for (;;) {
		struct source *first = NULL;

		list_each (source, sources)
			if (source->next < source->records.count &&
			    (!first ||
			     source->records.items[source->next]->time < first->records.items[first->next]->time))
				first = source;
		if (!first)
			break;
		replay(effect, first, first->records.items[first->next++]);
	}
	find_changes(effect);
	return 0;
}

bool effect_is_listed(const struct slot *slot)
{
	const struct item *item = slot->current ?: slot->original;

	if (!slot->changed || slot->repository || (!slot->current && item->at))
		return false;

	/* A new or deleted directory gets no line of its own if its contents are listed. */
	return !item->shown || (item->home && item->at);
}

bool effect_is_named(const struct effect *effect, const struct slot *slot, struct strings paths)
{
	if (!paths.count)
		return true;

	const char *old = effect_path(effect, slot, true);
	return path_innermost(paths, path_clean(path_join(effect->tree->path, slot->path))) ||
	       (old && path_innermost(paths, path_clean(path_join(effect->tree->path, old))));
}

int effect_open_kept(const struct effect *effect, struct kept kept, bool link)
{
	errno = ENOENT;
	if (!kept.journal)
		return -1;
	return untrusted_open(effect->tree->state, path_join(kept.journal->name, journal_kept_name(kept.number, link)),
			      O_PATH | O_NOFOLLOW);
}

int effect_count(const struct undo_project *project, uint32_t run, enum effect_scope scope, struct effect_count *count)
{
	struct effect effect;

	*count = (struct effect_count){ 0 };
	list_each (tree, project->trees) {
		void *mark = arena_mark();

		if (effect_of(&effect, project, tree, run, scope) < 0)
			return -1;
		list_each (slot, effect.slots) {
			count->files += effect_is_listed(*slot);
			count->git |= (*slot)->changed && (*slot)->repository;
		}
		count->held += effect.held.count;
		count->is_live |= effect.is_live;
		arena_release(mark);
	}
	return 0;
}

const char *effect_count_words(struct effect_count count)
{
	if (!count.files)
		return count.git ? "git's data" : "no files";
	return arena_printf("%zu file%s%s", count.files, count.files == 1 ? "" : "s",
			    count.git ? " and git's data" : "");
}
