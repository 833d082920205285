/* Properties of the config's tables, over values made at random from those same tables. */
#include "libocispec/config.h"

#include "libocispec/table.h"
#include "unit.h"

static const char *random_text(void)
{
	static const char *const pieces[] = { "a",        "/",        "\"",
					      "\\",       "\\u",      "d800",
					      "\xc3\xa9", "\xed\xb2", "\xf0\x9f\x98\x80" };
	const char *text = "";

	for (size_t left = random_below(6); left > 0; left--)
		text = random_below(2) ? arena_printf("%s%s", text, pieces[random_below(array_count(pieces))])
				       : arena_printf("%s%c", text, (int)random_below(255) + 1);
	return text;
}

static void fill(const struct json_type *type, char *value);

static void fill_object(const struct json_type *type, char *object)
{
	for (const struct json_field *field = type->fields; field < type->fields + type->field_count; field++) {
		if (field->check)
			*(const char **)(object + field->offset) = field->check("2MB") ? OCI_VERSION : "2MB";
		else if (field->required || random_below(3) > 0)
			fill(field->type, object + field->offset);
	}
}

static void fill_items(const struct json_type *type, struct json_list *list)
{
	struct json_item_layout layout = json_item_layout(type);

	list->count = random_below(3);
	list->items = arena_alloc(list->count * layout.size);
	for (size_t i = 0; i < list->count; i++) {
		if (type->kind != JSON_KIND_LIST)
			*(const char **)(list->items + i * layout.size) = random_text();
		fill(type->element, list->items + i * layout.size + layout.value_offset);
	}
}

static void fill(const struct json_type *type, char *value)
{
	switch (type->kind) {
	case JSON_KIND_BOOL:
		*value = (char)random_below(2);
		break;
	case JSON_KIND_STRING:
		*(const char **)value = random_text();
		break;
	case JSON_KIND_OBJECT:
		fill_object(type, value);
		break;
	case JSON_KIND_OPTIONAL:
		value[type->element->size] = true;
		fill(type->element, value);
		break;
	case JSON_KIND_POINTER:
		*(char **)value = arena_alloc(type->element->size);
		fill(type->element, *(char **)value);
		break;
	case JSON_KIND_LIST:
	case JSON_KIND_MAP:
	case JSON_KIND_KEYED:
		fill_items(type, (struct json_list *)value);
		break;
	default:
		for (size_t i = 0; i < type->size; i++)
			value[i] = "\0\0\x7f\x80\xff\xff"[random_below(6)];
	}
}

static void assert_same(const struct json_type *type, const char *a, const char *b);

static void assert_same_items(const struct json_type *type, const struct json_list *a, const struct json_list *b)
{
	struct json_item_layout layout = json_item_layout(type);

	assert_int_equal(a->count, b->count);
	for (size_t at = 0; at < a->count * layout.size; at += layout.size) {
		if (type->kind != JSON_KIND_LIST)
			assert_same(&json_string, a->items + at, b->items + at);
		assert_same(type->element, a->items + at + layout.value_offset, b->items + at + layout.value_offset);
	}
}

static void assert_same(const struct json_type *type, const char *a, const char *b)
{
	if (type->kind == JSON_KIND_OBJECT) {
		for (size_t i = 0; i < type->field_count; i++)
			assert_same(type->fields[i].type, a + type->fields[i].offset, b + type->fields[i].offset);
	} else if (type->kind == JSON_KIND_STRING || type->kind == JSON_KIND_POINTER) {
		a = *(const char *const *)a;
		b = *(const char *const *)b;
		if (!a || !b)
			assert_ptr_equal(a, b);
		else if (type->element)
			assert_same(type->element, a, b);
		else
			assert_string_equal(a, b);
	} else if (type->element && type->kind != JSON_KIND_OPTIONAL) {
		assert_same_items(type, (const struct json_list *)a, (const struct json_list *)b);
	} else {
		assert_memory_equal(a, b, type->size);
	}
}

static struct oci_config *random_config(void)
{
	struct oci_config *config = arena_new(struct oci_config);

	fill(&oci_config_type, (char *)config);
	return config;
}

static void assert_round_trip(const struct oci_config *config, enum json_style style)
{
	struct oci_config again = { 0 };

	if (json_decode(&oci_config_type, json_encode(&oci_config_type, config, style), &again) < 0)
		assert_string_equal(fail_message(), "no failure");
	assert_same(&oci_config_type, (const char *)config, (const char *)&again);
}

