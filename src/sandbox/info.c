#include "sandbox/info.h"

#include <stdio.h>

#include "container/store.h"
#include "linux/labels.h"
#include "linux/mount/options.h"
#include "sandbox/features.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/copy.h"
#include "util/path.h"
#include "util/text.h"

#define STATE_FILE INFO_STATE "/" INFO_FILE
#define STATE_GIVEN INFO_STATE "/files"

const char *info_name(const struct container *container)
{
	const char *stored = container->config->sandbox.kept.directory;

	return stored ? path_name(stored) : container->id;
}

static const char *place_of(const struct oci_config *config, const struct oci_mount *mount)
{
	if (streq(mount->destination, "/") && config->root->readonly)
		return PLACE_HIDDEN;
	if (mount_is_bind(mount) || streq(mount->type, MOUNT_TYPE_VIEW))
		return mount_is_read_only(mount) ? PLACE_READ_ONLY : PLACE_WRITABLE;
	if (!streq(mount->type, "tmpfs") && !streq(mount->type, "scratch") && !streq(mount->type, "overlay"))
		return PLACE_OWN;
	if (mount_options_parse(mount).layer)
		return PLACE_KEPT;
	if (!mount_is_read_only(mount))
		return PLACE_SCRATCH;
	return streq(mount->destination, "/dev") ? PLACE_OWN : PLACE_HIDDEN;
}

static void add_place(struct oci_info_file *file, const char *path, const char *place)
{
	list_each (known, file->places)
		if (streq(known->key, path)) {
			known->value = place;
			return;
		}
	list_push(&file->places, (struct json_pair){ path, place });
}

struct oci_info_file info_of_config(const struct oci_config *config)
{
	const struct oci_sandbox *sandbox = &config->sandbox;
	struct oci_info_file file = { .info = sandbox->info, .globs = sandbox->guards.globs };

	file.git_configs = sandbox->guards.git_configs;
	list_each (tree, sandbox->guards.trees)
		if (streq(tree->path, sandbox->info.project))
			file.tree_state = tree->state;
	if (sandbox->gateway)
		file.rules = sandbox->gateway->rules;
	add_place(&file, "/", PLACE_IMAGE);
	list_each (mount, config->mounts)
		if (!streq(mount->type, "symlink"))
			add_place(&file, mount->destination, place_of(config, mount));
	list_each (path, config->linux.masked_paths)
		add_place(&file, *path, PLACE_HIDDEN);
	return file;
}

/* Every user of the container may read what is here, whatever our umask is. */
static int make_directory(const struct container *container, const char *name)
{
	if ((mkdirat(container->dir, name, 0755) < 0 && errno != EEXIST) || fchmodat(container->dir, name, 0755, 0) < 0)
		return fail_errno("create %s", store_path(container, name));
	return 0;
}

static int save(const struct container *container, const struct oci_info_file *file)
{
	const struct bytes text = json_encode(&oci_info_file_type, file, JSON_COMPACT);

	if (file_replace(container->dir, STATE_FILE, text.data, text.size, 0444) < 0)
		return -1;
	if (fchmodat(container->dir, STATE_FILE, 0444, 0) < 0)
		return fail_errno("change the mode of %s", store_path(container, STATE_FILE));
	return 0;
}

static int create_directory(struct launch *launch)
{
	const struct container *container = launch->container;

	if (!launch->config->sandbox.info.settings.count)
		return 0;
	if (make_directory(container, INFO_STATE) < 0)
		return -1;
	if (mknodat(container->dir, INFO_STATE "/why", S_IFREG | 0600, 0) < 0)
		return fail_errno("create %s", store_path(container, INFO_STATE "/why"));
	return labels_relabel(launch->config, store_path(container, INFO_STATE), false);
}

/* This is left until the runtime would otherwise wait for the child. */
static int create_file(struct launch *launch)
{
	if (!launch->config->sandbox.info.settings.count)
		return 0;

	struct oci_info_file file = info_of_config(launch->config);
	file.name = info_name(launch->container);
	return save(launch->container, &file);
}

const struct feature info_feature = {
	.launch[STAGE_PREPARE] = create_directory,
	.launch[STAGE_BUILDING] = create_file,
};

static bool has_file(const struct container *container)
{
	return faccessat(container->dir, STATE_FILE, F_OK, 0) == 0;
}

int info_load(const struct container *container, struct oci_info_file *file)
{
	*file = (struct oci_info_file){ 0 };
	if (!has_file(container))
		return fail("sandbox %s was started by an earlier version; start it anew", info_name(container));
	return json_load(&oci_info_file_type, container->dir, STATE_FILE, file);
}

static void add_granted(struct oci_info_file *file, struct strings *rules, struct strings granted)
{
	list_append(rules, granted);
	list_each (pattern, granted)
		list_push(&file->info.settings, (struct oci_setting){ "allow", *pattern, INFO_LAYER_GRANTED });
}

int info_add_rules(const struct container *container, const struct oci_egress_rules *rules)
{
	struct oci_info_file file;

	if (!has_file(container))
		return 0;
	if (info_load(container, &file) < 0)
		return -1;
	add_granted(&file, &file.rules.allow, rules->allow);
	add_granted(&file, &file.rules.allow_public, rules->allow_public);
	return save(container, &file);
}

/* The sandbox gets a copy, so that nothing it does can reach the user's file. */
const char *info_give(const struct container *container, int file, const char *name)
{
	const char *draft = arena_printf(INFO_STATE "/.draft-%d", getpid());

	if (!container->config->sandbox.info.mounted)
		return fail_null("sandbox %s has no " INFO_DIRECTORY "; start it with a tmpfs on /run",
				 info_name(container));
	if (make_directory(container, STATE_GIVEN) < 0)
		return NULL;

	cleanup_fd int copy = openat(container->dir, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
	if (copy >= 0 && copy_content(file, copy) == 0 && fchmod(copy, 0444) == 0 &&
	    renameat(container->dir, draft, container->dir, path_join(STATE_GIVEN, name)) == 0)
		return path_join(INFO_DIRECTORY "/files", name);

	fail_record_errno("copy %s to %s", name, store_path(container, STATE_GIVEN));
	unlinkat(container->dir, draft, 0);
	return NULL;
}
