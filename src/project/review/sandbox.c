#include "project/review/sandbox.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "libocispec/record.h"
#include "libocispec/table.h"
#include "project/review/layer.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/hash.h"
#include "util/lock.h"
#include "util/path.h"
#include "util/random.h"
#include "util/text.h"
#include "util/untrusted.h"

#define RECORD "sandbox.json"
#define TRASH "trash"
#define REMEDY "copy what you need from that directory, and delete it"

enum {
	LAYER_NAME_LENGTH = 16
};

static const struct json_field record_fields[] = {
	JSON_FIELD(sandbox_record, format, "format", .required = true),
	JSON_FIELD_AS(sandbox_record, kept, "kept", &oci_kept_type),
	JSON_FIELD(sandbox_record, root, "root"),
	JSON_FIELD(sandbox_record, id, "id"),
	JSON_FIELD(sandbox_record, created, "created"),
	JSON_FIELD(sandbox_record, git_configs, "gitConfigs"),
	JSON_FIELD(sandbox_record, since, "since"),
};
static const struct json_type record_json = JSON_OBJECT(sandbox_record, record_fields);
static const struct record_type record_type = { &record_json, .format = 1, JSON_PRETTY, REMEDY };

static int list_layers(const struct sandbox *sandbox, struct strings *layers)
{
	struct strings names;

	*layers = (struct strings){ 0 };
	if (dir_list(sandbox->dir, ".", &names) < 0)
		return -1;
	list_each (name, names)
		if (strlen(*name) == LAYER_NAME_LENGTH && strspn(*name, "0123456789abcdef") == LAYER_NAME_LENGTH)
			list_push(layers, path_join(sandbox->path, *name));
	return 0;
}

static bool is_complete(const struct sandbox *sandbox)
{
	const struct sandbox_record *record = &sandbox->record;

	if (sandbox->held)
		return record->kept.project;
	return record->root && record->id && record->created && record->kept.directory;
}

/* Returns 1, or 0 if the sandbox has no record, or -1. */
static int load(struct sandbox *sandbox)
{
	const char *path = path_join(sandbox->path, RECORD);
	struct strings layers = { 0 };

	/*
	 * The record is saved before any layer is made, so layers without one mean that it is lost. Such a sandbox must
	 * not pass for a new one, since it may have been in review mode.
	 */
	if (!sandbox->held && list_layers(sandbox, &layers) < 0)
		return -1;

	const enum record_result result = record_load(&record_type, AT_FDCWD, path, &sandbox->record);
	sandbox->damaged = result == RECORD_DAMAGED;
	if (result < 0)
		return -1;
	if (result == RECORD_ABSENT && !layers.count)
		return 0;
	if (result == RECORD_LOADED && is_complete(sandbox))
		return 1;
	sandbox->damaged = true;
	return fail("%s is %s; " REMEDY, path, result == RECORD_ABSENT ? "missing" : "damaged");
}

static int open_directory(struct sandbox *sandbox, const char *path, bool create)
{
	*sandbox = (struct sandbox){ .name = path_name(path), .path = path };
	sandbox->held = streq(path_name(path_parent(path)), PROJECTS);
	sandbox->dir = create ? dir_open_private(path) : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (sandbox->dir >= 0)
		return 1;
	if (create)
		return -1;
	return errno == ENOENT ? 0 : fail_errno("open %s", path);
}

int sandbox_open_optional(struct sandbox *sandbox, const char *path)
{
	int found = open_directory(sandbox, path, false);

	if (found > 0)
		found = load(sandbox);
	if (found <= 0)
		sandbox_close(sandbox);
	return found;
}

static int does_not_exist(const char *path)
{
	return fail("there is no sandbox in %s; see \"agent-runc sandbox list\"", path);
}

int sandbox_open(struct sandbox *sandbox, const char *path)
{
	int found = sandbox_open_optional(sandbox, path);

	if (found < 0)
		return -1;
	return found ? 0 : does_not_exist(path);
}

static int open_and_lock(struct sandbox *sandbox, const char *path, bool create)
{
	int found = open_directory(sandbox, path, create);

	/* The last holder of the lock may have removed the directory. */
	while (found > 0) {
		found = lock_take(sandbox->dir, path);
		if (found)
			break;
		sandbox_close(sandbox);
		found = open_directory(sandbox, path, create);
	}
	if (found > 0)
		found = load(sandbox);
	if (found < 0)
		return -1;
	return found || create ? 0 : does_not_exist(path);
}

int sandbox_open_locked(struct sandbox *sandbox, const char *path, bool create)
{
	if (open_and_lock(sandbox, path, create) == 0)
		return 0;
	sandbox_close(sandbox);
	return -1;
}

void sandbox_close(struct sandbox *sandbox)
{
	close_fd(&sandbox->dir);
}

int sandbox_save(struct sandbox *sandbox)
{
	const bool first = !sandbox->record.format;

	if (record_save(&record_type, sandbox->dir, RECORD, &sandbox->record) < 0)
		return fail_within("%s", sandbox->path);

	/* File systems flush a renamed file by themselves only if it replaces another, so the first record is synced.
	 */
	return first ? untrusted_sync(sandbox->dir, RECORD) : 0;
}

const char *sandbox_layer_path(const char *path, const char *covered)
{
	return arena_printf("%s/%016" PRIx64, path, hash_text(HASH_START, covered));
}

/* Only root sets the owner. For any other caller, the sandbox's user is the caller already. */
static int make_directory(const char *path, mode_t mode, const struct oci_layer *layer)
{
	const bool created = mkdir(path, mode) == 0;

	if ((!created && errno != EEXIST) || (created && chmod(path, mode) < 0))
		return fail_errno("create %s", path);
	if (geteuid() == 0 && lchown(path, layer->uid, layer->gid) < 0 && errno != EINVAL)
		return fail_errno("give %s to user %u", path, layer->uid);
	return 0;
}

