#include "jail/file_tree.h"

#include "linux/mount/options.h"
#include "policy/host/writable.h"
#include "policy/rules/mounts.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

void file_tree_add(struct jail *jail, const char *path, const char *type, const char *source, struct strings options)
{
	mounts_insert(&jail->config.mounts, (struct oci_mount){ path, type, source, .options = options });
}

static struct strings scratch_options(const struct jail *jail, struct strings extra)
{
	struct strings options = strings_of("nosuid", "nodev");

	list_append(&options, mount_tmpfs_caps(jail->policy->scratch_size.number));
	list_append(&options, extra);
	return options;
}

void file_tree_add_private(struct jail *jail, const char *path, const char *mode, struct strings extra)
{
	list_push(&extra, arena_printf("mode=%s", mode));
	file_tree_add(jail, path, "tmpfs", "tmpfs", scratch_options(jail, extra));
}

void file_tree_add_read_only(struct jail *jail, const char *path)
{
	if (!file_tree_shows(jail, path))
		file_tree_add(jail, path, "bind", path, strings_of("rbind", "rro", "rnosuid", "rnodev", "x-resolved"));
}

void file_tree_add_link(struct jail *jail, const char *path, const char *target)
{
	if (!mounts_at(jail->config.mounts, path) && !file_tree_shows(jail, path))
		file_tree_add(jail, path, "symlink", target, (struct strings){ 0 });
}

void file_tree_add_layered(struct jail *jail, const char *path, struct strings extra)
{
	list_push(&extra, "x-resolved");
	file_tree_add(jail, path, "scratch", path, scratch_options(jail, extra));
}

void file_tree_add_copy(struct jail *jail, const char *path, const char *source)
{
	file_tree_add(jail, path, "copy", source, strings_of("x-resolved"));
}

void file_tree_add_text(struct jail *jail, const char *path, const char *text)
{
	if (!file_tree_is_asked_for(jail, path))
		file_tree_add(jail, path, "text", text, (struct strings){ 0 });
}

bool file_tree_is_asked_for(const struct jail *jail, const char *path)
{
	list_each (listed, jail->listed)
		if (streq(path, listed->written) || streq(path, listed->real))
			return true;
	return false;
}

/* Lists the other names that `path` has inside, since the policy binds a listed link's target under the link's name. */
static struct strings other_names(const struct jail *jail, const char *path)
{
	struct strings names = { 0 };

	list_each (listed, jail->listed) {
		const char *rest = path_below(path, listed->real);

		if (rest && !streq(listed->written, listed->real))
			list_push(&names, path_join(listed->written, rest));
	}
	return names;
}

static bool holds_a_bind(const struct jail *jail, const char *directory)
{
	list_each (listed, jail->listed)
		if (path_below(listed->written, directory))
			return true;
	return path_below(jail->project, directory) || path_below(jail->home, directory);
}

/* A masked path would cover the binds below it too, so such a directory is hidden with an empty tmpfs. */
static void hide_name(struct jail *jail, const char *name)
{
	struct strings *masked = &jail->config.linux.masked_paths;

	if (holds_a_bind(jail, name))
		file_tree_add_private(jail, name, "755", strings_of("ro"));
	else if (!strings_contain(*masked, name))
		list_push(masked, name);
}

void file_tree_hide(struct jail *jail, const char *path)
{
	struct strings names = other_names(jail, path);

	if (file_tree_is_asked_for(jail, path) || streq(path, jail->project))
		return;
	if (!names.count || file_tree_shows(jail, path))
		list_push(&names, path);
	list_each (name, names)
		hide_name(jail, *name);
}

void file_tree_replace(struct jail *jail, const char *path, const char *text)
{
	struct strings names = other_names(jail, path);

	if (file_tree_is_asked_for(jail, path))
		return;
	list_push(&names, path);
	list_each (name, names)
		file_tree_add_text(jail, *name, text);
}

bool jail_can_write(const struct jail *jail, const char *path)
{
	return write_access_any(jail->writable, &(struct host_path){ .real = path });
}

bool file_tree_shows(const struct jail *jail, const char *path)
{
	const struct oci_mount *nearest = NULL;

	if (path_below(path, jail->project))
		return true;
	list_each (listed, jail->listed)
		if (path_below(path, listed->written))
			return true;

	list_each (mount, jail->config.mounts)
		if (path_below(path, mount->destination))
			nearest = mount;
	return nearest && streq(nearest->source, nearest->destination);
}

bool file_tree_shows_under_any_name(const struct jail *jail, const char *path)
{
	return file_tree_shows(jail, path) || other_names(jail, path).count;
}

bool file_tree_would_expose(struct jail *jail, const char *path)
{
	return exposure_of(&jail->sensitive, &(struct host_path){ .written = path, .real = path }, false);
}

int file_tree_follow(const struct jail *jail, const char *path, struct host_path *found)
{
	int exists = path[0] == '/' ? host_path_look(path, found) : 0;

	if (exists <= 0)
		return exists;
	return !write_access_to(jail->writable, found).link;
}

void file_tree_add_links(struct jail *jail, const struct host_path *found)
{
	list_each (link, found->links)
		file_tree_add_link(jail, link->key, link->value);
}
