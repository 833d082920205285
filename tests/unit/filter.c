#include "jail/filter.h"

#include "unit.h"

static const char *filtered(filter_format *format, const char *keys, const char *text)
{
	return format(&(struct filter){ .keys = strings_split(keys, " ") }, text);
}

TEST(a_url_loses_its_login_wherever_that_is)
{
	static const char *const pairs[][2] = {
		{ "https://me:p%40ss@host:8443/a/", "https://host:8443/a/" },
		{ "https://me@mail:it's,a|b@host/@scope", "https://host/@scope" },
		{ "https://me:pa/ss@host/", "https://host/" },
		{ "https://host:8443/@scope", NULL },
		{ "https://a:b@one,https://c:d@two|direct", "https://one,https://two|direct" },
		{ "https://one,https://c:d@two", "https://one,https://two" },
		{ "sparse+https://host/index?key=secret next", "sparse+https://host/index next" },
		{ "https://host/aB3dEf6hIj9kLm2n/team/npm/", "https://host/TOKEN/team/npm/" },
		{ "https://host/F/team/auth/0a1b2c3d-1111-2222-3333-4e5f6a7b8c9d/npm/",
		  "https://host/F/team/auth/TOKEN/npm/" },
		{ "https://host/team/0a1b2c3d-1111-2222-3333-4e5f6a7b8c9d/_packaging/", NULL },
		{ "https://team-111122223333.example/maven2/internalsnapshots", NULL },
		{ "me@example.test", NULL },
	};

	array_each (pair, pairs)
		assert_string_equal(filter_value(&(struct filter){ 0 }, "url", (*pair)[0]), (*pair)[1] ?: (*pair)[0]);
	assert_string_equal(filter_value(&(struct filter){ 0 }, "HTTP_PROXY", "me:secret@proxy:3128"), "proxy:3128");
}

TEST(an_ini_file_keeps_only_the_listed_keys)
{
	assert_string_equal(filtered(filter_ini, "registry @*:registry",
				     "; secret\nregistry = https://a/ ; secret\n  //a/:_authToken=secret\n"
				     "  https://a/:_authToken=secret\n@b:registry=https://b/"),
			    "registry=https://a/\n@b:registry=https://b/\n");
	assert_string_equal(
		filtered(filter_ini, "index-url",
			 "[other]\nx =\n  secret\n[global]\nindex_url:  https://u:secret@a/\n  https://b/?k=secret\n"),
		"[global]\nindex_url=https://a/\n\thttps://b/\n");
}

TEST(a_key_for_the_open_network_needs_one)
{
	struct filter filter = { strings_of("open:proxy"), .open_network = true };

	assert_string_equal(filter_ini(&filter, "proxy=http://p/"), "proxy=http://p/\n");
	assert_string_equal(filtered(filter_ini, "open:proxy", "proxy=http://p/"), "");
}

TEST(a_toml_file_keeps_only_statements_whose_keys_are_all_listed)
{
	assert_string_equal(
		filtered(filter_toml, "!r.*.token r.*",
			 "[env]\nA = 'secret'\n[r.a] # secret\ntoken = 'secret'\nindex = 'https://u:secret@a/'\n"
			 "[r]\nb = { index = 'x', token = 'secret' }\nc = \"https://u:secret\\u0040a/\"\nd = [1, 2]"),
		"[r.a]\nindex = 'https://a/'\n[r]\nd = [1, 2]\n");
	assert_string_equal(filtered(filter_toml, "*", "not toml"), "");
}

TEST(an_xml_file_keeps_only_the_listed_elements)
{
	assert_string_equal(filtered(filter_xml, "m.*",
				     "<?xml version='1.0'?><s a='secret'><!-- <m><u>secret</u></m> --><p>secret</p>"
				     "<m>secret<e/><u> https://u:secret@a/ </u></m></s>"),
			    "<s><m><u>https://a/</u>\n</m>\n</s>\n");
}

TEST(no_damage_to_a_file_lets_an_unlisted_value_through)
{
	static const struct {
		filter_format *format;
		const char *text;
	} files[] = {
		{ filter_ini, "[a]\ntoken = SECRET\n[b]\nurl = https://host/\n" },
		{ filter_toml, "token = 'SECRET'\nurl = ['https://host/']\n" },
		{ filter_xml, "<s><token>SECRET</token><url><![CDATA[https://host/]]></url></s>" },
	};
	static const char marks[] = "<>/=[]'\"!-\n\t @:";

	for (int round = 0; round < 3000; round++) {
		size_t index = random_below(array_count(files));
		char *text = arena_strdup(files[index].text);

		text[random_below(strlen(text))] = marks[random_below(sizeof(marks))];
		assert_null(strstr(filtered(files[index].format, "url", text), "SECRET"));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_url_loses_its_login_wherever_that_is),
		cmocka_unit_test(an_ini_file_keeps_only_the_listed_keys),
		cmocka_unit_test(a_key_for_the_open_network_needs_one),
		cmocka_unit_test(a_toml_file_keeps_only_statements_whose_keys_are_all_listed),
		cmocka_unit_test(an_xml_file_keeps_only_the_listed_elements),
		cmocka_unit_test(no_damage_to_a_file_lets_an_unlisted_value_through),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
