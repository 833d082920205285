/* Hides the keys in /etc and /opt, by name and by file mode. Programs need too much of those trees for an allowlist. */
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/stat.h>

#include "jail/file_tree.h"
#include "jail/steps.h"
#include "util/cleanup.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"

enum {
	FIRST_PERSON = 1000, /* lower ids are root's and services' */
	ALL_LEVELS = INT_MAX,
	OPT_LEVELS = 2,
};

/* clang-format off */
/* These hold keys, or lead to the host's services, and their modes often let anyone read them. */
static const char *const secret_paths[] = {
	"/etc/apt/auth.conf", "/etc/apt/auth.conf.d", "/etc/docker", "/etc/environment", "/etc/environment.d",
	"/etc/kubernetes", "/etc/letsencrypt", "/etc/pki/tls/private", "/etc/rancher", "/etc/ssl/private",
	"/etc/wireguard",
};
/* clang-format on */

/* In a writable system a file is replaced by an empty one, since a package could not install over a mask's mount. */
static void hide(struct jail *jail, const char *path, const struct stat *status)
{
	if (S_ISREG(status->st_mode) && (jail->changeable_system || jail->vm))
		file_tree_add_text(jail, path, "");
	else
		file_tree_hide(jail, path);
}

static int hide_by_name(struct jail *jail)
{
	struct stat status;

	array_each (path, secret_paths) {
		int found = look_status(AT_FDCWD, *path, &status, 0);

		if (found < 0)
			return -1;
		if (found && status.st_size > 0)
			hide(jail, *path, &status);
	}
	return 0;
}

/* No mount is entered, since its server may not answer. */
static int hide_env_files(struct jail *jail, int opt, const char *application)
{
	const char *directory = path_join("/opt", application);
	struct strings names;
	struct stat status;

	if (jail_can_write(jail, directory))
		return 0;

	cleanup_fd int fd =
		file_open_resolved(opt, application, O_PATH | O_DIRECTORY, RESOLVE_NO_XDEV | RESOLVE_NO_SYMLINKS);
	if (fd < 0)
		return errno == EXDEV ? 0 : look_failed(directory);
	if (look_list(fd, ".", &names) < 0)
		return -1;

	list_each (name, names) {
		bool is_env_file = streq(*name, ".env") || text_after(*name, ".env.");
		int found = is_env_file ? look_status(fd, *name, &status, AT_SYMLINK_NOFOLLOW) : 0;

		if (found < 0)
			return -1;
		if (found && S_ISREG(status.st_mode))
			file_tree_hide(jail, path_join(directory, *name));
	}
	return 0;
}

/* People deploy applications to /opt, with their keys in .env files. */
static int hide_application_secrets(struct jail *jail)
{
	cleanup_dir DIR *opt = dir_open(AT_FDCWD, "/opt");
	if (!opt)
		return look_failed("/opt");

	for (const struct dirent *entry; (entry = dir_next(opt));)
		if (hide_env_files(jail, dirfd(opt), entry->d_name) < 0)
			return -1;
	return errno ? fail_errno("list /opt") : 0;
}

static bool is_public(const struct stat *status)
{
	mode_t needed = S_ISDIR(status->st_mode) ? S_IROTH | S_IXOTH : S_IROTH;

	return (status->st_mode & needed) == needed;
}

/*
 * A file that the caller cannot read needs no mask. In a guest it does, since overlayfs there must read it to replace
 * it.
 */
static bool needs_hiding(const struct jail *jail, const char *path, const struct stat *status)
{
	int right = S_ISDIR(status->st_mode) && !(status->st_mode & S_IXOTH) ? X_OK : R_OK;

	return jail->vm || access(path, right) == 0 || look_failed(path) < 0;
}

/*
 * Hides what not everyone may read, since the caller's user and groups still give access without capabilities. It goes
 * `levels` deep. With `given_away_too` it goes all the way into a directory that is not root's, where a service or a
 * group would keep its keys.
 */
static int hide_by_mode(struct jail *jail, const char *path, int levels, bool given_away_too)
{
	struct stat status;

	if (jail_can_write(jail, path))
		return 0;

	cleanup_dir DIR *dir = dir_open(AT_FDCWD, path);
	if (!dir)
		return look_failed(path);

	for (const struct dirent *entry; (entry = dir_next(dir));) {
		if (entry->d_type == DT_LNK)
			continue;
		if (fstatat(dirfd(dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT) < 0) {
			if (look_failed(path_join(path, entry->d_name)) < 0)
				return -1;
			continue;
		}

		int below = given_away_too && (status.st_uid || status.st_gid) ? ALL_LEVELS : levels - 1;
		if (is_public(&status) && (!S_ISDIR(status.st_mode) || !below))
			continue;

		const char *child = path_join(path, entry->d_name);
		if (is_public(&status) && hide_by_mode(jail, child, below, false) < 0)
			return -1;
		if (!is_public(&status) && needs_hiding(jail, child, &status))
			hide(jail, child, &status);
	}
	return errno ? fail_errno("list %s", path) : 0;
}

int jail_hide_private_files(struct jail *jail, const char *directory)
{
	return hide_by_mode(jail, directory, ALL_LEVELS, false);
}

int jail_hide_system_secrets(struct jail *jail)
{
	/*
	 * Scanning all of /etc takes a fifth of a start. It is done for root and services, whose keys may lie deep in
	 * it.
	 */
	int levels = geteuid() < FIRST_PERSON || jail->vm ? ALL_LEVELS : 1;

	if (hide_by_name(jail) < 0 || hide_application_secrets(jail) < 0)
		return -1;
	if (hide_by_mode(jail, "/etc", levels, true) < 0 || jail_hide_private_files(jail, "/usr/local/etc") < 0)
		return -1;

	/* For other users, the private files that they can read in /opt are programs that they mean to run. */
	return geteuid() == 0 || jail->vm ? hide_by_mode(jail, "/opt", OPT_LEVELS, false) : 0;
}
