#include "policy/kept.h"

#include "policy/host.h"
#include "util/fail.h"
#include "util/file.h"
#include "util/path.h"

static const char *kept_root(enum kept_store store)
{
	if (store == KEPT_ENGINE && host_is_root())
		return KEPT_SYSTEM_PATH;

	const char *variable = store == KEPT_USER_DEFAULT ? "" : "XDG_STATE_HOME";
	const char *base = host_base_directory(variable, path_parent(KEPT_PATH_IN_HOME));
	return base ? path_join(base, PACKAGE_NAME) : NULL;
}

const char *kept_path(enum kept_store store, const char *kind)
{
	const char *root = kept_root(store);

	return root ? path_join(root, kind) : fail_null("there is no home to keep data in; set HOME");
}

int kept_open(enum kept_store store, const char *kind)
{
	const char *path = kept_path(store, kind);

	return path ? dir_open_private(path) : -1;
}
