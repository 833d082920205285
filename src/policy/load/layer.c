#include "policy/load/layer.h"

#include <stdlib.h>

#include "libocispec/tree.h"
#include "policy/host/host.h"
#include "policy/load/mcp.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

/* The keys whose values a file may give as objects. */
static const struct object_key {
	const char *name;
	int (*read)(const struct layer *layer, const struct json_node *node, struct setting *value);
} object_keys[] = {
	{ "secret", object_secret },
	{ "mcp", object_mcp_server },
};

static const struct object_key *object_key_of(const struct policy_key *key)
{
	array_each (each, object_keys)
		if (streq(each->name, key->name))
			return each;
	return NULL;
}

bool layer_takes_objects(const struct policy_key *key)
{
	return object_key_of(key);
}

int layer_make_absolute(const struct layer *layer, const char **text)
{
	const char *path = *text;
	bool in_home = streq(path, "~") || text_after(path, "~/");
	const char *start = path[0] == '/' ? "/" : in_home ? host_home() : layer->directory;

	if (!start)
		return fail("the path \"%.64s\" must be absolute here", path);
	*text = path_clean(path_join(start, in_home ? path + 1 : path));
	return 0;
}

static int add(struct layer *layer, const struct policy_key *key, const char *text)
{
	struct setting value = { .text = text, .layer = layer->name };

	if (policy_key_parse(key, &value) < 0)
		return -1;
	if (key->traits & KEY_HOST_PATH && layer_make_absolute(layer, &value.text) < 0)
		return -1;

	if (key->kind == KEY_BASE)
		layer->extends = value.text;
	else
		list_push(&layer->entries, (struct layer_entry){ key, value });
	return 0;
}

static int add_object(struct layer *layer, const struct policy_key *key, const struct json_node *node)
{
	struct setting value = { .layer = layer->name };

	if (object_key_of(key)->read(layer, node, &value) < 0)
		return -1;
	list_push(&layer->entries, (struct layer_entry){ key, value });
	return 0;
}

static int add_value(struct layer *layer, const struct policy_key *key, const struct json_node *node)
{
	if (node->kind == JSON_NODE_OBJECT && layer_takes_objects(key))
		return add_object(layer, key, node);
	if (!node->text)
		return json_fail(node, "must be one value (%s)", key->syntax);
	if (node->kind == JSON_NODE_BOOL && key->kind != KEY_SWITCH)
		return json_fail(node, "must be %s, not %s", key->syntax, node->text);

	/* 2048.0 and 2.048e3 are 2048. */
	const char *text =
		node->kind == JSON_NODE_NUMBER ? arena_printf("%.16g", strtod(node->text, NULL)) : node->text;
	return add(layer, key, text) < 0 ? fail_within("line %u", node->line) : 0;
}

static int add_member(struct layer *layer, const struct json_node *member, struct strings *seen)
{
	const struct policy_key *key = policy_key_require(member->key);

	if (!key)
		return fail_within("line %u", member->line);

	/* Whoever reviews the file would see the first, and the second would win. */
	if (strings_contain(*seen, key->name))
		return json_fail(member, "is given twice; keep one");
	list_push(seen, key->name);

	if (member->kind == JSON_NODE_NULL)
		return 0;
	if (member->kind != JSON_NODE_ARRAY || !policy_key_is_list(key))
		return add_value(layer, key, member);

	json_each (item, member)
		if (add_value(layer, key, item) < 0)
			return -1;
	return 0;
}

int layer_read_object(struct layer *layer, const struct json_node *object, const char *other_member)
{
	struct strings seen = { 0 };

	if (json_expect(object, JSON_NODE_OBJECT) < 0)
		return -1;
	json_each (member, object)
		if (!streq(member->key, "$schema") && !streq(member->key, other_member) &&
		    add_member(layer, member, &seen) < 0)
			return -1;
	return 0;
}

int layer_read_file(struct layer *layer, struct bytes text)
{
	const struct json_node *object = json_parse(text, JSON_WITH_COMMENTS);

	return object && layer_read_object(layer, object, NULL) == 0 ? 0 : fail_within("%s", layer->name);
}

static const struct policy_key *key_outside_files(const char *name)
{
	const struct policy_key *key = policy_key_require(name);

	if (key && key->traits & KEY_FILES_ONLY)
		return fail_null("only a policy file can set %s", name);
	return key;
}

int layer_read_pairs(struct layer *layer, struct json_map pairs)
{
	list_each (pair, pairs) {
		const struct policy_key *key = key_outside_files(pair->key);

		if (!key || add(layer, key, pair->value) < 0)
			return -1;
	}
	return 0;
}

static int add_annotation(struct layer *layer, const char *name, const char *text)
{
	const struct policy_key *key = key_outside_files(name);

	if (!key)
		return -1;
	if (!policy_key_is_list(key))
		return add(layer, key, text);

	struct strings values = strings_split(text, ",");
	list_each (value, values)
		if (add(layer, key, *value + strspn(*value, " ")) < 0)
			return -1;
	return 0;
}

int layer_read_annotations(struct layer *layer, struct json_map annotations)
{
	size_t size = 0;

	list_each (pair, annotations) {
		const char *name = text_after(pair->key, POLICY_ANNOTATION_PREFIX);
		const char *text = pair->value ? pair->value : "";

		if (!name)
			continue;
		size += strlen(pair->key) + strlen(text);
		if (size > POLICY_FILE_SIZE_MAX)
			return fail("the policy's annotations are larger than the limit of %d bytes",
				    POLICY_FILE_SIZE_MAX);
		if (add_annotation(layer, name, text) < 0)
			return fail_within("annotation %.64s", pair->key);
	}
	return 0;
}

const char *layer_entry_describe(const struct layer_entry *entry)
{
	const char *text = entry->value.text;
	size_t length = streq(entry->key->name, "env") ? strcspn(text, "=") : strlen(text);

	return arena_printf("%s=%.*s", entry->key->name, (int)length, text);
}
