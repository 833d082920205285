#include "policy/host/engine.h"

#include <fnmatch.h>

#include "linux/mount/options.h"
#include "util/fail.h"
#include "util/path.h"
#include "util/text.h"

/* Engines can be told to keep their data anywhere, so only the layout is fixed. */
#define ID "[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]"
#define LONG_ID ID ID ID ID ID ID ID ID
#define PODMAN_BUNDLE "*-containers/" ID "*/userdata"

static const char *const storage_patterns[] = {
	PODMAN_BUNDLE "/*",
	"*/volumes/*/_data",
	"*/containers/" LONG_ID "/*",
	"*/io.containerd.*/sandboxes/" ID "*",
	"*/io.containerd.*/containers/" ID "*",
	"*/pods/" ID "*/*",
	"*/buildah[0-9]*/*",
	"*/nerdctl/" ID "/*/*",
};

bool engine_is_podman(const char *bundle)
{
	return fnmatch(PODMAN_BUNDLE, bundle, 0) == 0;
}

static bool is_storage(const char *path)
{
	array_each (pattern, storage_patterns)
		if (fnmatch(*pattern, path, FNM_LEADING_DIR) == 0)
			return true;
	return false;
}

/* Such a volume has no name. Podman alone tells it from one of the user's, by adding "exec" to the image's. */
static bool may_be_of_image(const struct engine_bind *bind, const char *bundle)
{
	return fnmatch("*/volumes/" LONG_ID, bind->source.real, FNM_LEADING_DIR) == 0 &&
	       (!engine_is_podman(bundle) || strings_contain(bind->mount->options, "exec"));
}

int engine_binds_inspect(struct oci_config *config, const char *bundle, struct engine_binds *binds)
{
	list_each (mount, config->mounts) {
		struct engine_bind bind = { .mount = mount, .destination = mount->destination };
		const char *source = mount->source;

		if (!mount_is_bind(mount))
			continue;
		if (text_empty(source))
			return fail("the bind mount on %s has no source; give it the host's path", mount->destination);
		if (host_path_inspect(source[0] == '/' ? source : path_join(bundle, source), &bind.source) < 0)
			return -1;

		bind.storage = is_storage(bind.source.real);
		bind.of_image = bind.storage && may_be_of_image(&bind, bundle);
		list_push(binds, bind);
	}
	return 0;
}
