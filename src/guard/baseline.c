#include "guard/baseline.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/xattr.h>

#include "git/config.h"
#include "git/logins.h"
#include "guard/plain.h"
#include "libocispec/table.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/doubt.h"
#include "util/hash.h"
#include "util/path.h"
#include "util/text.h"

#define SUFFIX ".json"

enum {
	FORMAT = 1,

	/* The container's config repeats most of it, and both must be readable at the exit. */
	SIZE_MAX_SAVED = JSON_SIZE_MAX / 2,
};

static const struct json_field fields[] = {
	JSON_FIELD(baseline, format, "format", .required = true),
	JSON_FIELD(baseline, root, "root", .required = true),
	JSON_FIELD(baseline, id, "id", .required = true),
	JSON_FIELD(baseline, created, "created", .required = true),
	JSON_FIELD(baseline, audit, "audit", .required = true),
	JSON_FIELD(baseline, run, "run", .required = true),
	JSON_FIELD_AS(baseline, guards, "guards", &oci_guards_type, .required = true),
	JSON_FIELD(baseline, identities, "identities"),
	JSON_FIELD(baseline, configs, "configs"),
};
static const struct json_type baseline_type = JSON_OBJECT(baseline, fields);

static const char *run_path(const char *store, const char *run, const char *suffix)
{
	return arena_printf("%s/runs/%s%s", store, run, suffix);
}

const char *baseline_run_name(const char *id, const char *created)
{
	return arena_printf("%016" PRIx64, hash_text(hash_text(HASH_START, id), created));
}

const char *baseline_copies(const char *store, const char *run)
{
	return run_path(store, run, "");
}

const char *baseline_copy_name(const char *path)
{
	return arena_printf("%s-%016" PRIx64, path_name(path), hash_text(HASH_START, path));
}

const char *baseline_mask_mark(const char *store, const char *path)
{
	return arena_printf("%s/masked/%016" PRIx64, store, hash_text(HASH_START, path));
}

static const char *identified(const char *path)
{
	const char *identity = plain_identity(path);

	return identity ? arena_printf("%s %s", identity, path) : NULL;
}

static void note_identities(struct baseline *baseline, struct strings paths)
{
	list_each (path, paths) {
		const char *entry = identified(*path);

		if (entry)
			list_push(&baseline->identities, entry);
	}
	strings_sort_unique(&baseline->identities);
}

static int note_configs(struct baseline *baseline)
{
	list_each (config, baseline->guards.git_configs) {
		struct bytes text;

		if (plain_read(config->key, GIT_CONFIG_SIZE_MAX, &text) == 0)
			list_push(&baseline->configs, (struct json_pair){ config->key, text.data });
		else if (plain_type(config->key))
			return -1;
	}
	return 0;
}

static int mark_masks(const struct oci_guards *guards)
{
	list_each (path, guards->masked) {
		const char *mark = baseline_mask_mark(guards->store, *path);

		if (access(mark, F_OK) < 0 &&
		    (dir_create(path_parent(mark), 0700) < 0 || file_replace(AT_FDCWD, mark, "", 0, 0600) < 0))
			return -1;
	}
	return 0;
}

/* The directory above keeps other users out, and the sandbox's user may be anyone. */
static int share(int fd, mode_t mode, const char *label)
{
	if (fd < 0 || fchmod(fd, mode) < 0)
		return -1;
	return label ? fsetxattr(fd, "security.selinux", label, strlen(label), 0) : 0;
}

