/* The two things that the gateway reads from a sandbox: DNS queries and TLS hellos. */
#include "net/dns.h"
#include "net/tls_hello.h"
#include "unit.h"

#define BYTES(literal) ((struct bytes){ literal, sizeof(literal) - 1 })
#define HEADER "\x12\x34\1\0\0\1\0\0\0\0\0\0"
#define A_IN "\0\1\0\1"

static enum dns_code parse_query(struct bytes packet, struct dns_query *query)
{
	return dns_parse_query((const uint8_t *)packet.data, packet.size, query);
}

TEST(a_query_gets_its_own_question_back_with_the_address)
{
	struct bytes expected =
		BYTES("\x12\x34\x81\x80\0\1\0\1\0\0\0\0\3ApI\4TEST\0" A_IN "\xc0\x0c" A_IN "\0\0\0\x3c\0\4\xc0\0\2\1");
	struct address address = address_from_ipv4(0xc0000201);
	uint8_t reply[DNS_REPLY_MAX];
	struct dns_query query;

	assert_int_equal(parse_query(BYTES(HEADER "\3ApI\4TEST\0" A_IN "more records"), &query), DNS_OK);
	assert_string_equal(query.name.text, "api.test");
	assert_int_equal(dns_write_reply(&query, DNS_OK, &address, reply), expected.size);
	assert_memory_equal(reply, expected.data, expected.size);

	query.type = 28;
	assert_int_equal(dns_write_reply(&query, DNS_OK, &address, reply), expected.size - 16);
}

TEST(a_query_that_is_not_about_one_plain_name_goes_no_further)
{
	const struct {
		struct bytes packet;
		enum dns_code code;
	} cases[] = {
		{ BYTES("\x12\x34\1"), DNS_NO_REPLY },
		{ BYTES("\x12\x34\x81\0\0\1\0\0\0\0\0\0\1a\0" A_IN), DNS_NO_REPLY },
		{ BYTES("\x12\x34\x28\0\0\1\0\0\0\0\0\0\1a\0" A_IN), DNS_NOT_IMPLEMENTED },
		{ BYTES("\x12\x34\1\0\0\2\0\0\0\0\0\0\1a\0" A_IN "\1b\0" A_IN), DNS_FORMAT_ERROR },
		{ BYTES(HEADER "\1a\0\0\1\0\3"), DNS_NOT_IMPLEMENTED },
		{ BYTES(HEADER "\1a\xc0\x0c" A_IN), DNS_FORMAT_ERROR },
		{ BYTES(HEADER "\1a\0\0\1"), DNS_FORMAT_ERROR },
		{ BYTES(HEADER "\0" A_IN), DNS_NO_SUCH_NAME },
		{ BYTES(HEADER "\3x.y\4test\0" A_IN), DNS_NO_SUCH_NAME },
		{ BYTES(HEADER "\3x\0y\4test\0" A_IN), DNS_NO_SUCH_NAME },
		{ BYTES(HEADER "\3x\ny\4test\0" A_IN), DNS_NO_SUCH_NAME },
	};
	struct dns_query query;

	array_each (row, cases)
		assert_int_equal(parse_query(row->packet, &query), row->code);
}

static struct bytes join(struct bytes a, struct bytes b)
{
	char *both = arena_alloc(a.size + b.size);

	memcpy(mempcpy(both, a.data, a.size), b.data, b.size);
	return (struct bytes){ both, a.size + b.size };
}

/* `start`, then a length of two bytes, then `content`. */
static struct bytes framed(struct bytes start, struct bytes content)
{
	char length[] = { (char)(content.size >> 8), (char)content.size };

	return join(join(start, (struct bytes){ length, 2 }), content);
}

static struct bytes server_name(struct bytes name)
{
	return framed(BYTES("\0\0"), framed(BYTES(""), framed(BYTES("\0"), name)));
}

/* In records of 1 to `longest` bytes. */
static struct bytes hello_with(struct bytes extensions, size_t longest)
{
	struct bytes start = BYTES("\3\3"
				   "thirty-two bytes chosen by dice."
				   "\0"
				   "\0\2\x13\1"
				   "\1\0");
	struct bytes message = framed(BYTES("\1\0"), framed(start, extensions));
	struct bytes records = BYTES("");