#define UNSAVED(name, member)                                                                      \
	{                                                                                          \
		&name##_type, offsetof(struct name, member), sizeof(((struct name *)NULL)->member) \
	}

/* The members that are meant not to be saved. No table may name them, since some hold a login. */
static const struct {
	const struct json_type *type;
	size_t offset, size;
} unsaved[] = {
	UNSAVED(oci_sandbox, audit.changes), UNSAVED(oci_sandbox, git),        UNSAVED(oci_kept, found_running),
	UNSAVED(oci_info, settings),         UNSAVED(oci_agent, former_store), UNSAVED(oci_agent, project),
	UNSAVED(oci_agent, transcripts),
};

/* A member that no table names would be dropped in silence when a container's config is saved. */
static void assert_covered(const struct json_type *type, size_t start)
{
	char *covered = arena_alloc(type->size);

	if (type->element)
		assert_covered(type->element, type->kind == JSON_KIND_KEYED ? sizeof(const char *) : 0);
	if (type->kind != JSON_KIND_OBJECT)
		return;

	for (const struct json_field *field = type->fields; field < type->fields + type->field_count; field++) {
		assert_true(field->offset + field->type->size <= type->size);
		assert_null(memchr(covered + field->offset, true, field->type->size));
		memset(covered + field->offset, true, field->type->size);
		assert_covered(field->type, 0);
	}

	array_each (member, unsaved) {
		if (member->type != type)
			continue;
		assert_null(memchr(covered + member->offset, true, member->size));
		memset(covered + member->offset, true, member->size);
	}

	/* Padding is shorter than a pointer. */
	for (size_t at = start; at + sizeof(void *) <= type->size; at += sizeof(void *))
		assert_non_null(memchr(covered + at, true, sizeof(void *)));
}

TEST(the_tables_cover_their_structs_without_overlap)
{
	assert_covered(&oci_config_type, 0);
}

TEST(any_config_reads_back_as_it_was_written)
{
	for (int i = 0; i < 500; i++)
		assert_round_trip(random_config(), i % 2 ? JSON_PRETTY : JSON_COMPACT);
}

TEST(a_damaged_config_is_refused_with_a_line_or_is_a_config_again)
{
	static const char damage[] = "{}[]\",:\\-.0199eun \n\xff";
	int accepted = 0;
	int refused = 0;

	for (int i = 0; i < 2000; i++) {
		struct bytes text = json_encode(&oci_config_type, random_config(), JSON_COMPACT);
		struct oci_config config = { 0 };

		text.data[random_below(text.size)] = damage[random_below(sizeof(damage))];
		if (json_decode(&oci_config_type, text, &config) == 0) {
			assert_round_trip(&config, JSON_COMPACT);
			accepted++;
		} else {
			assert_non_null(text_after(fail_message(), "line "));
			refused++;
		}
	}
	assert_true(accepted > 100 && refused > 100);
}

static int decode(const char *version, const char *linux)
{
	const char *text = arena_printf("{\"ociVersion\": \"%s\", \"linux\": {%s}}", version, linux);

	return json_decode(&oci_config_type, bytes_from(text), arena_new(struct oci_config));
}

TEST(any_1_x_version_is_accepted)
{
	assert_int_equal(decode("1.0.2-dev", ""), 0);
	assert_int_equal(decode("1.99.0", ""), 0);
	assert_fails(decode("2.0.0", ""), "ociVersion must be a 1.x version");
}

TEST(what_engines_send_beyond_the_schema_is_accepted)
{
	assert_int_equal(decode("1.0.0", "\"rootfsPropagation\": \"rslave\", \"resources\": {\"pids\": {}}"), 0);
}

TEST(a_page_size_cannot_name_another_file)
{
#define LIMIT(size) "\"resources\": {\"hugepageLimits\": [{\"pageSize\": \"" size "\", \"limit\": 1}]}"
	assert_int_equal(decode("1.0.0", LIMIT("64KB")), 0);
	assert_fails(decode("1.0.0", LIMIT("64kB")), "linux.resources.hugepageLimits[0].pageSize must be");
	assert_fails(decode("1.0.0", LIMIT("2MB/../x")), "pageSize must be");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_tables_cover_their_structs_without_overlap),
		cmocka_unit_test(any_config_reads_back_as_it_was_written),
		cmocka_unit_test(a_damaged_config_is_refused_with_a_line_or_is_a_config_again),
		cmocka_unit_test(any_1_x_version_is_accepted),
		cmocka_unit_test(what_engines_send_beyond_the_schema_is_accepted),
		cmocka_unit_test(a_page_size_cannot_name_another_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
