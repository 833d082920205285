/* Patterns, the classes of addresses, and the allowlist's verdicts. Nothing here touches a network. */
#include "net/rules.h"

#include <stdlib.h>

#include "net/proxy.h"
#include "unit.h"

static struct address address_of(const char *text)
{
	struct address address;

	assert_true(address_parse(text, &address));
	return address;
}

static struct host_name name_of(const char *text)
{
	struct host_name name;

	assert_true(host_name_parse(text, strlen(text), &name));
	return name;
}

/* A word is a pattern to allow, -PATTERN to deny, or ~PATTERN as from a group. */
static struct rules rules_of(const char *words)
{
	struct strings patterns = strings_split(words, " ");
	struct rules rules = { 0 };

	list_each (word, patterns) {
		enum rule_effect effect = **word == '-' ? RULE_DENY : **word == '~' ? RULE_ALLOW_PUBLIC : RULE_ALLOW;

		assert_int_equal(rules_add(&rules, effect, *word + (effect != RULE_ALLOW)), 0);
	}
	return rules;
}

TEST(a_pattern_has_one_spelling)
{
	static const char *const cases[][2] = {
		{ "API.Example.COM.", "api.example.com" },
		{ "db:5432", "db:5432" },
		{ "*.Example.com.:22", "*.example.com:22" },
		{ "_srv.my-host", "_srv.my-host" },
		{ "192.0.2.1/32", "192.0.2.1" },
		{ "10.1.2.3/8:22", "10.0.0.0/8:22" },
		{ "::ffff:192.0.2.1", "192.0.2.1" },
		{ "2001:DB8:0::1", "2001:db8::1" },
		{ "[2001:db8::1]:22", "[2001:db8::1]:22" },
		{ "[2001:db8::/32]:22", "2001:db8::/32:22" },
		{ "2001:db8::/32:22", "2001:db8::/32:22" },
	};
	struct pattern pattern;

	array_each (row, cases) {
		assert_int_equal(pattern_parse((*row)[0], &pattern), 0);
		assert_string_equal(pattern_text(&pattern), (*row)[1]);
	}
}

TEST(a_bad_pattern_is_refused_with_its_cause)
{
	static const char *const not_hosts[] = {
		"",           "*",         "*.",           "*a.com",     "a.*.com",     "a..com", ".a.com",
		"a.com..",    "a b",       "a\n.com",      "a.com/path", "u@a.com",     "127.1",  "0x7f000001",
		"2130706433", "010.0.0.1", "b\xc3\xbc.de", "[a.com]",    "fe80::1%eth0"
	};
	struct pattern pattern;

	array_each (text, not_hosts)
		assert_fails(pattern_parse(*text, &pattern), "is not HOST[:PORT]");
	assert_fails(pattern_parse(arena_printf("%064d.com", 1), &pattern), "is not HOST[:PORT]");
	assert_fails(pattern_parse(arena_printf("%0300d.com", 1), &pattern), "longer than");
	assert_fails(pattern_parse("https://a.com", &pattern), "is a URL");
	assert_fails(pattern_parse("a.com:443,b.com", &pattern), "is a list");
	assert_fails(pattern_parse("a.com:0", &pattern), "is not a port");
	assert_fails(pattern_parse("a.com:65536", &pattern), "is not a port");
	assert_fails(pattern_parse("a.com:", &pattern), "is not a port");
	assert_fails(pattern_parse("10.0.0.0/33", &pattern), "from 0 to 32");
}

