#include "policy/load/layer.h"

#include <ctype.h>

#include "libocispec/table.h"
#include "policy/load/mcp.h"
#include "policy/load/values.h"

static const char *check_name(const char *text)
{
	return value_name(&(struct setting){ .text = text }) < 0 ? "a name of letters, digits, \"-\" and \"_\"" : NULL;
}

static const char *check_project(const char *text)
{
	return streq(text, "read-only") || streq(text, "write") ? NULL : "read-only or write";
}

/* "policy" has values of several shapes, so read_server_policy takes it from the tree. */
static const struct json_field server_fields[] = {
	JSON_FIELD(mcp_server, name, "name", .required = true, .check = check_name),
	JSON_FIELD(mcp_server, command, "command"),
	JSON_FIELD(mcp_server, profile, "profile", .check = check_name),
	JSON_FIELD(mcp_server, project, "project", .check = check_project),
	JSON_FIELD(mcp_server, http.url, "url"),
	JSON_FIELD(mcp_server, http.variable, "variable"),
	JSON_FIELD(mcp_server, http.header, "header"),
	JSON_FIELD(mcp_server, http.scheme, "scheme"),
	JSON_FIELD(mcp_server, http.file, "file"),
};
static const struct json_type server_type = JSON_OBJECT(mcp_server, server_fields);

/* Reads an MCP server's "policy", and turns it into the flags of the server's jail. */
static int read_server_policy(const struct layer *outer, const struct json_node *node, struct json_map *flags)
{
	struct layer layer = { .name = outer->name, .directory = outer->directory };

	if (layer_read_object(&layer, node, NULL) < 0)
		return -1;
	if (layer.extends)
		return json_fail(node, "cannot extend a profile; give the server a \"profile\"");
	list_each (entry, layer.entries) {
		if (entry->key->traits & KEY_FILES_ONLY)
			return json_fail(node, "cannot have %s; put that in a profile", entry->key->name);
		list_push(flags, (struct json_pair){ entry->key->name, entry->value.text });
	}
	json_each (member, node)
		json_each (item, member)
			if (member->kind == JSON_NODE_OBJECT || item->kind == JSON_NODE_OBJECT)
				return json_fail(member, "takes only what a flag does; put an object in a profile");
	return 0;
}

static int decode_server(const struct layer *layer, const struct json_node *node, struct mcp_server *server)
{
	struct json_node rest = *node, **last = &rest.first;

	json_each (member, node) {
		if (!streq(member->key, "policy")) {
			*last = arena_copy(member, sizeof(*member));
			last = &(*last)->next;
		} else if (read_server_policy(layer, member, &server->policy) < 0) {
			return -1;
		}
	}
	*last = NULL;
	return json_decode_node(&server_type, &rest, JSON_STRICT, server);
}

static const char *url_variable_of(const char *name)
{
	char *variable = arena_printf("MCP_%s_URL", name);

	for (char *at = variable; *at; at++)
		*at = isalnum((unsigned char)*at) ? (char)toupper((unsigned char)*at) : '_';
	return variable;
}

static int object_mcp_server(const struct layer *layer, const struct json_node *node, struct setting *value)
{
	struct mcp_server *server = arena_new(struct mcp_server);
	const struct secret *http = &server->http;

	if (decode_server(layer, node, server) < 0)
		return -1;

	bool for_command = server->command.count || server->profile || server->project || server->policy.count;
	bool for_url = http->url || http->variable || http->header || http->scheme || http->file;
	if (for_command == for_url || (!server->command.count && !http->url))
		return json_fail(node, "needs either a command (with profile, policy, project) or a url (with "
				       "variable, header, scheme, file)");
	if (!http->variable && (http->header || http->scheme || http->file))
		return json_fail(node, "needs a variable, to name its key");

	server->profile = server->profile ? server->profile : PROFILE_DEFAULT;
	server->http.url_variable = url_variable_of(server->name);
	server->http.url_suffix = "";
	if (for_url && secret_complete(layer->directory, &server->http) < 0)
		return fail_within("line %u", node->line);

	value->text = server->name;
	value->details = server;
	return 0;
}

static int object_secret(const struct layer *layer, const struct json_node *node, struct setting *value)
{
	return value_secret_object(layer->directory, node, value);
}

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

static int add(struct layer *layer, const struct policy_key *key, const char *text)
{
	struct setting value = { .text = text, .layer = layer->name };

	if (policy_key_parse(key, &value) < 0)
		return -1;
	if (key->traits & KEY_HOST_PATH && value_make_absolute(layer->directory, &value.text) < 0)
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
	if (add(layer, key, text) < 0)
		return fail_within("line %u", node->line);
	return 0;
}

static int add_member(struct layer *layer, const struct json_node *member, struct strings *seen)
{
	const struct policy_key *key = policy_key_require(member->key);

	if (!key)
		return fail_within("line %u", member->line);

	/* A key given twice is refused, since a reviewer would see the first value while the second would win. */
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

	if (!object || layer_read_object(layer, object, NULL) < 0)
		return fail_within("%s", layer->name);
	return 0;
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
