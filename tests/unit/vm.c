/* What the supervisor takes from a guest, and the runtime from a kernel's files. */
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "unit.h"
#include "util/arena.h"
#include "util/program.h"
#include "vm/boot.h"
#include "vm/link.h"

static struct link *new_link(int fd)
{
	struct link *link = arena_new(struct link);

	link_open(link, fd);
	return link;
}

/* A supervisor's link, on which these bytes and no more have arrived. */
static struct link *having_received(const void *data, size_t size)
{
	struct link *link = new_link(memory_file((struct bytes){ arena_copy(data, size), size }));

	link_attach(link, LINK_INPUT, -1, true);
	link_attach(link, LINK_OUTPUT, -1, false);
	return link;
}

static struct link_message turn(struct link *link)
{
	struct pollfd events[LINK_POLL_COUNT];
	struct link_message message;

	link_watch(link, events);
	poll(events, LINK_POLL_COUNT, 0);
	assert_int_equal(link_relay(link, events, &message), 0);
	return message;
}

TEST(a_stream_that_nobody_reads_holds_up_no_other_and_no_signal)
{
	int ends[2], stalled[2], error[2];
	char text[8] = { 0 };

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
	assert_int_equal(pipe2(stalled, O_NONBLOCK | O_CLOEXEC) | pipe2(error, O_NONBLOCK | O_CLOEXEC), 0);

	struct link *guest = new_link(ends[0]), *supervisor = new_link(ends[1]);
	link_attach(guest, LINK_OUTPUT, open("/dev/zero", O_RDONLY | O_CLOEXEC), true);
	link_attach(supervisor, LINK_OUTPUT, stalled[1], false);
	link_attach(supervisor, LINK_ERROR, error[1], false);
	for (int i = 0; i < 40; i++) {
		if (i == 20)
			link_attach(guest, LINK_ERROR, memory_file(bytes_from("late")), true);
		turn(guest);
		turn(supervisor);
	}
	assert_int_equal(read(error[0], text, sizeof(text)), 4);
	assert_string_equal(text, "late");
	assert_int_equal(read(error[0], text, sizeof(text)), 0);
	assert_false(link_is_drained(guest));

	link_send(supervisor, LINK_SIGNAL, 15, NULL, 0);
	assert_int_equal(turn(guest).word, LINK_SIGNAL);
}

TEST(a_message_out_of_turn_or_of_the_wrong_size_is_refused)
{
	static const uint32_t bad[][3] = {
		{ LINK_PIECE, LINK_STREAMS, 0 }, { LINK_PIECE, LINK_OUTPUT, LINK_PIECE_MAX + 1 },
		{ LINK_PIECE, LINK_INPUT, 0 },   { LINK_TAKEN, LINK_INPUT, 0 },
		{ LINK_TAKEN, LINK_OUTPUT, 0 },  { LINK_CLOSED, LINK_OUTPUT, 1 },
		{ LINK_EXITED, 0, 4096 },
	};
	static const uint32_t two_pieces[] = { LINK_PIECE, LINK_OUTPUT, 4, 0, LINK_PIECE, LINK_OUTPUT, 4, 0 };
	struct link_message message;

	array_each (header, bad)
		assert_fails(link_receive(having_received(*header, sizeof(*header)), &message), "protocol error");

	struct link *link = having_received(two_pieces, sizeof(two_pieces));
	assert_int_equal(link_receive(link, &message), 0);
	assert_fails(link_receive(link, &message), "protocol error");
	assert_fails(link_receive(having_received(two_pieces, 14), &message), "has closed");
}

static const struct vm_parts parts;

static struct bytes gzipped(struct bytes content)
{
	struct program gzip = { .path = "/bin/gzip", .input = content };

	assert_int_equal(program_run(&gzip, &content), 0);
	return content;
}

static struct bytes image_of(struct bytes payload)
{
	struct bytes image = { arena_alloc(1024 + payload.size + 1), 1024 + payload.size };

	image.data[0x1f1] = 1;
	memcpy(image.data + 0x202, "HdrS", sizeof("HdrS"));
	memcpy(image.data + 0x24c, &(uint32_t){ (uint32_t)payload.size }, sizeof(uint32_t));
	memcpy(image.data + 1024, payload.data, payload.size);
	return image;
}

TEST(a_packed_module_is_unpacked_and_a_plain_one_is_left)
{
	struct bytes module = gzipped(bytes_from("\177ELF"));

	for (int twice = 0; twice < 2; twice++) {
		assert_int_equal(unpack_module(&parts, &module), 0);
		assert_string_equal(module.data, "\177ELF");
	}
}

TEST(a_kernel_is_unpacked_only_if_qemu_can_enter_it)
{
	static const char elf[] = "\177ELF\22\0\0\0Xen";
	struct bytes with = image_of(gzipped((struct bytes){ arena_copy(elf, sizeof(elf)), sizeof(elf) }));
	struct bytes without = image_of(gzipped((struct bytes){ arena_copy(elf, 4), 4 }));
	struct bytes cut = { with.data, with.size - 1 }, unchanged = without;

	assert_fails(unpack_kernel(&parts, &cut), "cut short");
	assert_int_equal(unpack_kernel(&parts, &with), 0);
	assert_int_equal(with.size, sizeof(elf));
	assert_int_equal(unpack_kernel(&parts, &without), 0);
	assert_ptr_equal(without.data, unchanged.data);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stream_that_nobody_reads_holds_up_no_other_and_no_signal),
		cmocka_unit_test(a_message_out_of_turn_or_of_the_wrong_size_is_refused),
		cmocka_unit_test(a_packed_module_is_unpacked_and_a_plain_one_is_left),
		cmocka_unit_test(a_kernel_is_unpacked_only_if_qemu_can_enter_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
