#include "policy/load/schema.h"

#include "libocispec/table.h"
#include "policy/load/layer.h"

struct property {
	const char *name; /* the key */
	const char *description;
	struct strings types, choices;
	struct property *items;
};

struct schema {
	const char *dialect, *title, *type;
	struct LIST(struct property) properties;
	opt_bool additional_properties;
};

static const struct json_type property_type;
static const struct json_field property_fields[] = {
	JSON_FIELD(property, description, "description"),
	JSON_FIELD(property, types, "type"),
	JSON_FIELD(property, choices, "enum"),
	JSON_FIELD_AS(property, items, "items", JSON_POINTER_TO(&property_type)),
};
static const struct json_type property_type = JSON_OBJECT(property, property_fields);

static const struct json_field schema_fields[] = {
	JSON_FIELD(schema, dialect, "$schema"),
	JSON_FIELD(schema, title, "title"),
	JSON_FIELD(schema, type, "type"),
	JSON_FIELD_AS(schema, properties, "properties", JSON_KEYED_LIST_OF(&property_type)),
	JSON_FIELD(schema, additional_properties, "additionalProperties"),
};
static const struct json_type schema_type = JSON_OBJECT(schema, schema_fields);

static struct property one_value(const struct policy_key *key)
{
	if (key->kind == KEY_SWITCH)
		return (struct property){ .types = strings_of("boolean") };

	struct property value = { .types = strings_of("string"), .choices = policy_key_choices(key) };
	if (key->kind == KEY_LIMIT || text_ends_with(key->syntax, "PORT"))
		list_push(&value.types, "number");
	if (layer_takes_objects(key))
		list_push(&value.types, "object");
	return value;
}

static struct property property_of(const struct policy_key *key)
{
	struct property property = one_value(key);

	if (policy_key_is_list(key))
		property = (struct property){ .types = strings_of("array"),
					      .items = arena_copy(&property, sizeof(property)) };
	property.name = key->name;
	property.description = arena_printf("%s: %s", key->syntax, key->help);
	return property;
}

struct bytes policy_schema(void)
{
	struct schema schema = {
		.dialect = "http://json-schema.org/draft-07/schema#",
		.title = "agent-runc policy",
		.type = "object",
		.additional_properties = { .value = false, .set = true },
	};

	list_push(&schema.properties, (struct property){ .name = "$schema", .types = strings_of("string") });
	list_each (key, policy_keys)
		list_push(&schema.properties, property_of(key));
	return json_encode(&schema_type, &schema, JSON_PRETTY);
}
