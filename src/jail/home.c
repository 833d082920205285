/*
 * The home is always a new, empty directory. For `--home cow` the real one's entries are added to it one
 * by one, so that what is not listed here is absent, even if it appears on the host during the run.
 */
#include <fcntl.h>
#include <unistd.h>

#include "jail/file_tree.h"
#include "jail/steps.h"
#include "jail/targets.h"
#include "policy/host/mounts.h"
#include "util/arena.h"
#include "util/file.h"
#include "util/path.h"
#include "util/text.h"

/* What exceeds these is shown read-only, so that a start copies little and holds few descriptors. */
enum {
	COPY_SIZE_MAX = 1 << 20,
	COPIES_SIZE_MAX = 32 << 20,
	OVERLAYS_MAX = 256,
	PAGE = 4096,
};

struct allowance {
	uint64_t bytes;
	unsigned overlays;
};

/* clang-format off */
/* Programs keep their logins in dot files, so of those only known settings and caches are shown. */
static const char *const harmless_dot_paths[] = {
	".bashrc", ".bash_aliases", ".bash_logout", ".bash_profile", ".profile", ".inputrc", ".dircolors",
	".zshrc", ".zshenv", ".zprofile", ".oh-my-zsh", ".tmux.conf", ".screenrc", ".terminfo",
	".vimrc", ".vim", ".nanorc", ".editorconfig", ".gdbinit", ".clang-format", ".tool-versions",
	".config/nvim", ".config/helix", ".config/tmux", ".config/starship.toml",
	".cache/pip", ".cache/uv", ".cache/go-build", ".cache/ms-playwright", ".npm/_cacache",
	".cargo/registry", ".m2/repository", ".gradle/caches", ".local/share/pnpm/store",
	NULL
};

/* These have no dot, yet hold programs' private data: a browser's profile, a mailbox. */
static const char *const private_names[] = { "snap", "Library", "Mail", "Maildir", "mbox", NULL };
/* clang-format on */

static int add_entry(struct jail *jail, const char *path, const struct host_path *entry, struct allowance *left)
{
	bool directory = S_ISDIR(entry->status.st_mode), file = S_ISREG(entry->status.st_mode);
	uint64_t room = (uint64_t)entry->status.st_size + PAGE;
	struct strings mounts = { 0 };

	if (file_tree_shows(jail, entry->real) && streq(path, entry->real))
		return 0;
	if ((!directory && !file) || access(entry->real, R_OK) < 0 || file_tree_would_expose(jail, entry->real))
		return 0;

	if (file && entry->status.st_size <= COPY_SIZE_MAX && room <= left->bytes) {
		left->bytes -= room;
		file_tree_add_copy(jail, path, entry->real);
		return 0;
	}

	/* In a user namespace, a directory that has mounts in it cannot be part of an overlay. */
	if (directory && host_mounts_below(entry->real, &mounts) < 0)
		return -1;
	if (file || !left->overlays || mounts.count) {
		file_tree_add_read_only(jail, entry->real);
	} else if (!file_tree_shows(jail, entry->real)) {
		left->overlays--;
		file_tree_add_layered(jail, entry->real, strings_of("x-watched"));
	}
	file_tree_add_links(jail, entry);
	return 0;
}

/* Adds an entry whose name has no dot. A link stays a link, and works only if its target is shown for another reason.
 */
static int add_visible_entry(struct jail *jail, const char *path, struct allowance *left)
{
	struct host_path entry;
	int found = file_tree_follow(jail, path, &entry);

	if (found <= 0)
		return found;
	if (!entry.links.count)
		return add_entry(jail, path, &entry, left);
	file_tree_add_link(jail, path, entry.links.items[0].value);
	return 0;
}

static int add_dot_path(struct jail *jail, const char *path, struct allowance *left)
{
	struct host_path entry;
	int found = file_tree_follow(jail, path, &entry);

	if (found <= 0)
		return found;
	if (add_entry(jail, path, &entry, left) < 0)
		return -1;
	return file_tree_shows(jail, entry.real) ? target_follow_dotfile_links(jail, entry.real) : 0;
}

/* With a dotfile manager, ~/.ssh may be a link into a directory that is shown. */
static int hide_link_target(struct jail *jail, const char *path)
{
	struct host_path target;
	int found = file_tree_follow(jail, path, &target);

	if (found > 0 && target.links.count && path_below(target.real, jail->home) &&
	    file_tree_shows(jail, target.real) && !jail_can_write(jail, target.real))
		file_tree_hide(jail, target.real);
	return found;
}

static int add_real_entries(struct jail *jail)
{
	const struct strings harmless = strings_from(harmless_dot_paths), private = strings_from(private_names);
	uint64_t half_the_home = jail->policy->scratch_size.number / 2;
	struct allowance left = { half_the_home < COPIES_SIZE_MAX ? half_the_home : COPIES_SIZE_MAX, OVERLAYS_MAX };
	struct strings names;

	if (dir_list(AT_FDCWD, jail->home, &names) < 0)
		return fail_within("--home cow");
	strings_sort_unique(&names);

	list_each (name, names)
		if (**name != '.' && !strings_contain(private, *name) &&
		    add_visible_entry(jail, path_join(jail->home, *name), &left) < 0)
			return -1;

	/* The dot paths get overlays however many are in use, since they are few and caches must be writable. */
	left.overlays = OVERLAYS_MAX;
	list_each (name, harmless)
		if (add_dot_path(jail, path_join(jail->home, *name), &left) < 0)
			return -1;
	list_each (name, names)
		if (**name == '.' && !strings_contain(harmless, *name) &&
		    hide_link_target(jail, path_join(jail->home, *name)) < 0)
			return -1;
	return 0;
}

int jail_add_home(struct jail *jail)
{
	const char *homes = path_parent(jail->home);
	struct host_path home;

	/* Some systems keep all homes in a directory that the jail shows, such as /usr/home. */
	if (streq(path_name(homes), "home") && file_tree_shows(jail, homes))
		file_tree_add_private(jail, homes, "755", strings_of("ro"));
	file_tree_add_private(jail, jail->home, "700", strings_of("x-watched"));

	int found = file_tree_follow(jail, jail->home_as_named, &home);
	if (found < 0)
		return -1;
	if (found)
		file_tree_add_links(jail, &home);
	return jail->policy->home.number == HOME_COW ? add_real_entries(jail) : 0;
}
