#include "policy/load/mcp.h"

#include <ctype.h>

#include "libocispec/table.h"
#include "policy/load/profiles.h"
#include "policy/load/values.h"
#include "util/arena.h"
#include "util/text.h"

static const char *check_name(const char *text)
{
	return value_name(&(struct setting){ .text = text }) < 0 ? "a name of letters, digits, \"-\" and \"_\"" : NULL;
}

static const char *check_project(const char *text)
{
	return streq(text, "read-only") || streq(text, "write") ? NULL : "read-only or write";
}

/* "policy" has values of several shapes, so read_policy takes it from the tree. */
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

/* As the flags of the server's jail. */
static int read_policy(const struct layer *outer, const struct json_node *node, struct json_map *flags)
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

static int decode(const struct layer *layer, const struct json_node *node, struct mcp_server *server)
{
	struct json_node rest = *node, **last = &rest.first;

	json_each (member, node) {
		if (!streq(member->key, "policy")) {
			*last = arena_copy(member, sizeof(*member));
			last = &(*last)->next;
		} else if (read_policy(layer, member, &server->policy) < 0) {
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

int object_mcp_server(const struct layer *layer, const struct json_node *node, struct setting *value)
{
	struct mcp_server *server = arena_new(struct mcp_server);
	const struct secret *http = &server->http;

	if (decode(layer, node, server) < 0)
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
	if (for_url && secret_complete(layer, &server->http) < 0)
		return fail_within("line %u", node->line);

	value->text = server->name;
	value->details = server;
	return 0;
}

int value_mcp_server(struct setting *value)
{
	(void)value;
	return fail("expected an object with a name, and a command or a url");
}
