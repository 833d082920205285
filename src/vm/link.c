#include "vm/link.h"

struct header {
	uint32_t word, value, size;
};

void link_open(struct link *link, int fd)
{
	link->fd = fd;
	array_each (stream, link->streams)
		stream->fd = -1;
}

struct link_stream *link_attach(struct link *link, enum link_stream_id id, int fd, bool sends)
{
	struct link_stream *stream = &link->streams[id];

	stream->fd = fd;
	stream->sends = sends;
	stream->read = read;
	stream->write = write;
	return stream;
}

void link_send(const struct link *link, enum link_word word, uint32_t value, const void *data, size_t size)
{
	const struct header header = { word, value, (uint32_t)size };

	if (fd_write_all(link->fd, &header, sizeof(header)) == 0)
		(void)fd_write_all(link->fd, data, size);
}

static int read_exactly(int fd, void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = TEMP_FAILURE_RETRY(read(fd, (char *)data + done, size - done));

		if (count <= 0) {
			errno = EPIPE;
			return fail("the link between the jail and the guest has closed");
		}
		done += (size_t)count;
	}
	return 0;
}

static int protocol_error(void)
{
	errno = EPROTO;
	return fail("protocol error: the guest has sent a malformed or unexpected message");
}

static int receive_for_stream(struct link *link, const struct header *header)
{
	if (header->value >= LINK_STREAMS || header->size > (header->word == LINK_PIECE ? LINK_PIECE_MAX : 0))
		return protocol_error();

	struct link_stream *stream = &link->streams[header->value];
	if (header->word == LINK_CLOSED) {
		close_fd(&stream->fd);
		return 0;
	}

	/*
	 * A piece may only reach a receiver that has none in hand, and a receipt only a sender that is waiting for one.
	 */
	bool piece = header->word == LINK_PIECE;
	if (stream->sends == piece || stream->under_way == piece)
		return protocol_error();
	stream->under_way = piece;
	stream->from = 0;
	stream->to = header->size;
	return read_exactly(link->fd, stream->piece, header->size);
}

int link_receive(struct link *link, struct link_message *message)
{
	struct header header;

	*message = (struct link_message){ .word = LINK_NOTHING };
	if (read_exactly(link->fd, &header, sizeof(header)) < 0)
		return -1;
	if (header.word == LINK_PIECE || header.word == LINK_TAKEN || header.word == LINK_CLOSED)
		return receive_for_stream(link, &header);
	if (header.size > sizeof(message->start))
		return protocol_error();

	message->word = header.word;
	message->value = header.value;
	return read_exactly(link->fd, &message->start, header.size);
}

void link_watch(const struct link *link, struct pollfd events[LINK_POLL_COUNT])
{
	for (size_t id = 0; id < LINK_STREAMS; id++) {
		const struct link_stream *stream = &link->streams[id];
		bool has_work = stream->sends != stream->under_way;

		events[id] = (struct pollfd){ has_work ? stream->fd : -1, stream->sends ? POLLIN : POLLOUT, 0 };
	}
	events[LINK_STREAMS] = (struct pollfd){ link->fd, POLLIN, 0 };
}

static void move_piece(struct link *link, uint32_t id)
{
	struct link_stream *stream = &link->streams[id];
	ssize_t count = stream->sends
				? stream->read(stream->fd, stream->piece, sizeof(stream->piece))
				: stream->write(stream->fd, stream->piece + stream->from, stream->to - stream->from);

	if (count < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	if (count <= 0) {
		stream->error = count < 0 ? errno : 0;
		close_fd(&stream->fd);
		link_send(link, LINK_CLOSED, id, NULL, 0);
	} else if (stream->sends) {
		stream->under_way = true;
		link_send(link, LINK_PIECE, id, stream->piece, (size_t)count);
	} else {
		stream->from += (size_t)count;
		if (stream->from == stream->to) {
			stream->under_way = false;
			link_send(link, LINK_TAKEN, id, NULL, 0);
		}
	}
}

int link_relay(struct link *link, const struct pollfd events[LINK_POLL_COUNT], struct link_message *message)
{
	for (uint32_t id = 0; id < LINK_STREAMS; id++)
		if (events[id].revents)
			move_piece(link, id);

	*message = (struct link_message){ .word = LINK_NOTHING };
	return events[LINK_STREAMS].revents ? link_receive(link, message) : 0;
}

bool link_is_drained(const struct link *link)
{
	array_each (stream, link->streams)
		if (stream->sends && stream->fd >= 0)
			return false;
	return true;
}
