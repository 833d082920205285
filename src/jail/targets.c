#include "jail/targets.h"

#include "jail/file_tree.h"
#include "jail/steps.h"
#include "policy/rules/mounts.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"

enum {
	BUNDLE_SIZE_MAX = 4 << 20,
	CERTIFICATE_FILES_MAX = 1024,
};

/* One PEM file may hold a certificate and its private key. */
static const char *certificates_in(const char *text)
{
	static const char begin[] = "-----BEGIN CERTIFICATE-----", end[] = "-----END CERTIFICATE-----";
	struct strings blocks = { 0 };

	for (const char *start; (start = strstr(text, begin));) {
		text = strchrnul(start + strlen(begin), '-');
		if (text_after(text, end))
			list_push(&blocks, arena_printf("%.*s%s\n", (int)(text - start), start, end));
	}
	return strings_join(blocks, "");
}

static int show_certificate_file(struct jail *jail, const struct host_path *file)
{
	struct bytes text;

	if (!S_ISREG(file->status.st_mode) || file->status.st_size > BUNDLE_SIZE_MAX)
		return 0;
	if (!file_tree_shows(jail, file->real) && !mounts_at(jail->config.mounts, file->real)) {
		if (look_read(AT_FDCWD, file->real, BUNDLE_SIZE_MAX, &text) < 0)
			return -1;

		const char *certificates = certificates_in(text.data);
		if (!*certificates)
			return 0;
		file_tree_add_text(jail, file->real, certificates);
	}
	file_tree_add_links(jail, file);
	return 0;
}

/* OpenSSL finds a certificate in a directory by the hash of its subject, as in "5ed36f99.0". */
static bool is_hashed_name(const char *name)
{
	return strspn(name, "0123456789abcdef") == 8 && name[8] == '.';
}

int target_show_certificates(struct jail *jail, const char *path)
{
	struct host_path found, file;
	struct strings names;

	int exists = file_tree_follow(jail, path, &found);
	if (exists <= 0)
		return exists;
	if (!S_ISDIR(found.status.st_mode))
		return show_certificate_file(jail, &found);
	if (file_tree_shows(jail, found.real)) {
		file_tree_add_links(jail, &found);
		return 0;
	}

	if (look_list(AT_FDCWD, found.real, &names) < 0)
		return -1;
	list_each (name, names) {
		if (names.count > CERTIFICATE_FILES_MAX || !is_hashed_name(*name))
			continue;
		exists = file_tree_follow(jail, path_join(path, *name), &file);
		if (exists < 0 || (exists && show_certificate_file(jail, &file) < 0))
			return -1;
	}
	return 0;
}

/* Returns 1, 0 or -1. A directory with a repository is somebody's project. */
static int show_target(struct jail *jail, const struct host_path *target)
{
	if (!file_tree_shows(jail, target->real) && !mounts_at(jail->config.mounts, target->real)) {
		int is_project = look_status(AT_FDCWD, path_join(target->real, ".git"), NULL, AT_SYMLINK_NOFOLLOW);

		if (is_project < 0)
			return -1;
		if (is_project || (!S_ISREG(target->status.st_mode) && !S_ISDIR(target->status.st_mode)) ||
		    path_below(jail->project, target->real) || file_tree_would_expose(jail, target->real))
			return 0;
		file_tree_add_read_only(jail, target->real);
	}
	file_tree_add_links(jail, target);
	return 1;
}

static const char *without_dot(const char *name)
{
	return text_after(name, ".") ?: name;
}

int target_show_namesake(struct jail *jail, const char *path)
{
	struct host_path target;

	int exists = file_tree_follow(jail, path, &target);
	if (exists <= 0)
		return exists;
	if (!streq(without_dot(path_name(path)), without_dot(path_name(target.real))))
		return 0;
	return show_target(jail, &target);
}

/* Calls `follow` for each link in a directory that leads somewhere. */
static int follow_links(struct jail *jail, const char *directory,
			int (*follow)(struct jail *jail, const struct host_path *target))
{
	struct host_path target;

	cleanup_dir DIR *dir = dir_open(AT_FDCWD, directory);
	if (!dir)
		return look_failed(directory);

	for (const struct dirent *entry; (entry = dir_next(dir));) {
		if (entry->d_type != DT_LNK)
			continue;

		int exists = file_tree_follow(jail, path_join(directory, entry->d_name), &target);
		if (exists < 0 || (exists && follow(jail, &target) < 0))
			return -1;
	}
	return errno ? fail_errno("list %s", directory) : 0;
}

/* Stow links ~/.config/nvim/init.lua to a path that ends in nvim/init.lua. No other link is followed. */
static int follow_dotfile_link(struct jail *jail, const struct host_path *target)
{
	const char *directory = path_name(path_parent(target->written));

	if (!streq(path_name(target->written), path_name(target->real)) ||
	    !streq(without_dot(directory), without_dot(path_name(path_parent(target->real)))))
		return 0;
	return show_target(jail, target);
}

int target_follow_dotfile_links(struct jail *jail, const char *directory)
{
	return follow_links(jail, directory, follow_dotfile_link);
}

/* Returns 1 if root owns the file and each directory above it, and any user can reach and read it, or 0 or -1. */
static int is_public_and_roots(const char *path)
{
	struct stat status;

	for (mode_t needed = S_IROTH; !streq(path, "/"); path = path_parent(path), needed = S_IXOTH) {
		int found = look_status(AT_FDCWD, path, &status, 0);

		if (found <= 0)
			return found;
		if (status.st_uid != 0 || !(status.st_mode & needed))
			return 0;
	}
	return 1;
}

static int follow_system_link(struct jail *jail, const struct host_path *target)
{
	if (file_tree_shows(jail, target->real)) {
		file_tree_add_links(jail, target);
		return 0;
	}

	/* If the jail replaces or hides the link itself, showing its target would reveal the same content. */
	if (mounts_at(jail->config.mounts, target->written) || path_below(target->real, "/proc") ||
	    strings_contain(jail->config.linux.masked_paths, target->written))
		return 0;

	int shown = is_public_and_roots(target->real);
	if (shown > 0)
		shown = show_target(jail, target);
	if (shown <= 0 || !S_ISDIR(target->status.st_mode))
		return shown;
	return jail_hide_private_files(jail, target->real);
}

int target_follow_system_links(struct jail *jail, const char *directory)
{
	return follow_links(jail, directory, follow_system_link);
}
