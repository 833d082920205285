#include "policy/host/kept.h"

#include "policy/host/host.h"
#include "util/look.h"

const char *profiles_user_path(void)
{
	const char *base = host_base_directory("XDG_CONFIG_HOME", path_parent(PROFILES_PATH_IN_HOME));

	return base ? path_join(base, PACKAGE_NAME) : NULL;
}

/* The path itself or its nearest parent that exists, or NULL on failure. */
static const char *nearest_existing(const char *path, struct stat *status)
{
	for (;; path = path_parent(path)) {
		int found = look_status(AT_FDCWD, path, status, 0);

		if (found < 0)
			return NULL;
		if (found || streq(path, "/"))
			return path;
	}
}

static const char *users_root(const char *variable)
{
	const char *base = host_base_directory(variable, path_parent(KEPT_PATH_IN_HOME));
	struct stat status = { 0 };

	if (!base)
		return fail_null("there is no home to keep data in; set HOME");

	const char *root = path_join(base, PACKAGE_NAME), *existing = nearest_existing(root, &status);
	if (!existing)
		return NULL;

	/* Under "sudo -E" the home is a user's, who could neither use nor remove what root made there. */
	if (status.st_uid != 0 && host_is_root())
		return path_join(host_home_of(0) ?: "/root", KEPT_PATH_IN_HOME);
	if (existing != root &&
	    (!S_ISDIR(status.st_mode) || faccessat(AT_FDCWD, existing, W_OK | X_OK, AT_EACCESS) < 0))
		return fail_null("cannot create %s to keep data in; set HOME or XDG_STATE_HOME to a directory of yours",
				 root);
	return root;
}

const char *kept_path(enum kept_store store, const char *kind)
{
	if (store == KEPT_ENGINE && host_is_root())
		return path_join(KEPT_SYSTEM_PATH, kind);

	const char *root = users_root(store == KEPT_USER_DEFAULT ? "" : "XDG_STATE_HOME");
	return root ? path_join(root, kind) : NULL;
}

const char *kept_hint_of_root(void)
{
	const bool is_hidden = access(KEPT_SYSTEM_PATH, X_OK) < 0 && errno == EACCES;

	return is_hidden ? "; for a container of Docker or rootful Podman, run this with sudo" : "";
}

int kept_open(enum kept_store store, const char *kind)
{
	const char *path = kept_path(store, kind);

	return path ? dir_open_private(path) : -1;
}

struct strings kept_paths_everywhere(const char *kind)
{
	static const enum kept_store stores[] = { KEPT_USER, KEPT_USER_DEFAULT, KEPT_ENGINE };
	struct strings paths = { 0 };

	array_each (store, stores) {
		const char *path = kept_path(*store, kind);

		if (path)
			list_push(&paths, path_real(path) ?: path);
	}
	strings_sort_unique(&paths);
	return paths;
}
