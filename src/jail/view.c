#include "jail/view.h"

#include "container/mcp.h"
#include "linux/mount_options.h"
#include "policy/mounts.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

void view_add(struct jail *jail, const char *path, const char *type, const char *source, struct strings options)
{
	mounts_insert(&jail->config.mounts, (struct oci_mount){ path, type, source, .options = options });
}

static struct strings scratch_options(const struct jail *jail, struct strings extra)
{
	struct strings options = strings_of("nosuid", "nodev");
	uint64_t size = jail->policy.scratch_size.number;

	if (size)
		list_push(&options, arena_printf("size=%llu", (unsigned long long)size));
	list_each (option, extra)
		list_push(&options, *option);
	return options;
}

void view_add_private(struct jail *jail, const char *path, const char *mode, struct strings extra)
{
	list_push(&extra, arena_printf("mode=%s", mode));
	view_add(jail, path, "tmpfs", "tmpfs", scratch_options(jail, extra));
}

void view_add_read_only(struct jail *jail, const char *path)
{
	if (!view_shows(jail, path))
		view_add(jail, path, "bind", path, strings_of("rbind", "rro", "rnosuid", "rnodev", "x-resolved"));
}

void view_add_link(struct jail *jail, const char *path, const char *target)
{
	if (!mounts_at(jail->config.mounts, path) && !view_shows(jail, path))
		view_add(jail, path, "symlink", target, (struct strings){ 0 });
}

void view_add_layered(struct jail *jail, const char *path, struct strings extra)
{
	list_push(&extra, "x-resolved");
	view_add(jail, path, "scratch", path, scratch_options(jail, extra));
}

void view_add_copy(struct jail *jail, const char *path, const char *source)
{
	view_add(jail, path, "copy", source, strings_of("x-resolved"));
}

void view_add_text(struct jail *jail, const char *path, const char *text)
{
	view_add(jail, path, "text", text, (struct strings){ 0 });
}

void view_hide(struct jail *jail, const char *path)
{
	struct strings *masked = &jail->config.linux.masked_paths, asked = settings_texts(jail->policy.ro);
	bool holds_asked = false;

	list_each (directory, jail->writable)
		list_push(&asked, *directory);
	if (strings_contain(asked, path) || strings_contain(*masked, path))
		return;

	/* A mask goes over everything, while a mount lets the policy's binds come on top. */
	list_each (bound, asked)
		holds_asked |= path_below(*bound, path) != NULL;
	if (holds_asked)
		view_add_private(jail, path, "755", strings_of("ro"));
	else
		list_push(masked, path);
}

bool view_is_sandbox_made(const struct jail *jail, const char *path)
{
	list_each (directory, jail->writable)
		if (path_below(path, *directory))
			return true;
	return false;
}

static bool is_listed(struct settings list, const char *path)
{
	list_each (listed, list)
		if (path_below(path, listed->text))
			return true;
	return false;
}

bool view_shows(const struct jail *jail, const char *path)
{
	const struct oci_mount *nearest = NULL;

	if (path_below(path, jail->project) || is_listed(jail->policy.ro, path) || is_listed(jail->policy.rw, path))
		return true;

	list_each (mount, jail->config.mounts)
		if (path_below(path, mount->destination))
			nearest = mount;
	return nearest && streq(nearest->source, nearest->destination);
}

bool view_would_expose(struct jail *jail, const char *path)
{
	return exposure_of(&jail->sensitive, &(struct host_path){ .written = path, .real = path }, false);
}

/* A right holds for all below its directory, and the host's servers put sockets in projects and homes. */
static bool may_offer_sockets(const struct jail *jail, const struct oci_mount *mount)
{
	list_each (tree, jail->config.sandbox.guards.trees)
		if (path_below(*tree, mount->destination))
			return false;
	if (settings_find(jail->policy.ro, mount->destination))
		return true;
	return !mount_is_read_only(mount) && !path_below(jail->home, mount->destination);
}

static struct oci_landlock *second_wall(const struct jail *jail)
{
	const struct oci_config *config = &jail->config;
	struct oci_landlock *paths = arena_new(struct oci_landlock);

	/* The second is our program, which becomes the init. */
	paths->read_only = strings_of("/", "/proc/self/exe");
	paths->writable = strings_of("/dev");
	paths->sockets = strings_of(MCP_DIRECTORY);
	list_each (mount, config->mounts) {
		bool sealed_root = config->root->readonly && streq(mount->destination, "/");
		bool is_mount = !mount_is_made_file(mount) && !streq(mount->type, "symlink");

		if (is_mount && !mount_is_read_only(mount) && !sealed_root)
			list_push(&paths->writable, mount->destination);
		if (is_mount && may_offer_sockets(jail, mount))
			list_push(&paths->sockets, mount->destination);
	}
	return paths;
}

void view_add_landlock(struct jail *jail)
{
	/* Landlock forbids mounting, which is what a nested sandbox does. */
	if (jail->config.sandbox.nested)
		return;
	jail->config.sandbox.landlock = second_wall(jail);
	jail->config.sandbox.landlock->own_abstract_sockets = jail->policy.network.number == NETWORK_OPEN;
}
