#include "container/seed_settings.h"

#include "libocispec/table.h"
#include "libocispec/tree.h"
#include "util/arena.h"
#include "util/text.h"

static const char *quoted(const char *text)
{
	return json_encode(&json_string, &text, JSON_COMPACT).data;
}

static const char *spell_json(const struct json_node *node)
{
	const char *label = node->key ? arena_printf("%s: ", quoted(node->key)) : "";
	struct strings parts = { 0 };

	json_each (child, node)
		list_push(&parts, spell_json(child));
	switch (node->kind) {
	case JSON_NODE_OBJECT:
		return arena_printf("%s{%s}", label, strings_join(parts, ", "));
	case JSON_NODE_ARRAY:
		return arena_printf("%s[%s]", label, strings_join(parts, ", "));
	case JSON_NODE_STRING:
		return arena_printf("%s%s", label, quoted(node->text));
	default:
		return arena_printf("%s%s", label, node->text ? node->text : "null");
	}
}

/* Each splits a file into its settings, each under its key. */

static int split_json(struct bytes text, struct json_map *settings)
{
	const struct json_node *object = json_parse(text, JSON_WITH_COMMENTS);

	if (!object || json_expect(object, JSON_NODE_OBJECT) < 0)
		return -1;
	json_each (member, object)
		list_push(settings, (struct json_pair){ member->key, spell_json(member) });
	return 0;
}

/* From the first table or value of several lines on, the rest is one piece with no key. */
static int split_toml(struct bytes text, struct json_map *settings)
{
	for (const char *at = text_past_byte_order_mark(text.data); *at;) {
		const char *line = arena_copy(at, strcspn(at, "\r\n")), *start = line + strspn(line, " \t");
		bool open_array = strchr(line, '[') && !strchr(line, ']');

		if (*start != '#' && (*start == '[' || open_array || strstr(line, "\"\"\"") || strstr(line, "'''"))) {
			list_push(settings, (struct json_pair){ NULL, at });
			break;
		}
		list_push(settings, (struct json_pair){ arena_copy(start, strcspn(start, " \t=")), line });
		at += strlen(line);
		at += strspn(at, "\r\n");
	}
	return 0;
}

static struct bytes join(struct strings settings, bool toml)
{
	char *text = toml ? arena_printf("%s\n", strings_join(settings, "\n"))
			  : arena_printf("{\n  %s\n}\n", strings_join(settings, ",\n  "));

	return (struct bytes){ text, strlen(text) };
}

int seed_settings_merge(const char *name, struct strings keys, struct bytes old, struct bytes *content)
{
	const bool toml = text_ends_with(name, ".toml");
	struct json_map users = { 0 }, agents = { 0 };
	struct strings taken = { 0 }, merged = { 0 };

	if ((toml ? split_toml : split_json)(*content, &users) < 0)
		return -1;
	(void)(toml ? split_toml : split_json)(old, &agents);

	list_each (setting, users) {
		if (!strings_contain(keys, setting->key) || strings_contain(taken, setting->key))
			continue;
		list_push(&taken, setting->key);
		list_push(&merged, setting->value);
	}
	list_each (setting, agents)
		if (!strings_contain(taken, setting->key))
			list_push(&merged, setting->value);

	*content = join(merged, toml);
	return 0;
}

int seed_settings_complete(struct bytes defaults, struct bytes *content)
{
	struct json_map present = { 0 }, wanted = { 0 };
	struct strings all = { 0 };

	if (split_json(*content, &present) < 0 || split_json(defaults, &wanted) < 0)
		return -1;
	list_each (setting, present)
		list_push(&all, setting->value);
	list_each (setting, wanted)
		if (!json_map_get(present, setting->key))
			list_push(&all, setting->value);

	*content = join(all, false);
	return (int)(all.count - present.count);
}
