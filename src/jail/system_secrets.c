/* Programs need too much of /etc and /opt for an allowlist, so here alone things are hidden by name and by mode. */
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/stat.h>

#include "guard/plain.h"
#include "jail/file_tree.h"
#include "jail/steps.h"
#include "util/cleanup.h"
#include "util/file.h"
#include "util/path.h"
#include "util/text.h"

enum {
	FILE_SIZE_MAX = 4 << 20,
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

/* These name the site's package mirrors, which is worth having unless a password goes with it. */
static const char *const mirror_settings[] = { "/etc/npmrc", "/etc/pip.conf", "/usr/local/etc/npmrc" };
static const char *const password_patterns[] = { "*_auth*", "*_password*", "*://*@*" };
/* clang-format on */

/* After a failure: whether the jail would fare no better. Any other cause must not leave a secret in view. */
static bool is_out_of_reach(void)
{
	return errno == ENOENT || errno == ENOTDIR || errno == EACCES || errno == ENOTCONN || errno == ESTALE;
}

static bool holds_password(const char *path)
{
	struct bytes text;

	if (file_read(AT_FDCWD, path, FILE_SIZE_MAX, &text) < 0)
		return !is_out_of_reach();

	struct strings lines = strings_split(text.data, "\n");
	list_each (line, lines)
		array_each (pattern, password_patterns)
			if (fnmatch(*pattern, *line, 0) == 0)
				return true;
	return false;
}

/* Where the system can be changed, a package must be able to replace such a file, and a mount is in the way. */
static void hide(struct jail *jail, const char *path, const struct stat *status)
{
	if (S_ISREG(status->st_mode) && (jail->changeable_system || jail->vm))
		file_tree_add_text(jail, path, "");
	else
		file_tree_hide(jail, path);
}

static void hide_by_name(struct jail *jail)
{
	struct stat status;

	array_each (path, secret_paths)
		if (file_status(AT_FDCWD, *path, &status, 0) == 0 && status.st_size > 0)
			hide(jail, *path, &status);
	array_each (path, mirror_settings)
		if (holds_password(*path))
			file_tree_hide(jail, *path);
}

/* People deploy applications to /opt. No mount is entered, since it may not answer. */
static void hide_application_secrets(struct jail *jail)
{
	cleanup_dir DIR *opt = dir_open(AT_FDCWD, "/opt");

	for (const struct dirent *entry; opt && (entry = dir_next(opt));) {
		const char *directory = path_join("/opt", entry->d_name);
		struct strings names;

		cleanup_fd int fd = file_open_resolved(dirfd(opt), entry->d_name, O_PATH | O_DIRECTORY,
						       RESOLVE_NO_XDEV | RESOLVE_NO_SYMLINKS);
		if (fd < 0 || jail_can_write(jail, directory) || dir_list(fd, ".", &names) < 0)
			continue;
		list_each (name, names)
			if ((streq(*name, ".env") || text_after(*name, ".env.")) &&
			    plain_type(path_join(directory, *name)) == S_IFREG)
				file_tree_hide(jail, path_join(directory, *name));
	}
}

static bool is_public(const struct stat *status)
{
	mode_t needed = S_ISDIR(status->st_mode) ? S_IROTH | S_IXOTH : S_IROTH;

	return (status->st_mode & needed) == needed;
}

/* What keeps the caller out needs no mount. But a guest can write only over what QEMU may read. */
static bool needs_hiding(const struct jail *jail, const char *path, const struct stat *status)
{
	int right = S_ISDIR(status->st_mode) && !(status->st_mode & S_IXOTH) ? X_OK : R_OK;

	return jail->vm || access(path, right) == 0 || !is_out_of_reach();
}

/*
 * Ownership and groups hold without capabilities, so this hides what not everyone may read. Where `levels` run out,
 * it still goes into a directory that root has given away, since that is where a key would be shared.
 */
static int hide_by_mode(struct jail *jail, const char *path, int levels, bool given_away_too)
{
	struct stat status;

	if (jail_can_write(jail, path))
		return 0;

	cleanup_dir DIR *dir = dir_open(AT_FDCWD, path);
	if (!dir)
		return is_out_of_reach() ? 0 : -1;

	for (const struct dirent *entry; (entry = dir_next(dir));) {
		if (entry->d_type == DT_LNK)
			continue;
		if (fstatat(dirfd(dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT) < 0) {
			if (is_out_of_reach())
				continue;
			return fail_errno("look at %s/%s", path, entry->d_name);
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

int jail_hide_system_secrets(struct jail *jail)
{
	/* All of /etc takes a fifth of a start, and it is seldom people whose keys lie deep in it. */
	int levels = geteuid() < FIRST_PERSON || jail->vm ? ALL_LEVELS : 1;

	hide_by_name(jail);
	hide_application_secrets(jail);
	if (hide_by_mode(jail, "/etc", levels, true) < 0 || hide_by_mode(jail, "/usr/local/etc", ALL_LEVELS, false) < 0)
		return -1;

	/* Anyone else's private files there are the programs that they mean to run. */
	return geteuid() == 0 || jail->vm ? hide_by_mode(jail, "/opt", OPT_LEVELS, false) : 0;
}
