/* From a tree to structs, as the tables say. */
#include <math.h>
#include <strings.h>

#include "libocispec/table.h"
#include "libocispec/tree.h"

/* Signed and unsigned numbers of one size are stored alike. */
static void store_integer(void *value, size_t size, uint64_t bits)
{
	if (size == sizeof(uint16_t))
		*(uint16_t *)value = (uint16_t)bits;
	else if (size == sizeof(uint32_t))
		*(uint32_t *)value = (uint32_t)bits;
	else
		*(uint64_t *)value = bits;
}

static int decode_integer(const struct json_type *type, const struct json_node *node, void *value)
{
	bool is_signed = type->kind == JSON_KIND_SIGNED;
	uint64_t max = UINT64_MAX >> (64 - 8 * type->size + is_signed);
	uint64_t below_zero = is_signed ? max + 1 : 0;
	bool negative = node->text[0] == '-';
	uint64_t magnitude;

	if (!text_to_number(node->text + negative, negative ? below_zero : max, &magnitude))
		return json_fail(node, "must be a whole number from %s%" PRIu64 " to %" PRIu64 ", not %.40s",
				 is_signed ? "-" : "", below_zero, max, node->text);

	store_integer(value, type->size, negative ? -magnitude : magnitude);
	return 0;
}

static int decode_double(const struct json_node *node, double *value)
{
	*value = strtod(node->text, NULL);
	return isfinite(*value) ? 0 : json_fail(node, "is too large a number");
}

static const struct json_field *find_field(const struct json_type *type, const char *key, enum json_keys keys)
{
	for (const struct json_field *field = type->fields; field < type->fields + type->field_count; field++)
		if ((keys == JSON_STRICT ? strcmp : strcasecmp)(field->key, key) == 0)
			return field;
	return NULL;
}

static int decode_field(const struct json_field *field, const struct json_node *node, enum json_keys keys, char *object)
{
	if (json_decode_node(field->type, node, keys, object + field->offset) < 0)
		return -1;

	const char *wanted = field->check ? field->check(node->text) : NULL;
	return wanted ? json_fail(node, "must be %s, not \"%.64s\"", wanted, node->text) : 0;
}

static int decode_object(const struct json_type *type, const struct json_node *node, enum json_keys keys, char *object)
{
	uint64_t named = 0;
	uint64_t present = 0;

	json_each (member, node) {
		const struct json_field *field = find_field(type, member->key, keys);

		if (!field && keys == JSON_STRICT)
			return json_fail(member, "is not a known key");
		if (!field)
			continue;

		/* Parsers differ on which of two equal keys wins, so an engine might have checked the other value. */
		uint64_t bit = UINT64_C(1) << (field - type->fields);
		if (named & bit)
			return json_fail(member, "is given twice");
		named |= bit;

		if (member->kind == JSON_NODE_NULL)
			continue;
		present |= bit;
		if (decode_field(field, member, keys, object) < 0)
			return -1;
	}

	for (size_t i = 0; i < type->field_count; i++)
		if (type->fields[i].required && !(present >> i & 1))
			return json_fail(node, "lacks \"%s\"", type->fields[i].key);
	return 0;
}

/* Lists, maps and keyed lists. */
static int decode_items(const struct json_type *type, const struct json_node *node, enum json_keys keys, void *value)
{
	struct json_item_layout layout = json_item_layout(type);
	struct json_list list = { .capacity = 1 };

	if (!node->first)
		return 0;
	json_each (child, node)
		list.capacity++;
	list.items = arena_alloc(list.capacity * layout.size);

	json_each (child, node) {
		if (child->key && child->kind == JSON_NODE_NULL)
			continue;

		char *item = list.items + list.count++ * layout.size;
		if (child->key)
			memcpy(item, &child->key, sizeof(child->key));
		if (json_decode_node(type->element, child, keys, item + layout.value_offset) < 0)
			return -1;
	}
	memcpy(value, &list, sizeof(list));
	return 0;
}

static enum json_node_kind node_kind_for(const struct json_type *type)
{
	switch (type->kind) {
	case JSON_KIND_BOOL:
		return JSON_NODE_BOOL;
	case JSON_KIND_SIGNED:
	case JSON_KIND_UNSIGNED:
	case JSON_KIND_DOUBLE:
		return JSON_NODE_NUMBER;
	case JSON_KIND_STRING:
		return JSON_NODE_STRING;
	case JSON_KIND_LIST:
		return JSON_NODE_ARRAY;
	case JSON_KIND_OPTIONAL:
	case JSON_KIND_POINTER:
		return node_kind_for(type->element);
	default:
		return JSON_NODE_OBJECT;
	}
}

int json_decode_node(const struct json_type *type, const struct json_node *node, enum json_keys keys, void *value)
{
	if (json_expect(node, node_kind_for(type)) < 0)
		return -1;

	switch (type->kind) {
	case JSON_KIND_BOOL:
		*(bool *)value = streq(node->text, "true");
		return 0;
	case JSON_KIND_SIGNED:
	case JSON_KIND_UNSIGNED:
		return decode_integer(type, node, value);
	case JSON_KIND_DOUBLE:
		return decode_double(node, value);
	case JSON_KIND_STRING:
		*(const char **)value = node->text;
		return 0;
	case JSON_KIND_OBJECT:
		return decode_object(type, node, keys, value);
	case JSON_KIND_OPTIONAL:
		*((bool *)value + type->element->size) = true;
		return json_decode_node(type->element, node, keys, value);
	case JSON_KIND_POINTER: {
		void *target = arena_alloc(type->element->size);

		memcpy(value, &target, sizeof(target));
		return json_decode_node(type->element, node, keys, target);
	}
	default:
		return decode_items(type, node, keys, value);
	}
}

int json_decode(const struct json_type *type, struct bytes text, void *value)
{
	const struct json_node *root = json_parse(text, JSON_PLAIN);

	return root ? json_decode_node(type, root, JSON_LENIENT, value) : -1;
}

int json_load(const struct json_type *type, int at, const char *path, void *value)
{
	struct bytes text;

	if (file_read(at, path, JSON_SIZE_MAX, &text) < 0)
		return -1;
	return json_decode(type, text, value) < 0 ? fail_within("%s", path) : 0;
}

const char *json_map_get(struct json_map map, const char *key)
{
	const char *value = NULL;

	list_each (pair, map)
		if (streq(pair->key, key))
			value = pair->value;
	return value;
}
