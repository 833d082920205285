#include "policy/load/resolve.h"

#include "policy/load/profiles.h"
#include "policy/load/trust.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

enum {
	HELD_TOLD_MAX = 8
};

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
	bool jail;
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

/* Why a layer with this authority cannot have its way, or NULL if it can. */
static const char *objection(const struct policy *policy, const struct layer_entry *entry, enum authority authority)
{
	const struct policy_key *key = entry->key;

	if (is_project(authority) && key->traits & KEY_NOT_PROJECT)
		return "a project's file cannot set that";

	/* Asking searches a list, so it is asked only of a layer that may not loosen. */
	bool restricted = policy->lockdown || only_tightens(authority);
	if (!restricted || !policy_key_loosens(key, policy, &entry->value))
		return NULL;
	if (policy->lockdown && (key->traits & KEY_SEALED || makes_root_writable(entry)))
		return "lockdown does not let any layer loosen that";
	if (authority == INHERITED)
		return "lockdown takes only what tightens from the default profile's files";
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

/* A file serves both the jail and the engines, but whoever asks for one run must not ask in vain. */
static const char *misplacement(const struct resolution *resolution, const struct layer_entry *entry)
{
	if (!resolution->jail && entry->key->traits & KEY_JAIL_ONLY)
		return "that key is only for the jail";
	if (resolution->jail && makes_root_writable(entry))
		return "the jail's root is the host's; use root=ephemeral";
	return NULL;
}

static void warn_of_held_back(const char *layer, struct strings held, const char *reason)
{
	warning("%s: held back %s; %s", layer, strings_summary(held, HELD_TOLD_MAX), reason);
}

static int apply(struct resolution *resolution, const struct layer *layer, enum authority authority)
{
	bool insists = authority == FLAGS || authority == ANNOTATIONS;
	struct strings held = { 0 }, reasons = { 0 };

	list_each (entry, layer->entries) {
		const char *misplaced = misplacement(resolution, entry);
		const char *reason = misplaced ? misplaced : objection(resolution->policy, entry, authority);

		if (!reason) {
			if (!is_repetition(resolution->policy, entry, authority))
				policy_key_set(entry->key, resolution->policy, &entry->value);
			continue;
		}

		const char *asked = layer_entry_describe(entry);
		if (insists)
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

/* Takes back what earlier layers gave, since a project's file may ask for lockdown too. */
static int lock_down(struct resolution *resolution, const char *layer)
{
	struct policy *policy = resolution->policy;
	struct profile usual;

	policy->lockdown = layer;
	list_each (key, policy_keys)
		if (key->traits & KEY_SEALED)
			policy_key_tighten(key, policy, layer);
	policy->root = (struct setting){ .number = ROOT_READ_ONLY, .layer = layer };

	/* Else a mask or a limit that holds by default would be lost by asking for more safety. */
	return profile_load(&usual, PROFILE_DEFAULT) < 0 ? -1 : apply_each(resolution, usual.files, INHERITED);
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

/* `preset` names the one to use if the profile has none, or is NULL. */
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

	enum authority authority = project_is_trusted(project, text) ? PROJECT_TRUSTED : PROJECT_UNTRUSTED;
	if (disputed)
		authority = PROJECT_DISPUTED;

	if (streq(layer.extends, PROFILE_OFF))
		warn_of_held_back(layer.name, strings_of("extends=" PROFILE_OFF),
				  "a project's file cannot switch the policy off");
	else if (layer.extends && apply_profile(resolution, layer.extends, NULL, authority) < 0)
		return fail_within("%s", layer.name);
	return apply(resolution, &layer, authority);
}

/* The project's file lies below the flags and the annotations, but they say where it is. */
static int apply_project_key(struct resolution *resolution, const struct layer *layer, enum authority authority)
{
	struct layer part = { .name = layer->name };

	list_each (entry, layer->entries)
		if (streq(entry->key->name, "project"))
			list_push(&part.entries, *entry);
	return apply(resolution, &part, authority);
}

/* The key `project` leaves an image no choice, so then there is only that one. */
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

int policy_resolve(struct policy *policy, const struct policy_sources *sources, struct sensitive *sensitive,
		   struct policy_changes *changes)
{
	struct resolution resolution = { policy, changes, sources->jail };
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
