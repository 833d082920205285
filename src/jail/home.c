/*
 * The home is always a new, empty directory. For `--home cow` the real one's entries are added to it one
 * by one, so that what is not listed here is absent, even if it appears on the host during the run.
 */
#include <fcntl.h>
#include <unistd.h>

#include "jail/file_tree.h"
#include "jail/steps.h"
#include "jail/trail.h"
#include "policy/host/mounts.h"
#include "util/arena.h"
#include "util/doubt.h"
#include "util/path.h"
#include "util/text.h"

/* What exceeds these is shown read-only, so that a start copies little and holds few descriptors. */
enum {
	COPY_SIZE_MAX = 1 << 20,
	COPIES_SIZE_MAX = 32 << 20,
	LAYERS_MAX = 256,
	PAGE = 4096,
};

struct allowance {
	uint64_t bytes;
	unsigned layers;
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

static void add_entry(struct jail *jail, const char *path, const struct trail *trail, struct allowance *left)
{
	bool directory = S_ISDIR(trail->status.st_mode), file = S_ISREG(trail->status.st_mode);
	uint64_t room = (uint64_t)trail->status.st_size + PAGE;

	if (file_tree_shows(jail, trail->end) && streq(path, trail->end))
		return;
	if ((!directory && !file) || access(trail->end, R_OK) < 0 || file_tree_would_expose(jail, trail->end))
		return;

	if (file && trail->status.st_size <= COPY_SIZE_MAX && room <= left->bytes) {
		left->bytes -= room;
		file_tree_add_copy(jail, path, trail->end);
		return;
	}

	/* A user namespace may not lay anything over a directory that has mounts in it. */
	if (file || !left->layers || host_mounts_below(trail->end).count) {
		file_tree_add_read_only(jail, trail->end);
	} else if (!file_tree_shows(jail, trail->end)) {
		left->layers--;
		file_tree_add_layered(jail, trail->end, strings_of("x-watched"));
	}
	trail_lay(jail, trail);
}

/* A link stays a link, and leads to something only if that is in view for its own sake. */
static void add_visible_entry(struct jail *jail, const char *path, struct allowance *left)
{
	struct trail trail;

	if (!trail_follow(jail, path, &trail))
		return;
	if (trail.links.count)
		file_tree_add_link(jail, path, trail.links.items[0].value);
	else
		add_entry(jail, path, &trail, left);
}

/* With a dotfile manager, ~/.ssh may be a link into a directory that is shown. */
static void hide_link_target(struct jail *jail, const char *path)
{
	struct trail trail;

	if (!trail_follow(jail, path, &trail))
		doubt_note(path);
	else if (trail.links.count && path_below(trail.end, jail->home) && file_tree_shows(jail, trail.end) &&
		 !jail_can_write(jail, trail.end))
		file_tree_hide(jail, trail.end);
}

static int add_real_entries(struct jail *jail)
{
	const struct strings harmless = strings_from(harmless_dot_paths), private = strings_from(private_names);
	uint64_t half_the_home = jail->policy.scratch_size.number / 2;
	struct allowance left = { half_the_home < COPIES_SIZE_MAX ? half_the_home : COPIES_SIZE_MAX, LAYERS_MAX };
	struct strings names;
	struct trail trail;

	if (dir_list(AT_FDCWD, jail->home, &names) < 0)
		return fail_within("--home cow");
	strings_sort_unique(&names);

	list_each (name, names)
		if (**name != '.' && !strings_contain(private, *name))
			add_visible_entry(jail, path_join(jail->home, *name), &left);

	/* These are few, and a cache is there to be written. */
	left.layers = LAYERS_MAX;
	list_each (name, harmless)
		if (trail_follow(jail, path_join(jail->home, *name), &trail))
			add_entry(jail, path_join(jail->home, *name), &trail, &left);
	list_each (name, names)
		if (**name == '.' && !strings_contain(harmless, *name))
			hide_link_target(jail, path_join(jail->home, *name));
	return 0;
}

int jail_add_home(struct jail *jail)
{
	struct trail trail;

	/* Some systems keep their homes in a directory that is in view, such as /usr/home. */
	const char *homes = path_parent(jail->home);
	if (streq(path_name(homes), "home") && file_tree_shows(jail, homes))
		file_tree_add_private(jail, homes, "755", strings_of("ro"));

	file_tree_add_private(jail, jail->home, "700", strings_of("x-watched"));
	if (trail_follow(jail, jail->home_as_named, &trail))
		trail_lay(jail, &trail);
	return jail->policy.home.number == HOME_COW ? add_real_entries(jail) : 0;
}
