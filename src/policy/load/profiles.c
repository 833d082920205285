#include "policy/load/profiles.h"

#include <fcntl.h>

#include "policy/load/values.h"
#include "util/arena.h"
#include "util/text.h"

enum {
	EXTENDS_DEPTH_MAX = 8,
	DEFAULT_PIDS = 4096,
	DEFAULT_SCRATCH_SIZE = 1 << 30,
};

/* The built-in profiles, each with the settings in which it differs from profile_defaults. */
static const struct built_in {
	const char *name;
	bool lockdown;
	struct json_pair settings[11];
} built_ins[] = {
	{ .name = PROFILE_DEFAULT },
	{ .name = PROFILE_BARE },
	{ .name = "lockdown", .lockdown = true },
	{ .name = "compat",
	  .settings = { { "root", "writable" },
			{ "project-mode", "direct" },
			{ "capabilities", "CHOWN" },
			{ "capabilities", "DAC_OVERRIDE" },
			{ "capabilities", "FOWNER" },
			{ "capabilities", "FSETID" },
			{ "capabilities", "KILL" },
			{ "capabilities", "SETGID" },
			{ "capabilities", "SETUID" },
			{ "capabilities", "NET_BIND_SERVICE" } } },
};

struct policy profile_defaults(const char *name)
{
	const char *layer = arena_printf("profile %s", name);

	return (struct policy){
		.profile = name,
		.layer = layer,
		.root = { .number = ROOT_READ_ONLY, .layer = layer },
		.project_mode = { .number = PROJECT_WRITE, .layer = layer },
		.home = { .number = HOME_PRIVATE, .layer = layer },
		.network = { .number = NETWORK_NONE, .layer = layer },
		.nested = { .number = false, .layer = layer },
		.isolation = { .number = ISOLATION_NAMESPACES, .layer = layer },
		.vm_disk_size = { .text = "16G", .number = UINT64_C(16) << 30, .layer = layer },
		.caches = { .number = true, .layer = layer },
		.cache_size = { .text = "10G", .number = UINT64_C(10) << 30, .layer = layer },
		.pids = { .number = DEFAULT_PIDS, .layer = layer },
		.scratch_size = { .text = "1G", .number = DEFAULT_SCRATCH_SIZE, .layer = layer },
	};
}

static const struct built_in *built_in_named(const char *name)
{
	array_each (built_in, built_ins)
		if (streq(built_in->name, name))
			return built_in;
	return NULL;
}

static int add_built_in(struct profile *profile, const struct built_in *built_in)
{
	struct layer layer = { .name = arena_printf("profile %s", built_in->name) };
	struct json_map pairs = { 0 };

	for (const struct json_pair *pair = built_in->settings; pair->key; pair++)
		list_push(&pairs, *pair);
	if (layer_read_pairs(&layer, pairs) < 0)
		return -1;

	list_push(&profile->built_in, layer);
	if (built_in->lockdown)
		profile->lockdown = layer.name;
	return 0;
}

static int add_file(struct layers *files, const char *directory, const char *name)
{
	struct layer layer = { .name = arena_printf("%s/profiles/%s.json", directory, name) };
	struct bytes text;

	int found = file_read_optional(AT_FDCWD, layer.name, POLICY_FILE_SIZE_MAX, &text);
	if (found <= 0)
		return found;
	if (layer_read_file(&layer, text) < 0)
		return -1;

	list_push(files, layer);
	return 0;
}

static int read_files(struct layers *files, const char *name)
{
	const char *users = profiles_user_path();

	if (add_file(files, PROFILES_SYSTEM_PATH, name) < 0)
		return -1;
	return users ? add_file(files, users, name) : 0;
}

static int no_such_profile(const char *name, const char *named_in)
{
	return fail("there is no profile \"%s\"%s; use agent, lockdown, compat%s or a preset, or write "
		    "%s/profiles/%s.json",
		    name, named_in ? arena_printf(", which %s extends", named_in) : "", named_in ? "" : ", oci",
		    PROFILES_SYSTEM_PATH, name);
}

/* `chain` holds the profiles that led here, and `named_in` the file that did, if any. */
static int load(struct profile *profile, const char *name, struct strings chain, const char *named_in)
{
	const struct built_in *built_in = built_in_named(name);
	const char *base = built_in ? NULL : PROFILE_DEFAULT, *base_named_in = NULL;
	bool circular = strings_contain(chain, name);
	struct layers files = { 0 };
	struct preset preset = { 0 };

	list_push(&chain, name);
	if (circular)
		return fail("profiles extend each other in a circle: %s", strings_join(chain, " -> "));
	if (chain.count > EXTENDS_DEPTH_MAX)
		return fail("more than %d profiles extend each other: %s", EXTENDS_DEPTH_MAX,
			    strings_join(chain, " -> "));
	if (streq(name, PROFILE_OFF))
		return fail("the profile " PROFILE_OFF " has no policy to apply or extend; use compat");

	if (read_files(&files, name) < 0 || (!built_in && preset_load(&preset, name) < 0))
		return -1;
	if (!profile->preset.files.count)
		profile->preset = preset;
	if (!built_in && !files.count && !preset.files.count)
		return no_such_profile(name, named_in);

	list_each (file, files)
		if (file->extends && !(built_in && streq(file->extends, name))) {
			base = file->extends;
			base_named_in = file->name;
		}

	/* A profile that names no base extends the default. That is no circle if the default's own files led here. */
	if (streq(base, PROFILE_DEFAULT) && strings_contain(chain, PROFILE_DEFAULT))
		base = NULL;

	if ((base && load(profile, base, chain, base_named_in) < 0) ||
	    (built_in && add_built_in(profile, built_in) < 0))
		return -1;
	list_append(&profile->files, files);
	return 0;
}

int profile_load(struct profile *profile, const char *name)
{
	*profile = (struct profile){ 0 };

	if (value_name(&(struct setting){ .text = name }) < 0)
		return fail_within("bad profile \"%.64s\"", name);
	return load(profile, name, (struct strings){ 0 }, NULL);
}

static void add_names(struct strings *names, const char *directory, const char *kind)
{
	struct strings files = { 0 };

	if (directory)
		(void)dir_list(AT_FDCWD, arena_printf("%s/%s", directory, kind), &files);
	list_each (file, files) {
		const char *name = arena_copy(*file, strcspn(*file, "."));

		if (streq(*file + strlen(name), ".json") && value_name(&(struct setting){ .text = name }) == 0)
			list_push(names, name);
	}
}

struct strings profile_names(void)
{
	const char *directories[] = { PKGDATADIR, PROFILES_SYSTEM_PATH, profiles_user_path() };
	struct strings names = strings_of(PROFILE_OFF);

	array_each (built_in, built_ins)
		if (!streq(built_in->name, PROFILE_BARE))
			list_push(&names, built_in->name);
	array_each (directory, directories) {
		add_names(&names, *directory, "profiles");
		add_names(&names, *directory, "presets");
	}
	strings_sort_unique(&names);
	return names;
}