TEST(an_address_is_classed_by_where_it_really_leads)
{
	static const char *const samples[] = {
		[ADDRESS_PUBLIC] = "192.0.2.1 198.51.100.2 203.0.113.9 9.255.255.255 11.0.0.0 172.15.255.255 "
				   "172.32.0.0 100.128.0.0 "
				   "2001:db8::1 ::ffff:192.0.2.1 64:ff9b::192.0.2.1 2002:c000:201::",
		[ADDRESS_PRIVATE] = "10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.1 198.19.0.1 "
				    "255.255.255.255 fd12::1 fec0::1 "
				    "::ffff:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1:: 2001:0:1:2::f5ff:fffe",
		[ADDRESS_LOCAL] = "127.0.0.1 127.255.0.1 0.0.0.0 169.254.169.254 224.0.0.1 100.100.100.200 "
				  ":: ::1 fe80::1 febf::1 ff02::1 "
				  "fd00:ec2::254 fd20:ce::254 fd00:c1::a9fe:a9fe ::ffff:127.0.0.1 "
				  "::127.0.0.1 ::ffff:0:127.0.0.1 "
				  "64:ff9b::169.254.169.254 2002:7f00:1::",
	};

	for (size_t class = 0; class < array_count(samples); class ++) {
		struct strings texts = strings_split(samples[class], " ");

		list_each (text, texts)
			if (address_class(address_of(*text)) != class)
				assert_string_equal(*text, "an address of another class");
	}
}

TEST(a_connection_needs_its_name_its_port_and_its_address_to_pass)
{
	static const struct {
		const char *rules, *name, *address;
		uint16_t port;
		bool allowed;
	} cases[] = {
		{ "", "a.com", "192.0.2.1", 443, false },
		{ "a.com", "A.com.", "192.0.2.1", 443, true },
		{ "a.com", "a.com", "192.0.2.1", 80, true },
		{ "a.com", "a.com", "192.0.2.1", 22, false },
		{ "a.com:22", "a.com", "192.0.2.1", 443, false },
		{ "a.com", "x.a.com", "192.0.2.1", 443, false },
		{ "a.com", "a.com.b.com", "192.0.2.1", 443, false },
		{ "a.com", NULL, "192.0.2.1", 443, false },
		{ "*.a.com", "x.y.a.com", "192.0.2.1", 443, true },
		{ "*.a.com", "a.com", "192.0.2.1", 443, false },
		{ "*.a.com", "xa.com", "192.0.2.1", 443, false },

		{ "*.a.com -x.a.com", "x.a.com", "192.0.2.1", 443, false },
		{ "-*.a.com x.a.com:22", "x.a.com", "192.0.2.1", 22, false },
		{ "a.com -a.com:80", "a.com", "192.0.2.1", 443, true },
		{ "a.com -192.0.2.0/24", "a.com", "192.0.2.1", 443, false },
		{ "a.com -192.0.2.0/24", "a.com", "64:ff9b::192.0.2.1", 443, false },

		{ "db", "db", "10.0.0.1", 443, true },
		{ "~db", "db", "10.0.0.1", 443, false },
		{ "*.a.com", "x.a.com", "10.0.0.1", 443, false },
		{ "*.a.com 10.0.0.0/8", "x.a.com", "10.0.0.1", 443, true },
		{ "a.com", "a.com", "127.0.0.1", 443, false },
		{ "a.com 127.0.0.1", "a.com", "127.0.0.1", 443, true },
		{ "a.com 0.0.0.0/0 169.254.0.0/16", "a.com", "169.254.169.254", 80, false },

		{ "192.0.2.0/25:22", NULL, "192.0.2.127", 22, true },
		{ "192.0.2.0/25:22", NULL, "192.0.2.128", 22, false },
		{ "::/0", NULL, "2001:db8::1", 443, true },
		{ "::/0", NULL, "192.0.2.1", 443, false },
		{ "0.0.0.0/0", NULL, "2001:db8::1", 443, false },
	};

	array_each (row, cases) {
		struct rules rules = rules_of(row->rules);
		struct host_name name = name_of(row->name ? row->name : "none");
		enum verdict by_name = row->name ? rules_judge_name(&rules, &name, row->port) : VERDICT_UNLISTED;

		if (verdict_allows(rules_judge_address(&rules, address_of(row->address), row->port, by_name)) !=
		    row->allowed)
			assert_string_equal(arena_printf("row %td", row - cases), "the other verdict");
		rules_clear(&rules);
	}
}