static int make_copy(int copies, const struct json_pair *file, const char *text, mode_t mode, const char *label)
{
	text = git_config_append(text ? text : "", file->value);

	cleanup_fd int fd =
		openat(copies, baseline_copy_name(file->key), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (share(fd, mode, label) < 0 || fd_write_all(fd, text, strlen(text)) < 0)
		return fail_errno("copy %s for the sandbox", file->key);
	return 0;
}

static int make_copies(const struct baseline *baseline, int runs, const char *label)
{
	const struct oci_guards *guards = &baseline->guards;

	if (!guards->git_configs.count && !guards->git_excludes.count)
		return 0;

	cleanup_fd int copies =
		mkdirat(runs, baseline->run, 0700) < 0 ? -1 : openat(runs, baseline->run, O_RDONLY | O_CLOEXEC);
	if (share(copies, 0777, label) < 0)
		return fail_errno("create %s", baseline_copies(guards->store, baseline->run));

	list_each (config, guards->git_configs) {
		const char *text = json_map_get(baseline->configs, config->key);

		if (make_copy(copies, config, text ? git_without_logins(text, text) : NULL, 0666, label) < 0)
			return -1;
	}
	list_each (exclude, guards->git_excludes) {
		struct bytes text = { 0 };

		(void)plain_read(exclude->key, GIT_CONFIG_SIZE_MAX, &text);
		if (make_copy(copies, exclude, text.data, 0444, label) < 0)
			return -1;
	}
	return 0;
}

int baseline_take(struct baseline *baseline, const char *label)
{
	const struct oci_guards *guards = &baseline->guards;

	baseline->format = FORMAT;
	note_identities(baseline, guards->read_only);
	note_identities(baseline, guards->masked);

	cleanup_fd int runs = dir_open_private(path_join(guards->store, "runs"));
	if (runs < 0 || note_configs(baseline) < 0 || doubt_check() < 0 || mark_masks(guards) < 0)
		return -1;

	struct bytes text = json_encode(&baseline_type, baseline, JSON_COMPACT);
	if (text.size > SIZE_MAX_SAVED)
		return fail("the guarded paths and git configurations of %s exceed %d bytes; unprotect some",
			    guards->trees.items[0], SIZE_MAX_SAVED);
	if (file_replace(runs, arena_printf("%s" SUFFIX, baseline->run), text.data, text.size, 0600) < 0)
		return fail_within("%s/runs", guards->store);
	return make_copies(baseline, runs, label);
}

int baseline_list(const char *store, struct strings *runs)
{
	struct strings names = { 0 };

	*runs = names;
	if (dir_list(AT_FDCWD, path_join(store, "runs"), &names) < 0)
		return errno == ENOENT ? 0 : -1;
	list_each (name, names)
		if (text_ends_with(*name, SUFFIX))
			list_push(runs, arena_copy(*name, strlen(*name) - strlen(SUFFIX)));
	return 0;
}

int baseline_open(struct baseline *baseline, const char *store, const char *run)
{
	const char *path = run_path(store, run, SUFFIX);
	struct bytes text;

	*baseline = (struct baseline){ 0 };
	cleanup_fd int fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return fail_errno("open %s", path);
	if (fd_read_all(fd, path, JSON_SIZE_MAX, &text) < 0)
		return -1;

	int decoded = json_decode(&baseline_type, text, baseline);
	errno = EBADMSG;
	if (decoded < 0 || baseline->format != FORMAT || !baseline->guards.trees.count)
		return fail("%s is damaged or from a newer agent-runc, so a project may hold files that were not set "
			    "aside; check your projects and remove it",
			    path);

	/* A baseline of format 1 need not list them. */
	if (!baseline->guards.projects.count)
		baseline->guards.projects = strings_of(baseline->guards.trees.items[0]);
	return take_fd(&fd);
}

bool baseline_claim(int fd)
{
	struct stat status;

	/* Where there are no locks, sweeping twice does less harm than not at all. */
	(void)TEMP_FAILURE_RETRY(flock(fd, LOCK_EX));
	return fstat(fd, &status) < 0 || status.st_nlink > 0;
}

int baseline_remove(const char *store, const char *run)
{
	if (tree_remove(AT_FDCWD, run_path(store, run, SUFFIX)) < 0)
		return -1;
	return tree_remove(AT_FDCWD, run_path(store, run, ""));
}

bool baseline_covers(const struct baseline *baseline, const char *path)
{
	const struct oci_guards *guards = &baseline->guards;

	for (; !streq(path, "/"); path = path_parent(path)) {
		bool guarded =
			strings_sorted_contain(guards->read_only, path) || strings_sorted_contain(guards->masked, path);
		const char *entry = guarded ? identified(path) : NULL;

		if (entry && strings_sorted_contain(baseline->identities, entry))
			return true;
	}
	return false;
}
