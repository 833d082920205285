#include "policy/load/resolve.h"

#include "linux/passwd.h"
#include "policy/load/profiles.h"
#include "policy/load/trust.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

enum {
	LISTED_SETTINGS_MAX = 8
};

/* Where a layer comes from, which decides whether it may loosen the policy. */
enum authority {
	BUILT_IN,
	OPERATOR,
	INHERITED, /* the default profile's files, under lockdown */
	PROJECT_TRUSTED,
	PROJECT_UNTRUSTED,
	PROJECT_DISPUTED, /* one of several, among which an image can choose */
	FLAGS,
	ANNOTATIONS,
};

struct resolution {
	struct policy *policy;
	struct policy_changes *changes;
	bool jail, mcp_server, image_jail;
	const char *engine_socket;
};

static bool is_project(enum authority authority)
{
	return authority == PROJECT_TRUSTED || authority == PROJECT_UNTRUSTED || authority == PROJECT_DISPUTED;
}

static bool only_tightens(enum authority authority)
{
	return authority == INHERITED || authority == PROJECT_UNTRUSTED || authority == PROJECT_DISPUTED ||
	       authority == ANNOTATIONS;
}

static bool makes_root_writable(const struct layer_entry *entry)
{
	return streq(entry->key->name, "root") && entry->value.number == ROOT_WRITABLE;
}

/* Why a layer with this authority may not make that setting, or NULL if it may. */
static const char *objection(const struct resolution *resolution, const struct layer_entry *entry,
			     enum authority authority)
{
	const struct policy *policy = resolution->policy;
	const struct policy_key *key = entry->key;

	if (is_project(authority) && key->traits & KEY_NOT_PROJECT)
		return "a project's file cannot set that";

	/*
	 * Finding out whether a value loosens searches a list, so that is skipped for a layer that may loosen anyway.
	 */
	bool restricted = policy->lockdown || only_tightens(authority);
	if (!restricted || !policy_key_loosens(key, policy, &entry->value))
		return NULL;
	if (policy->lockdown && (key->traits & KEY_LOCKED || makes_root_writable(entry)))
		return "lockdown does not let any layer loosen that";
	if (authority == INHERITED)
		return "lockdown takes only what tightens from the default profile's files";
	if (authority == PROJECT_UNTRUSTED && !resolution->jail && host_is_root())
		return "to accept the project's file, read it and run \"agent-runc trust\" there, as root unless you "
		       "own "
		       "the project and are in the engine's group";
	if (authority == PROJECT_UNTRUSTED)
		return "to accept the project's file, read it and run \"agent-runc trust\" there";
	if (authority == PROJECT_DISPUTED)
		return "an image can choose among the bound projects; for this one's file to loosen, bind it at "
		       "/workspace and work there";
	if (authority == ANNOTATIONS && !settings_find(policy->delegate, key->name))
		return "an annotation, which an image can set, only tightens unless the profile's file lists its key "
		       "under \"delegate\"";
	return NULL;
}

/* Order counts in a list, so by repeating a grant a layer could undo a later one. */
static bool is_repetition(const struct policy *policy, const struct layer_entry *entry, enum authority authority)
{
	return only_tightens(authority) && entry->key->kind == KEY_GRANTS &&
	       !policy_key_loosens(entry->key, policy, &entry->value);
}

/*
 * Why the setting does not apply to this kind of sandbox, or NULL. In a file that is no error, since a file serves both
 * jails and containers.
 */
static const char *misplacement(const struct resolution *resolution, const struct layer_entry *entry)
{
	if (resolution->image_jail && streq(entry->key->name, "publish"))
		return NULL;
	if (!resolution->jail && entry->key->traits & KEY_JAIL_ONLY)
		return "that key is only for the jail";
	if (resolution->jail && makes_root_writable(entry))
		return "the jail's root is the host's; use root=ephemeral";
	return NULL;
}