	for (size_t at = 0, size; at < message.size; at += size) {
		size = 1 + random_below(longest);
		size = size < message.size - at ? size : message.size - at;
		records = join(records, framed(BYTES("\x16\3\1"), (struct bytes){ message.data + at, size }));
	}
	return records;
}

static enum tls_hello parse_hello(struct bytes data)
{
	struct host_name name;

	return tls_hello_parse((const uint8_t *)data.data, data.size, &name);
}

TEST(the_name_is_found_however_the_hello_is_cut_and_never_before_its_end)
{
	struct bytes extensions = join(framed(BYTES("\0\x15"), BYTES("padding")), server_name(BYTES("API.test")));
	struct host_name name;

	for (size_t longest = 1; longest < 200; longest++) {
		struct bytes hello = hello_with(extensions, longest);

		assert_int_equal(tls_hello_parse((uint8_t *)hello.data, hello.size, &name), TLS_NAMED);
		assert_string_equal(name.text, "api.test");
		while (hello.size--)
			assert_int_equal(parse_hello(hello), TLS_INCOMPLETE);
	}
}

TEST(a_hello_that_could_be_read_in_two_ways_is_malformed)
{
	struct bytes good = server_name(BYTES("a.test"));
	struct bytes two_in_one = join(framed(BYTES("\0"), BYTES("a.test")), framed(BYTES("\0"), BYTES("b.test")));
	const struct bytes extensions[] = {
		join(good, server_name(BYTES("b.test"))),
		framed(BYTES("\0\0"), framed(BYTES(""), two_in_one)),
		server_name(BYTES("a.test\0b.test")),
		server_name(BYTES("")),
		join(good, BYTES("\0\x15\0\x09short")),
		join(good, framed(BYTES("\0\x15"), (struct bytes){ arena_alloc(TLS_HELLO_MAX), TLS_HELLO_MAX })),
	};

	array_each (each, extensions)
		assert_int_equal(parse_hello(hello_with(*each, 1000)), TLS_MALFORMED);
	assert_int_equal(parse_hello(hello_with(good, 1000)), TLS_NAMED);
}

TEST(no_record_before_a_hello_hides_it)
{
	const struct bytes hello = hello_with(server_name(BYTES("a.test")), 1000);
	const struct bytes before[] = {
		BYTES("\x15\3\1\0\2\1\x5a"),   BYTES("\x15\0\0\0\2\1\x5a\x15\0\0\0\2\1\x5a"),
		BYTES("\x14\3\0\0\1\1"),       BYTES("\x16\3\0\0\0"),
		BYTES("\x16\2\0\0\4\0\0\0\0"), BYTES("\x17\3\3\0\6longer"),
	};

	array_each (each, before)
		assert_int_equal(parse_hello(join(*each, hello)), TLS_MALFORMED);
	hello.data[1] = 0;
	assert_int_equal(parse_hello(hello), TLS_NAMED);
}

TEST(other_protocols_and_nameless_hellos_are_told_apart)
{
	assert_int_equal(parse_hello(BYTES("S")), TLS_OTHER_PROTOCOL);
	assert_int_equal(parse_hello(BYTES("\x16\3\0\0\x07\0\0\0")), TLS_OTHER_PROTOCOL);
	assert_int_equal(parse_hello(hello_with(BYTES(""), 1000)), TLS_NAMELESS);

	/* MongoDB's first message, of any length: that, the request's number, and that of none before it. */
	for (int length = 16; length < 2000; length++)
		for (char number = 0; number < 8; number++) {
			char head[12] = { (char)length, (char)(length >> 8), [4] = number };

			assert_int_equal(parse_hello((struct bytes){ head, sizeof(head) }), TLS_OTHER_PROTOCOL);
		}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_query_gets_its_own_question_back_with_the_address),
		cmocka_unit_test(a_query_that_is_not_about_one_plain_name_goes_no_further),
		cmocka_unit_test(the_name_is_found_however_the_hello_is_cut_and_never_before_its_end),
		cmocka_unit_test(a_hello_that_could_be_read_in_two_ways_is_malformed),
		cmocka_unit_test(no_record_before_a_hello_hides_it),
		cmocka_unit_test(other_protocols_and_nameless_hellos_are_told_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
