/* Landlock is a second line of defence. Should the command get round a mount, it still has only the mounts' access. */
#include "jail/steps.h"
#include "linux/mount/options.h"
#include "sandbox/git/git.h"
#include "sandbox/mcp.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

/*
 * Whether sockets under the mount may be used. Projects and homes are excluded, since the host's servers put theirs
 * there.
 */
static bool may_offer_sockets(const struct jail *jail, const struct oci_mount *mount)
{
	list_each (tree, jail->config.sandbox.guards.trees)
		if (path_below(tree->path, mount->destination))
			return false;
	if (settings_find(jail->policy->ro, mount->destination))
		return true;
	return !mount_is_read_only(mount) && !path_below(jail->home, mount->destination);
}

static struct oci_landlock *rights_of_mounts(const struct jail *jail)
{
	const struct oci_config *config = &jail->config;
	struct oci_landlock *paths = arena_new(struct oci_landlock);

	/* /proc/self/exe is this program, which becomes the init. */
	paths->read_only = strings_of("/", "/proc/self/exe");
	paths->writable = strings_of("/dev");
	paths->sockets = strings_of(MCP_DIRECTORY);
	if (config->sandbox.git.directory)
		list_push(&paths->sockets, GIT_DIRECTORY);
	list_each (mount, config->mounts) {
		bool read_only_root = config->root->readonly && streq(mount->destination, "/");
		bool is_mount = !mount_is_made_file(mount) && !streq(mount->type, "symlink");

		if (is_mount && !mount_is_read_only(mount) && !read_only_root)
			list_push(&paths->writable, mount->destination);
		if (is_mount && may_offer_sockets(jail, mount))
			list_push(&paths->sockets, mount->destination);
	}
	return paths;
}

void jail_add_landlock(struct jail *jail)
{
	/* Landlock forbids mounting, which is what a nested sandbox does. */
	if (jail->config.sandbox.syscalls.nested)
		return;
	jail->config.sandbox.landlock = rights_of_mounts(jail);
	jail->config.sandbox.landlock->own_abstract_sockets = jail->policy->network.number == NETWORK_OPEN;
}