/* One MCP server must not reach the next, and a name in a file is that of the agent's sandbox, which is in use. */
static bool is_only_for_agent(const struct layer_entry *entry, enum authority authority)
{
	const char *key = entry->key->name;

	return streq(key, "mcp") ||
	       (strings_contain(strings_of("name", "git-push", "sign"), key) && authority != FLAGS);
}

static void warn_of_held_back(const char *layer, struct strings held, const char *reason)
{
	warning("%s: held back %s; %s", layer, strings_summary(held, LISTED_SETTINGS_MAX), reason);
}

static int apply(struct resolution *resolution, const struct layer *layer, enum authority authority)
{
	bool refusal_is_error = authority == FLAGS || authority == ANNOTATIONS;
	struct strings held = { 0 }, reasons = { 0 };

	list_each (entry, layer->entries) {
		if (resolution->mcp_server && is_only_for_agent(entry, authority))
			continue;

		const char *misplaced = misplacement(resolution, entry);
		const char *reason = misplaced ? misplaced : objection(resolution, entry, authority);

		if (!reason) {
			if (!is_repetition(resolution->policy, entry, authority))
				policy_key_set(entry->key, resolution->policy, &entry->value);
			continue;
		}

		const char *asked = layer_entry_describe(entry);
		if (refusal_is_error)
			return fail("refusing the %s %s%.256s: %s", layer->name,
				    authority == FLAGS ? "--" : POLICY_ANNOTATION_PREFIX, asked, reason);

		changes_add(resolution->changes, entry->key->name, layer->name, "held back %s: %s", asked, reason);
		if (misplaced || authority == BUILT_IN || authority == INHERITED)
			continue;
		list_push(&held, arena_printf("%.64s", asked));
		if (!strings_contain(reasons, reason))
			list_push(&reasons, reason);
	}
	if (held.count)
		warn_of_held_back(layer->name, held, strings_join(reasons, "; "));
	return 0;
}

static int apply_each(struct resolution *resolution, struct layers layers, enum authority authority)
{
	list_each (layer, layers)
		if (apply(resolution, layer, authority) < 0)
			return -1;
	return 0;
}

/* Applies lockdown. This takes back what earlier layers gave, since a project's file may ask for lockdown too. */
static int lock_down(struct resolution *resolution, const char *layer)
{
	struct policy *policy = resolution->policy;
	struct profile usual;

	policy->lockdown = layer;
	list_each (key, policy_keys)
		if (key->traits & KEY_LOCKED)
			policy_key_tighten(key, policy, layer);
	policy->root = (struct setting){ .number = ROOT_READ_ONLY, .layer = layer };

	/* The default profile's files still tighten, or asking for lockdown would lose their masks and limits. */
	if (profile_load(&usual, PROFILE_DEFAULT) < 0)
		return -1;
	return apply_each(resolution, usual.files, INHERITED);
}

static int apply_preset(struct resolution *resolution, const struct preset *preset, enum authority authority)
{
	if (!preset->files.count)
		return 0;
	if (is_project(authority)) {
		warning("the project's file cannot choose the preset %s; pass --profile %s", preset->name,
			preset->name);
		return 0;
	}
	resolution->policy->preset = arena_copy(preset, sizeof(*preset));
	list_each (file, preset->files)
		if (apply(resolution, &file->layer, BUILT_IN) < 0)
			return -1;
	return 0;
}

/* `preset` names the preset to use if the profile has none, or is NULL. */
static int apply_profile(struct resolution *resolution, const char *name, const char *preset, enum authority authority)
{
	/* The files that a project's file extends are the operator's, but the choice of them is not. */
	enum authority of_built_in = is_project(authority) ? authority : BUILT_IN;
	struct profile profile;

	if (profile_load(&profile, name) < 0 ||
	    (preset && !profile.preset.files.count && preset_load(&profile.preset, preset) < 0))
		return -1;
	if (profile.lockdown && lock_down(resolution, profile.lockdown) < 0)
		return -1;

	if (apply_each(resolution, profile.built_in, of_built_in) < 0 ||
	    apply_preset(resolution, &profile.preset, authority) < 0)
		return -1;
	return apply_each(resolution, profile.files, authority);
}

