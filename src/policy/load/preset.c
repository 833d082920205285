#include "policy/load/preset.h"

#include <fcntl.h>

#include "libocispec/table.h"
#include "policy/host/kept.h"
#include "policy/load/values.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

#define AGENT_MEMBER "agent"

static const struct json_field setup_fields[] = {
	JSON_FIELD(preset_setup, arguments, "arguments"),
	JSON_FIELD(preset_setup, env, "env"),
	JSON_FIELD(preset_setup, defaults, "defaults"),
	JSON_FIELD(preset_setup, settings, "settings"),
};
static const struct json_type setup_type = JSON_OBJECT(preset_setup, setup_fields);

static const struct json_field agent_fields[] = {
	JSON_FIELD(preset_agent, state, "state"),
	JSON_FIELD_AS(preset_agent, seeds, "seed", JSON_MAP_OF(&json_strings)),
	JSON_FIELD_AS(preset_agent, always, "always", &setup_type),
	JSON_FIELD_AS(preset_agent, with_key, "with-key", &setup_type),
	JSON_FIELD_AS(preset_agent, with_login, "with-login", &setup_type),
	JSON_FIELD(preset_agent, programs, "programs"),
	JSON_FIELD(preset_agent, transcripts, "transcripts"),
	JSON_FIELD_AS(preset_agent, login, "login", JSON_MAP_OF(&json_strings)),
	JSON_FIELD(preset_agent, login_first, "login-first"),
	JSON_FIELD(preset_agent, login_port, "login-port"),
	JSON_FIELD(preset_agent, login_file, "login-file"),
	JSON_FIELD(preset_agent, instructions, "instructions"),
	JSON_FIELD(preset_agent, notice, "notice"),
};
static const struct json_type agent_type = JSON_OBJECT(preset_agent, agent_fields);

static int check_path(const char *path)
{
	if (text_empty(path) || !streq(path_clean(arena_printf("/%s", path)) + 1, path))
		return fail("\"%.64s\" must be a plain path that starts at the home, such as .claude", path ?: "");
	return 0;
}

static int check_setup(const struct preset_setup *setup)
{
	list_each (variable, setup->env)
		if (!variable->value || value_variable(&(struct setting){ .text = variable->key }) < 0)
			return fail("\"%.64s\" must be a variable's name, and have a value", variable->key);
	list_each (file, setup->defaults)
		if (check_path(file->key) < 0)
			return -1;
	list_each (file, setup->settings)
		if (check_path(file->key) < 0)
			return -1;
	return 0;
}

static int check_agent(const struct preset_agent *agent)
{
	struct strings paths = { 0 };

	list_append(&paths, agent->state);
	list_append(&paths, agent->programs);
	list_each (part, agent->login)
		list_push(&paths, part->path);
	if (agent->login_file)
		list_push(&paths, agent->login_file);
	if (agent->instructions)
		list_push(&paths, agent->instructions);
	if (agent->transcripts)
		list_push(&paths, agent->transcripts);
	list_each (path, paths)
		if (check_path(*path) < 0)
			return -1;

	list_each (seed, agent->seeds) {
		if (check_path(seed->path) < 0)
			return -1;
		if (seed->keys.count && !text_ends_with(seed->path, ".json") && !text_ends_with(seed->path, ".toml"))
			return fail("only a .json or .toml file has keys to choose from, and not %.64s", seed->path);
	}
	if (check_setup(&agent->always) < 0 || check_setup(&agent->with_login) < 0)
		return -1;
	return check_setup(&agent->with_key);
}

static int parse(struct preset_file *file, struct bytes text)
{
	const struct json_node *object = json_parse(text, JSON_WITH_COMMENTS);

	if (!object || layer_read_object(&file->layer, object, AGENT_MEMBER) < 0)
		return -1;
	if (file->layer.extends)
		return fail("a preset cannot extend a profile; let the profile extend the preset");
	json_each (member, object)
		if (streq(member->key, AGENT_MEMBER) &&
		    json_decode_node(&agent_type, member, JSON_STRICT, &file->agent) < 0)
			return -1;
	return check_agent(&file->agent);
}

static int add_file(struct preset *preset, const char *directory)
{
	struct preset_file file = { .layer.name = arena_printf("%s/presets/%s.json", directory, preset->name) };
	struct bytes text;

	int found = file_read_optional(AT_FDCWD, file.layer.name, POLICY_FILE_SIZE_MAX, &text);
	if (found <= 0)
		return found;
	if (parse(&file, text) < 0)
		return fail_within("%s", file.layer.name);
	list_push(&preset->files, file);
	return 0;
}

int preset_load(struct preset *preset, const char *name)
{
	const char *directories[] = { PKGDATADIR, PROFILES_SYSTEM_PATH, profiles_user_path() };

	*preset = (struct preset){ .name = name };
	if (value_name(&(struct setting){ .text = name }) < 0)
		return 0;
	array_each (directory, directories)
		if (*directory && add_file(preset, *directory) < 0)
			return -1;
	return 0;
}
