#include "sandbox/agent_settings.h"

#include "libocispec/table.h"
#include "libocispec/tree.h"
#include "util/arena.h"
#include "util/parse/toml.h"
#include "util/text.h"

static const char *quoted(const char *text)
{
	return json_encode(&json_string, &text, JSON_COMPACT).data;
}

static const char *format_json(const struct json_node *node)
{
	const char *label = node->key ? arena_printf("%s: ", quoted(node->key)) : "";
	struct strings parts = { 0 };

	json_each (child, node)
		list_push(&parts, format_json(child));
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

/* The text of each setting in a file, under its top-level key. A key may occur many times. */
struct pieces {
	struct json_map plain;
	struct json_map tables; /* TOML from the first table header on, which must stay after the plain settings */
};

static int split_json(struct bytes text, struct pieces *pieces)
{
	const struct json_node *object = json_parse(text, JSON_WITH_COMMENTS);

	if (!object || json_expect(object, JSON_NODE_OBJECT) < 0)
		return -1;
	json_each (member, object)
		list_push(&pieces->plain, (struct json_pair){ member->key, format_json(member) });
	return 0;
}

static int split_toml(struct bytes text, struct pieces *pieces)
{
	struct json_map *part = &pieces->plain;
	struct toml toml;

	if (toml_parse(text, &toml) < 0)
		return -1;
	list_each (entry, toml) {
		if (entry->kind == TOML_HEADER)
			part = &pieces->tables;
		if (entry->statement)
			list_push(part, (struct json_pair){ entry->key.items[0], entry->statement });
	}
	return 0;
}

static struct bytes join_json(struct strings pieces)
{
	return bytes_from(arena_printf("{\n  %s\n}\n", strings_join(pieces, ",\n  ")));
}

static struct bytes join_toml(struct strings pieces)
{
	return bytes_from(arena_printf("%s\n", strings_join(pieces, "\n")));
}

static void add_pieces(struct strings *merged, struct strings taken, struct json_map users, struct json_map agents)
{
	list_each (piece, users)
		if (strings_contain(taken, piece->key))
			list_push(merged, piece->value);
	list_each (piece, agents)
		if (!strings_contain(taken, piece->key))
			list_push(merged, piece->value);
}

int seed_settings_merge(const char *name, struct strings keys, struct bytes old, struct bytes *content)
{
	const bool is_toml = text_ends_with(name, ".toml");
	int (*const split)(struct bytes text, struct pieces * pieces) = is_toml ? split_toml : split_json;
	struct pieces users = { 0 }, agents = { 0 };
	struct strings taken = { 0 }, merged = { 0 };

	if (split(*content, &users) < 0)
		return -1;
	if (old.size && split(old, &agents) < 0)
		return fail_within("first mend or remove the agent's own copy");

	list_each (key, keys)
		if (json_map_get(users.plain, *key) || json_map_get(users.tables, *key))
			list_push(&taken, *key);
	add_pieces(&merged, taken, users.plain, agents.plain);
	add_pieces(&merged, taken, users.tables, agents.tables);
	*content = is_toml ? join_toml(merged) : join_json(merged);
	return 0;
}

int seed_settings_pick(struct strings keys, struct bytes *content)
{
	struct pieces all = { 0 };
	struct strings picked = { 0 };

	if (split_json(*content, &all) < 0)
		return -1;
	list_each (key, keys)
		if (json_map_get(all.plain, *key))
			list_push(&picked, json_map_get(all.plain, *key));
	*content = picked.count ? join_json(picked) : bytes_from("");
	return 0;
}

int seed_settings_replace(struct strings keys, struct bytes old, struct bytes *content)
{
	struct pieces given = { 0 }, present = { 0 };
	struct strings merged = { 0 };

	if ((content->size && split_json(*content, &given) < 0) || (old.size && split_json(old, &present) < 0))
		return -1;
	add_pieces(&merged, keys, given.plain, present.plain);
	*content = join_json(merged);
	return 0;
}

int seed_settings_complete(struct bytes wanted, bool forced, struct bytes *content)
{
	struct pieces present = { 0 }, given = { 0 };
	struct strings taken = { 0 }, merged = { 0 };

	if (split_json(*content, &present) < 0 || split_json(wanted, &given) < 0)
		return -1;
	list_each (piece, given.plain) {
		const char *own = json_map_get(present.plain, piece->key);

		if (!own || (forced && !streq(own, piece->value)))
			list_push(&taken, piece->key);
	}
	add_pieces(&merged, taken, given.plain, present.plain);
	*content = join_json(merged);
	return taken.count > 0;
}