static int apply_project_file(struct resolution *resolution, const char *project, bool disputed)
{
	struct layer layer = { .name = path_join(project, PROJECT_FILE), .directory = project };
	struct bytes text;

	if (project_file_read(project, &text) < 0)
		return -1;
	if (!text.data)
		return 0;
	if (layer_read_file(&layer, text) < 0)
		return -1;

	const bool trusted = project_is_trusted(project, text) ||
			     project_is_trusted_by_owner(project, text, resolution->engine_socket);
	enum authority authority = trusted ? PROJECT_TRUSTED : PROJECT_UNTRUSTED;
	if (disputed)
		authority = PROJECT_DISPUTED;

	if (streq(layer.extends, PROFILE_OFF))
		warn_of_held_back(layer.name, strings_of("extends=" PROFILE_OFF),
				  "a project's file cannot switch the policy off");
	else if (layer.extends && apply_profile(resolution, layer.extends, NULL, authority) < 0)
		return fail_within("%s", layer.name);
	return apply(resolution, &layer, authority);
}

/* The flags and the annotations apply after the project's file, but their key `project` says where that file is. */
static int apply_project_key(struct resolution *resolution, const struct layer *layer, enum authority authority)
{
	struct layer part = { .name = layer->name };

	list_each (entry, layer->entries)
		if (streq(entry->key->name, "project"))
			list_push(&part.entries, *entry);
	return apply(resolution, &part, authority);
}

/* Applies each project's file. If the key `project` is set, an image has no choice, so the other binds do not count. */
static int apply_projects(struct resolution *resolution, const struct policy_sources *sources,
			  struct sensitive *sensitive)
{
	struct policy *policy = resolution->policy;
	const char *named = policy->project.text, *path = named ? named : sources->project;

	if (path) {
		policy->project_directory = project_check(path, sensitive);
		if (!policy->project_directory || apply_project_file(resolution, policy->project_directory,
								     !named && sources->project_is_disputed) < 0)
			return -1;
		list_push(&policy->projects, policy->project_directory);
	}
	if (named)
		return 0;

	list_each (other, sources->other_projects) {
		if (apply_project_file(resolution, *other, true) < 0)
			return -1;
		list_push(&policy->projects, *other);
	}
	return 0;
}

static int read_flags(struct layer *layer, const struct policy_flags *flags)
{
	layer->directory = flags->directory;
	return layer_read_pairs(layer, flags->pairs);
}

static int resolve(struct policy *policy, const struct policy_sources *sources, struct sensitive *sensitive,
		   struct policy_changes *changes)
{
	struct resolution resolution = {
		policy, changes, sources->jail, sources->mcp_server, sources->image_jail, sources->engine_socket
	};
	struct layer flags = { .name = "flag" }, annotations = { .name = "annotation" };

	*policy = profile_defaults(sources->profile);

	if (read_flags(&flags, &sources->first_flags) < 0 || read_flags(&flags, &sources->flags) < 0 ||
	    layer_read_annotations(&annotations, sources->annotations) < 0)
		return -1;

	if (apply_profile(&resolution, sources->profile, sources->preset, OPERATOR) < 0 ||
	    apply_project_key(&resolution, &flags, FLAGS) < 0 ||
	    apply_project_key(&resolution, &annotations, ANNOTATIONS) < 0 ||
	    apply_projects(&resolution, sources, sensitive) < 0)
		return -1;

	if (apply(&resolution, &flags, FLAGS) < 0)
		return -1;
	return apply(&resolution, &annotations, ANNOTATIONS);
}

const struct policy *policy_resolve(const struct policy_sources *sources, struct sensitive *sensitive,
				    struct policy_changes *changes)
{
	struct policy *policy = arena_new(struct policy);

	/* The homes in /etc/passwd decide which settings and credentials are found, so it must be readable. */
	if (passwd_host_users(&(struct passwd_users){ 0 }) < 0 || resolve(policy, sources, sensitive, changes) < 0)
		return NULL;
	return policy;
}
