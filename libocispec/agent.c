#include "libocispec/agent.h"

#include "libocispec/table.h"

static const struct json_field seed_fields[] = {
	JSON_FIELD(oci_seed, path, "path", .required = true),
	JSON_FIELD(oci_seed, source, "source"),
	JSON_FIELD(oci_seed, keys, "keys"),
	JSON_FIELD(oci_seed, defaults, "defaults"),
	JSON_FIELD(oci_seed, ending, "ending"),
	JSON_FIELD(oci_seed, forced, "forced"),
};
static const struct json_type seed_type = JSON_OBJECT(oci_seed, seed_fields);

static const struct json_field login_fields[] = {
	JSON_FIELD(oci_login, path, "path", .required = true),
	JSON_FIELD(oci_login, keys, "keys"),
};
static const struct json_type login_type = JSON_OBJECT(oci_login, login_fields);

static const struct json_field mcp_server_fields[] = {
	JSON_FIELD(oci_mcp_server, name, "name", .required = true),
	JSON_FIELD(oci_mcp_server, command, "command", .required = true),
	JSON_FIELD(oci_mcp_server, profile, "profile", .required = true),
	JSON_FIELD(oci_mcp_server, flags, "flags"),
};
static const struct json_type mcp_server_type = JSON_OBJECT(oci_mcp_server, mcp_server_fields);

static const struct json_field agent_fields[] = {
	JSON_FIELD(oci_agent, store, "store"),
	JSON_FIELD(oci_agent, directories, "directories"),
	JSON_FIELD_AS(oci_agent, seeds, "seeds", JSON_LIST_OF(&seed_type)),
	JSON_FIELD(oci_agent, shared_login, "sharedLogin"),
	JSON_FIELD_AS(oci_agent, logins, "logins", JSON_LIST_OF(&login_type)),
	JSON_FIELD_AS(oci_agent, mcp_servers, "mcpServers", JSON_LIST_OF(&mcp_server_type)),
	JSON_FIELD(oci_agent, mcp_supervisor, "mcpSupervisor"),
	JSON_FIELD(oci_agent, mcp_search_path, "mcpSearchPath"),
};
const struct json_type oci_agent_type = JSON_OBJECT(oci_agent, agent_fields);