TEST(a_name_resolves_if_some_port_is_allowed_and_not_all_are_denied)
{
	struct rules rules = rules_of("a.com:22 b.com -b.com:80 c.com -c.com");
	struct host_name a = name_of("a.com"), b = name_of("b.com"), c = name_of("c.com");

	assert_int_equal(rules_judge_name(&rules, &a, PORT_ANY), VERDICT_ALLOWED);
	assert_int_equal(rules_judge_name(&rules, &b, PORT_ANY), VERDICT_ALLOWED);
	assert_int_equal(rules_judge_name(&rules, &c, PORT_ANY), VERDICT_DENIED);
	rules_clear(&rules);
}

TEST(ten_thousand_networks_decide_as_a_plain_scan_of_them_does)
{
	static struct {
		uint32_t start;
		unsigned spare_bits;
	} networks[10000];
	struct rules rules = { 0 };
	size_t hits = 0;

	array_each (network, networks) {
		network->start = 0x0b000000 + (uint32_t)random_below(1 << 24);
		network->spare_bits = (unsigned)random_below(14);
		assert_int_equal(rules_add(&rules, RULE_ALLOW,
					   arena_printf("%s/%u", address_text(address_from_ipv4(network->start)).text,
							32 - network->spare_bits)),
				 0);
	}
	for (int i = 0; i < 1000; i++) {
		uint32_t address = 0x0b000000 + (uint32_t)random_below(1 << 24);
		bool listed = false;

		array_each (network, networks)
			listed |= (address ^ network->start) >> network->spare_bits == 0;
		hits += listed;
		assert_int_equal(
			verdict_allows(rules_judge_address(&rules, address_from_ipv4(address), 80, VERDICT_UNLISTED)),
			listed);
	}
	assert_in_range(hits, 100, 900);
	rules_clear(&rules);
}

TEST(a_proxy_is_read_as_other_programs_read_it)
{
	struct host_name inside = name_of("git.corp.test"), outside = name_of("xcorp.test");
	const struct address listed = address_of("192.0.2.1"), unlisted = address_of("203.0.113.1");
	struct proxy *proxy;

	clearenv();
	setenv("HTTPS_PROXY", "HTTP://me:p%40ss@Proxy.test:3128/", 1);
	setenv("http_proxy", "plain.test", 1);
	setenv("HTTP_PROXY", "ignored.test", 1);
	setenv("no_proxy", "odd entry!, .corp.test,192.0.2.0/24", 1);
	assert_int_equal(proxy_from_environment(&proxy), 0);
	assert_string_equal(pattern_text(&proxy->https->address), "proxy.test:3128");
	assert_string_equal(proxy->https->authorization, "Basic bWU6cEBzcw==");
	assert_string_equal(pattern_text(&proxy->http->address), "plain.test:80");
	assert_null(proxy->http->authorization);
	assert_true(proxy_is_bypassed(proxy, &inside, NULL, 22));
	assert_true(proxy_is_bypassed(proxy, NULL, &listed, 443));
	assert_false(proxy_is_bypassed(proxy, &outside, &unlisted, 443));
	rules_clear(&proxy->bypassed);

	setenv("HTTPS_PROXY", "socks5://me:hunter2@proxy.test", 1);
	assert_fails(proxy_from_environment(&proxy), "HTTPS_PROXY is not http://");
	assert_null(strstr(fail_message(), "hunter2"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_pattern_has_one_spelling),
		cmocka_unit_test(a_bad_pattern_is_refused_with_its_cause),
		cmocka_unit_test(an_address_is_classed_by_where_it_really_leads),
		cmocka_unit_test(a_connection_needs_its_name_its_port_and_its_address_to_pass),
		cmocka_unit_test(a_name_resolves_if_some_port_is_allowed_and_not_all_are_denied),
		cmocka_unit_test(ten_thousand_networks_decide_as_a_plain_scan_of_them_does),
		cmocka_unit_test(a_proxy_is_read_as_other_programs_read_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
