#include "policy/load/save.h"

#include "unit.h"

static const char *with_host(const char *text)
{
	return policy_text_add(text, "allow", strings_of("new.test"));
}

TEST(a_value_joins_a_list_however_that_is_written)
{
	assert_string_equal(with_host("{\"allow\": []}"), "{\"allow\": [\"new.test\"]}");
	assert_string_equal(with_host("{\"allow\": null }"), "{\"allow\": [\"new.test\"] }");
	assert_string_equal(with_host("{\"allow\": \"a\"}"), "{\"allow\": [\"a\", \"new.test\"]}");
	assert_string_equal(with_host("{\"allow\": [\"a\" // ]\n]}"), "{\"allow\": [\"a\", \"new.test\" // ]\n]}");
}

TEST(a_missing_key_is_added_and_one_in_a_comment_does_not_count)
{
	assert_string_equal(with_host("{}"), "{\n  \"allow\": [\"new.test\"]\n}");
	assert_string_equal(with_host("// {\n{\n  // \"allow\": [],\n  \"env\": []\n}"),
			    "// {\n{\n  \"allow\": [\"new.test\"],\n  // \"allow\": [],\n  \"env\": []\n}");
	assert_string_equal(with_host(BYTE_ORDER_MARK "{}"), BYTE_ORDER_MARK "{\n  \"allow\": [\"new.test\"]\n}");
}

TEST(a_value_that_is_there_changes_nothing)
{
	assert_string_equal(with_host("{\"allow\": [\"new.test\", \"a\"]}"), "{\"allow\": [\"new.test\", \"a\"]}");
	assert_string_equal(with_host("{\"allow\": \"new.test\"}"), "{\"allow\": \"new.test\"}");
}

TEST(what_is_no_policy_is_refused)
{
	assert_null(with_host("[]"));
	assert_null(with_host("{\"allow\": "));
	assert_null(with_host("{\"allow\": {}}"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_value_joins_a_list_however_that_is_written),
		cmocka_unit_test(a_missing_key_is_added_and_one_in_a_comment_does_not_count),
		cmocka_unit_test(a_value_that_is_there_changes_nothing),
		cmocka_unit_test(what_is_no_policy_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
