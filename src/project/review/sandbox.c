#include "project/review/sandbox.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "libocispec/table.h"
#include "project/review/trash.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/hash.h"
#include "util/lock.h"
#include "util/path.h"
#include "util/text.h"
#include "util/untrusted.h"

#define RECORD "sandbox.json"
#define TRASH "trash"

enum {
	FORMAT = 1
};

static const struct json_field record_fields[] = {
	JSON_FIELD(sandbox_record, format, "format", .required = true),
	JSON_FIELD_AS(sandbox_record, kept, "kept", &oci_kept_type),
	JSON_FIELD(sandbox_record, root, "root"),
	JSON_FIELD(sandbox_record, id, "id"),
	JSON_FIELD(sandbox_record, created, "created"),
	JSON_FIELD(sandbox_record, since, "since"),
};
static const struct json_type record_type = JSON_OBJECT(sandbox_record, record_fields);

static int load(struct sandbox *sandbox)
{
	struct sandbox_record *record = &sandbox->record;

	if (json_load(&record_type, AT_FDCWD, path_join(sandbox->path, RECORD), record) < 0)
		return -1;

	errno = EBADMSG;
	if (record->format != FORMAT)
		return fail("sandbox %s is stored in format %u, and this version reads %d; "
			    "use the version that made it",
			    sandbox->name, record->format, FORMAT);
	if (!record->root || !record->id || !record->created)
		return fail("%s/" RECORD " is damaged; copy what you need from that directory, and delete it",
			    sandbox->path);
	return 0;
}

static int open_directory(struct sandbox *sandbox, const char *path, bool create)
{
	*sandbox = (struct sandbox){ .name = path_name(path), .path = path };
	sandbox->dir = create ? dir_open_private(path) : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (sandbox->dir < 0)
		return create ? -1 : fail_errno("open %s", path);
	return 0;
}

int sandbox_open(struct sandbox *sandbox, const char *path)
{
	if (open_directory(sandbox, path, false) == 0 && load(sandbox) == 0)
		return 0;
	sandbox_close(sandbox);
	return -1;
}

/* Whoever had the lock before may have removed it. */
static int open_and_lock(struct sandbox *sandbox, const char *path, bool create)
{
	while (open_directory(sandbox, path, create) == 0) {
		int exists = lock_take(sandbox->dir, path);

		if (exists)
			return exists < 0 ? -1 : 0;
		sandbox_close(sandbox);
	}
	return -1;
}

int sandbox_open_locked(struct sandbox *sandbox, const char *path, bool create)
{
	if (open_and_lock(sandbox, path, create) == 0 && (load(sandbox) == 0 || (create && errno == ENOENT)))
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

	sandbox->record.format = FORMAT;
	struct bytes text = json_encode(&record_type, &sandbox->record, JSON_PRETTY);
	if (file_replace(sandbox->dir, RECORD, text.data, text.size, 0600) < 0)
		return fail_within("%s", sandbox->path);

	/* File systems take that care by themselves only for a file that replaces another. */
	return first ? untrusted_sync(sandbox->dir, RECORD) : 0;
}

const char *sandbox_layer_path(const char *path, const char *covered)
{
	return arena_printf("%s/%016" PRIx64, path, hash_text(HASH_START, covered));
}

/* Where we may not choose the owner, the sandbox's user is ourselves. */
static int make_directory(const char *path, mode_t mode, const struct oci_layer *layer)
{
	if (mkdir(path, mode) < 0 ? errno != EEXIST : chmod(path, mode) < 0)
		return fail_errno("create %s", path);
	if (geteuid() == 0 && lchown(path, layer->uid, layer->gid) < 0 && errno != EINVAL)
		return fail_errno("give %s to user %u", path, layer->uid);
	return 0;
}

int sandbox_make_layer(const struct sandbox *sandbox, const struct oci_layer *layer)
{
	const char *path = sandbox_layer_path(sandbox->path, layer->covered);

	if (make_directory(path, 0700, layer) < 0 || make_directory(path_join(path, "work"), 0700, layer) < 0)
		return -1;
	return make_directory(path_join(path, "upper"), layer->mode, layer);
}

int sandbox_throw_away(const struct sandbox *sandbox, int at, const char *name)
{
	cleanup_fd int trash = dir_open_private(path_join(sandbox->path, TRASH));
	if (trash < 0)
		return -1;

	if (trash_dispose(trash, at, name) == 0)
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
