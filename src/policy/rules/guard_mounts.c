/*
 * Guards made of mounts, for project-mode=direct and for a host without FUSE. They cover only what exists at the start,
 * and the kernel drops such a mount when the host replaces its file.
 */
#include <fcntl.h>

#include "git/config.h"
#include "git/logins.h"
#include "linux/mount/options.h"
#include "policy/rules/guards.h"
#include "policy/rules/mounts.h"
#include "project/real.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

enum {
	GUARD_MOUNTS_MAX = 4096
};

/* One place where the sandbox sees a tree, or a directory of it. */
struct site {
	struct plan *plan;
	struct judge *judge;
	struct oci_mount mount;
	struct oci_mounts covers;
};

/* Returns NULL if the site does not show the path. */
static const char *destination_of(const struct site *site, const char *path)
{
	const char *rest = path_below(real_host_path(site->judge->top, path), site->mount.source);

	if (!rest)
		return NULL;
	return *rest ? path_join(site->mount.destination, rest) : site->mount.destination;
}

static void cover_with_text(struct site *site, const char *path, const char *text)
{
	struct json_map *files = &site->plan->config->sandbox.guards.files;
	const char *name = NULL;

	list_each (file, *files)
		if (streq(file->value, text))
			name = file->key;
	if (!name) {
		name = arena_printf("guard-%zu", files->count);
		list_push(files, (struct json_pair){ name, text });
	}
	list_push(&site->covers, (struct oci_mount){ destination_of(site, path), MOUNT_TYPE_STATE, name,
						     .options = strings_of("ro", "nosuid", "nodev", "dest-nofollow") });
}

/* A name that has a mount on it cannot be removed or replaced. The bind keeps the project's id map. */
static void cover_with_itself(struct site *site, const char *path, bool writable)
{
	struct oci_mount cover = site->mount;

	cover.source = real_host_path(site->judge->top, path);
	cover.destination = destination_of(site, path);
	cover.options = strings_from(cover.options.items);
	list_append(&cover.options, strings_of("src-nofollow", "dest-nofollow", "x-resolved"));
	if (!writable)
		mount_make_read_only(&cover);
	list_push(&site->covers, cover);
}

/* Returns 1 if the configuration has logins, and is now covered by a copy without them, or else 0, or -1. */
static int cover_logins(struct site *site, const char *path)
{
	struct bytes text;
	const int found =
		real_read(site->judge->top, real_host_path(site->judge->top, path), GIT_CONFIG_SIZE_MAX, &text);
	const char *shown = found > 0 ? git_without_logins(text.data, text.data) : NULL;

	if (found < 0)
		return -1;
	if (found && shown == text.data)
		return 0;
	cover_with_text(site, path, shown ? shown : "");
	return 1;
}

/* On review's overlay a protected file needs no mount, since it is stopped at the apply. */
static bool writes_real_files(const struct site *site)
{
	return !site->plan->reviewed && !mount_is_read_only(&site->mount);
}

static int cover(struct site *site, const char *path, struct strings *masked)
{
	struct verdict verdict;
	mode_t type;
	const int found = destination_of(site, path) ? tree_scan_look(site->judge, path, &type, &verdict) : 0;

	if (found <= 0)
		return found;
	if (verdict.guard == GUARD_MASKED) {
		list_push(masked, path);
		if (S_ISDIR(type))
			list_push(&site->covers, (struct oci_mount){ destination_of(site, path), "tmpfs", "tmpfs",
								     .options = strings_of("ro", "size=4k") });
		else
			cover_with_text(site, path, "");
		return 0;
	}

	const int covered = verdict.git_file == GIT_FILE_CONFIG ? cover_logins(site, path) : 0;
	if (covered == 0 && writes_real_files(site) && verdict.git_file != GIT_FILE_TODO)
		cover_with_itself(site, path, false);
	return covered < 0 ? -1 : 0;
}

/* Otherwise "git add ." would stage an empty file in place of a secret that git does not ignore. */
static int exclude_masks_from_git(struct site *site, struct strings masked)
{
	const char *path = ".git/info/exclude";
	struct strings lines = { 0 };
	struct bytes text;

	if (!masked.count || !destination_of(site, path))
		return 0;

	const int found =
		real_read(site->judge->top, real_host_path(site->judge->top, path), GIT_CONFIG_SIZE_MAX, &text);
	if (found <= 0)
		return found;
	list_push(&lines, text.data);
	list_each (name, masked)
		if (glob_quote(*name))
			list_push(&lines, glob_quote(*name));
	cover_with_text(site, path, arena_printf("%s\n", strings_join(lines, "\n")));
	return 0;
}

static int cover_site(struct site *site, struct strings guarded)
{
	struct strings masked = { 0 };

	/* Otherwise the sandbox could move the repository away, and make another in its place. */
	if (writes_real_files(site) && strings_sorted_contain(guarded, ".git/config") && destination_of(site, ".git"))
		cover_with_itself(site, ".git", true);

	list_each (path, guarded)
		if (cover(site, *path, &masked) < 0)
			return -1;
	if (site->covers.count > GUARD_MOUNTS_MAX)
		return fail("%s has more than %d files to guard with mounts; mask or protect whole directories, or use "
			    "project-mode=write on a host with FUSE",
			    site->judge->top.path, GUARD_MOUNTS_MAX);
	return exclude_masks_from_git(site, masked);
}

int guard_with_mounts(struct plan *plan, struct tree_scan *scanned)
{
	struct oci_mounts *mounts = &plan->config->mounts, places = { 0 };

	list_each (mount, *mounts) {
		const struct oci_guarded_tree *tree = guard_tree_shown_by(plan, mount);

		if (tree && streq(tree->path, scanned->judge.top.path))
			list_push(&places, *mount);
	}
	list_each (place, places) {
		struct site site = { plan, &scanned->judge, .mount = *place };

		if (cover_site(&site, scanned->scan.guarded) < 0)
			return -1;
		/* A file that another mount hides or replaces needs no guard here. */
		list_each (added, site.covers) {
			const struct oci_mount *covering = mounts_covering(*mounts, added->destination);

			if (streq(covering->destination, place->destination) ||
			    streq(covering->destination, destination_of(&site, ".git")))
				mounts_insert(mounts, *added);
		}
	}
	list_append(&plan->sockets, scanned->scan.sockets);
	return 0;
}
