#include "container/channel.h"

#include <sys/socket.h>

#include "util/message.h"

struct packet {
	uint32_t word, value;
	char text[FAIL_MESSAGE_MAX];
};

static int warning_channel = -1;

static void send_text(int channel, enum channel_word word, const char *text)
{
	struct packet packet = { .word = word, .value = (uint32_t)errno };

	snprintf(packet.text, sizeof(packet.text), "%s", text);
	message_send(channel, &packet, sizeof(packet), -1);
}

int channel_send(int channel, enum channel_word word, uint32_t value, int fd)
{
	struct packet packet = { .word = word, .value = value };

	if (message_send(channel, &packet, sizeof(packet), fd) == 0)
		return 0;

	/* A peer that has exited may have sent the reason, which the next receive will report. */
	if (errno == EPIPE || errno == ECONNRESET)
		return 0;
	return fail_errno("send a message to the container's process");
}

int channel_limit_silence(int channel, int seconds)
{
	const struct timeval limit = { .tv_sec = seconds };

	if (setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)) < 0)
		return fail_errno("set a timeout for the container's process");
	return 0;
}

int channel_receive(int channel, struct channel_message *message)
{
	for (;;) {
		struct packet packet = { .word = CHANNEL_CLOSED };

		/* A peer that exits with a message of ours unread causes one ECONNRESET, before its own messages. */
		ssize_t size = message_receive(channel, &packet, sizeof(packet), &message->fd);
		if (size < 0 && errno == ECONNRESET)
			continue;
		if (size < 0 && errno == EAGAIN)
			return fail("timed out waiting for the container's process to start; check whether a parent "
				    "cgroup is frozen, or a mounted file system hangs");
		if (size < 0)
			return fail_errno("receive a message from the container's process");
		if (size != 0 && size != sizeof(packet))
			return fail("the container's process sent a malformed message");

		packet.text[sizeof(packet.text) - 1] = '\0';
		message->word = packet.word;
		message->value = packet.value;
		if (packet.word == CHANNEL_FAILED) {
			errno = (int)packet.value;
			return fail("%s", packet.text);
		}
		if (packet.word != CHANNEL_WARNING)
			return 0;
		warning("%s", packet.text);
	}
}

int channel_unexpected(const struct channel_message *message)
{
	if (message->word == CHANNEL_CLOSED)
		return fail("the container's process died while starting; is its memory limit too low?");
	return fail("the container's process sent the unexpected message %u", message->word);
}

int channel_expect(int channel, enum channel_word word, struct channel_message *message)
{
	if (channel_receive(channel, message) < 0)
		return -1;
	return message->word == word ? 0 : channel_unexpected(message);
}

int channel_request(int channel, enum channel_word word, uint32_t value, int fd, int *reply_fd)
{
	struct channel_message reply;

	if (channel_send(channel, word, value, fd) < 0 || channel_expect(channel, CHANNEL_DONE, &reply) < 0)
		return -1;
	if (reply_fd)
		*reply_fd = reply.fd;
	return 0;
}

static void send_warning(const char *text)
{
	send_text(warning_channel, CHANNEL_WARNING, text);
}

void channel_take_warnings(int channel)
{
	warning_channel = channel;
	warnings_go_to(send_warning);
}

void channel_fail(int channel)
{
	send_text(channel, CHANNEL_FAILED, fail_message());
	_exit(EXIT_FAILURE);
}