int sandbox_make_layer(const struct sandbox *sandbox, const struct oci_layer *layer)
{
	const char *path = sandbox_layer_path(sandbox->path, layer->covered);
	const char *companion =
		sandbox->held ? arena_printf("%s" LAYER_STATE_SUFFIX, path) : path_join(path, LAYER_WORK);

	if (make_directory(path, 0700, layer) < 0 || make_directory(companion, 0700, layer) < 0)
		return -1;
	return make_directory(path_join(path, LAYER_UPPER), layer->mode, layer);
}

/* A layer that is missing was renamed by a call that was then interrupted. */
static int rename_layer(const struct sandbox *sandbox, const char *old_tree, const char *new_tree, const char *suffix)
{
	const char *from = arena_printf("%s%s", sandbox_layer_path(sandbox->path, old_tree), suffix);
	const char *to = arena_printf("%s%s", sandbox_layer_path(sandbox->path, new_tree), suffix);

	return rename(from, to) == 0 || errno == ENOENT ? 0 : fail_errno("rename %s to %s", from, to);
}

/*
 * Where a tree lies after its project has moved from `from` to `to`. A git directory outside the project has come
 * along if it is gone from its place, as when the directory above both was renamed.
 */
static const char *moved_tree(const char *tree, const char *from, const char *to)
{
	if (!path_below(tree, from) && access(tree, F_OK) == 0)
		return tree;
	while (!path_below(tree, from)) {
		from = path_parent(from);
		to = path_parent(to);
	}
	return path_clean(path_join(to, path_below(tree, from)));
}

int sandbox_follow_project(struct sandbox *sandbox, const char *project)
{
	struct oci_kept *kept = &sandbox->record.kept;

	if (streq(kept->project, project))
		return 0;
	list_each (tree, kept->trees) {
		const char *moved = moved_tree(*tree, kept->project, project);

		if (rename_layer(sandbox, *tree, moved, "") < 0 ||
		    rename_layer(sandbox, *tree, moved, LAYER_STATE_SUFFIX) < 0)
			return -1;
		*tree = moved;
	}
	kept->project = project;
	return sandbox_save(sandbox);
}

/* Moves each subdirectory up into the trash, so that a tree of any depth costs neither descriptors nor stack. */
static int remove_one_level(int trash, const char *name)
{
	struct strings names;

	if (unlinkat(trash, name, 0) == 0 || unlinkat(trash, name, AT_REMOVEDIR) == 0)
		return 0;

	cleanup_fd int directory = untrusted_open(trash, name, O_PATH | O_DIRECTORY);
	if (directory < 0 || dir_list(directory, ".", &names) < 0)
		return -1;
	list_each (child, names)
		if (unlinkat(directory, *child, 0) < 0 && unlinkat(directory, *child, AT_REMOVEDIR) < 0 &&
		    renameat(directory, *child, trash, random_name()) < 0)
			return -1;
	return unlinkat(trash, name, AT_REMOVEDIR);
}

static int empty_trash(int trash)
{
	struct strings names;

	do {
		if (dir_list(trash, ".", &names) < 0)
			return -1;
		list_each (name, names)
			if (remove_one_level(trash, *name) < 0)
				return -1;
	} while (names.count);
	return 0;
}

int sandbox_throw_away(const struct sandbox *sandbox, int at, const char *name)
{
	cleanup_fd int trash = dir_open_private(path_join(sandbox->path, TRASH));
	if (trash < 0)
		return -1;

	if ((renameat(at, name, trash, random_name()) == 0 || errno == ENOENT) && empty_trash(trash) == 0)
		return 0;

	const char *hint = " (if rootless Podman made them, put \"podman unshare\" before this command)";
	return fail_errno("remove files in %s%s", sandbox->path, errno == EACCES ? hint : "");
}

/* The record goes last, so that a removal that was cut short can be asked for again. */
int sandbox_remove(const struct sandbox *sandbox)
{
	struct strings names;

	if (dir_list(sandbox->dir, ".", &names) < 0)
		return -1;
	list_each (name, names)
		if (!streq(*name, RECORD) && !streq(*name, TRASH) &&
		    sandbox_throw_away(sandbox, sandbox->dir, *name) < 0)
			return -1;
	return tree_remove(AT_FDCWD, sandbox->path);
}

int sandbox_remove_damaged(const char *path)
{
	cleanup_fd int directory = lock_directory(path);
	const struct sandbox sandbox = { .name = path_name(path), .path = path, .dir = directory };
	struct strings layers;

	if (directory < 0 || list_layers(&sandbox, &layers) < 0)
		return -1;
	list_each (each, layers) {
		cleanup_fd int layer = open(*each, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		if (layer >= 0 && !layer_lock_if_idle(layer))
			return fail("sandbox %s is running; end it first", sandbox.name);
	}
	return sandbox_remove(&sandbox);
}

static struct strings common_to(struct strings first, struct strings second)
{
	struct strings common = { 0 };

	list_each (text, first)
		if (strings_contain(second, *text))
			list_push(&common, *text);
	return common;
}

void sandbox_tighten_patterns(struct oci_kept *kept, const struct oci_kept *earlier)
{
	kept->mask = strings_union(earlier->mask, kept->mask);
	kept->protect = strings_union(earlier->protect, kept->protect);
	kept->unmask = common_to(earlier->unmask, kept->unmask);
	kept->unprotect = common_to(earlier->unprotect, kept->unprotect);
}
