/* Programs need too much of /etc for an allowlist, so here alone things are hidden by name and by mode. */
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "guard/plain.h"
#include "jail/steps.h"
#include "jail/view.h"
#include "linux/passwd.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"

enum {
	FILE_SIZE_MAX = 4 << 20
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

/* Where root's own files are looked for, and how many levels down. */
static const struct {
	const char *path;
	int levels;
} configuration_trees[] = { { "/etc", 8 }, { "/usr/local/etc", 8 }, { "/opt", 2 } };
/* clang-format on */

static bool holds_password(const char *path)
{
	struct bytes text;

	if (file_read(AT_FDCWD, path, FILE_SIZE_MAX, &text) < 0)
		return false;
	array_each (pattern, password_patterns)
		if (fnmatch(*pattern, text.data, 0) == 0)
			return true;
	return false;
}

/* Where the system can be changed, a package must be able to replace such a file, and a mount is in the way. */
static void hide(struct jail *jail, const char *path, const struct stat *status)
{
	if (S_ISREG(status->st_mode) && (jail->changeable_system || jail->vm))
		view_add_text(jail, path, "");
	else
		view_hide(jail, path);
}

/* Root owns these even without capabilities. It is to read no more than any other user. */
static void hide_unshared(struct jail *jail, const char *path, int levels)
{
	cleanup_dir DIR *dir = view_is_sandbox_made(jail, path) ? NULL : dir_open(AT_FDCWD, path);
	struct stat status;

	for (const struct dirent *entry; dir && (entry = dir_next(dir));) {
		if (entry->d_type == DT_LNK ||
		    fstatat(dirfd(dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT) < 0)
			continue;

		bool shared = status.st_mode & S_IROTH, directory = S_ISDIR(status.st_mode);
		if (shared && (!directory || levels == 1))
			continue;

		const char *child = path_join(path, entry->d_name);
		if (shared)
			hide_unshared(jail, child, levels - 1);
		else
			hide(jail, child, &status);
	}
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
		if (fd < 0 || view_is_sandbox_made(jail, directory) || dir_list(fd, ".", &names) < 0)
			continue;
		list_each (name, names)
			if ((streq(*name, ".env") || text_after(*name, ".env.")) &&
			    plain_type(path_join(directory, *name)) == S_IFREG)
				view_hide(jail, path_join(directory, *name));
	}
}

static void hide_secrets(struct jail *jail)
{
	struct stat status;

	array_each (path, secret_paths)
		if (stat(*path, &status) == 0 && status.st_size > 0)
			hide(jail, *path, &status);
	array_each (path, mirror_settings)
		if (holds_password(*path))
			view_hide(jail, *path);

	/* A guest can write over an empty file, but not over one that QEMU may not read. */
	if (geteuid() == 0 || jail->vm)
		array_each (tree, configuration_trees)
			hide_unshared(jail, tree->path, tree->levels);
}

/* A user from a directory service would have no name inside, since its socket is absent. */
static void name_the_user(struct jail *jail)
{
	const char *name = getenv("USER");
	struct bytes passwd;

	if (file_read(AT_FDCWD, "/etc/passwd", FILE_SIZE_MAX, &passwd) < 0 || passwd_find_home(passwd, geteuid()))
		return;
	if (text_empty(name) || strpbrk(name, ":\n"))
		name = "user";

	const char *home = strpbrk(jail->home_as_named, ":\n") ? "/" : jail->home_as_named;
	view_add_text(jail, "/etc/passwd",
		      arena_printf("%s:x:%u:%u::%s:/bin/sh\n%s", name, geteuid(), getegid(), home, passwd.data));
}

/* sshd gives each terminal to the group tty if there is one, and gives up if it cannot, as in a user namespace. */
static void forget_tty_group(struct jail *jail)
{
	struct bytes groups;

	if (file_read(AT_FDCWD, "/etc/group", FILE_SIZE_MAX, &groups) < 0)
		return;

	const char *line = strstr(groups.data, "\ntty:");
	if (line)
		view_add_text(
			jail, "/etc/group",
			arena_printf("%.*s%s", (int)(line - groups.data), groups.data, strchrnul(line + 1, '\n')));
}

/* Without the file, resolvers ask 127.0.0.1, where the gateway listens. As a link it leads out of view. */
static void point_resolver(struct jail *jail)
{
	static const char path[] = "/etc/resolv.conf";
	struct bytes text;

	if (file_read(AT_FDCWD, path, FILE_SIZE_MAX, &text) == 0)
		view_add_text(jail, path,
			      jail->policy.network.number == NETWORK_OPEN ? text.data : "nameserver 127.0.0.1\n");
}

void jail_adjust_etc(struct jail *jail)
{
	hide_secrets(jail);
	hide_application_secrets(jail);
	name_the_user(jail);
	if (jail->policy.name.text && geteuid() != 0)
		forget_tty_group(jail);
	point_resolver(jail);
}
