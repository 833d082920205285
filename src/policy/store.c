#include "policy/store.h"

#include "policy/host.h"
#include "util/fail.h"
#include "util/file.h"
#include "util/path.h"

static const char *store_root(enum store store)
{
	if (store == STORE_ENGINE && host_is_root())
		return STORE_SYSTEM_PATH;

	const char *variable = store == STORE_USER_DEFAULT ? "" : "XDG_STATE_HOME";
	const char *base = host_base_directory(variable, path_parent(STORE_PATH_IN_HOME));
	return base ? path_join(base, PACKAGE_NAME) : NULL;
}

const char *store_path(enum store store, const char *kind)
{
	const char *root = store_root(store);

	return root ? path_join(root, kind) : fail_null("there is no home to keep data in; set HOME");
}

int store_open(enum store store, const char *kind)
{
	const char *path = store_path(store, kind);

	return path ? dir_open_private(path) : -1;
}
