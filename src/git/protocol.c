#include "git/protocol.h"

#include <regex.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/arena.h"
#include "util/text.h"

#define HEX_DIGITS "0123456789abcdef"

enum {
	LENGTH_SIZE = 4
};

static int read_exactly(int fd, size_t size, struct bytes *data)
{
	*data = (struct bytes){ arena_alloc(size + 1), 0 };
	while (data->size < size) {
		ssize_t got = read(fd, data->data + data->size, size - data->size);

		if (got <= 0)
			return fail("the request ends too early");
		data->size += (size_t)got;
	}
	return 0;
}

int git_packet_read(int fd, struct bytes *packet)
{
	struct bytes digits;

	if (read_exactly(fd, LENGTH_SIZE, &digits) < 0)
		return -1;
	if (streq(digits.data, "0000"))
		return 0;

	const size_t length = strtoul(digits.data, NULL, 16);
	if (strspn(digits.data, HEX_DIGITS) != LENGTH_SIZE || length <= LENGTH_SIZE || length > GIT_PACKET_MAX)
		return fail("a line of the request has a bad length");
	if (read_exactly(fd, length - LENGTH_SIZE, packet) < 0)
		return -1;
	return 1;
}

void git_packet_put(struct buffer *packets, const void *data, size_t size)
{
	buffer_put(packets, arena_printf("%04zx", size + LENGTH_SIZE), LENGTH_SIZE);
	buffer_put(packets, data, size);
}

void git_packet_put_flush(struct buffer *packets)
{
	buffer_put(packets, "0000", LENGTH_SIZE);
}

bool git_ref_is_valid(const char *ref)
{
	static const char *const forbidden[] = { "..", "//", "/.", "@{", ".lock/" };

	if (!text_after(ref, "refs/") || strlen(ref) > GIT_REF_MAX || strpbrk(ref, " \t\n~^:?*[\\"))
		return false;
	array_each (piece, forbidden)
		if (strstr(ref, *piece))
			return false;
	return !text_ends_with(ref, "/") && !text_ends_with(ref, ".") && !text_ends_with(ref, ".lock") &&
	       streq(text_printable(ref), ref);
}

static bool is_id(const char *text, size_t id_length)
{
	return text && strlen(text) == id_length && strspn(text, HEX_DIGITS) == id_length;
}

static const char *unless_zero(const char *id)
{
	return id[strspn(id, "0")] ? id : NULL;
}

static int read_capabilities(const char *text, struct git_push *push)
{
	const struct strings offered = strings_split(GIT_PUSH_CAPABILITIES, " "), asked = strings_split(text, " \n");

	list_each (word, asked)
		if (!strings_contain(offered, *word) && !text_after(*word, "object-format=") &&
		    !text_after(*word, "agent="))
			return fail("the push asks for %.40s, which a sandbox is not offered", *word);
	push->side_band = strings_contain(asked, "side-band-64k");
	return 0;
}

static int read_update(char *line, size_t id_length, struct git_push *push)
{
	const char *old = strsep(&line, " "), *new = strsep(&line, " "), *ref = line;

	if (!ref || !is_id(old, id_length) || !is_id(new, id_length))
		return fail("the push has a line that does not update a ref");
	if (!git_ref_is_valid(ref))
		return fail("the push names a ref that is malformed, or longer than %d bytes", GIT_REF_MAX);
	if (!unless_zero(old) && !unless_zero(new))
		return fail("the remote has no %s to delete", ref);
	if (push->updates.count == GIT_UPDATES_MAX)
		return fail("the push updates more than %d refs; push fewer at a time", GIT_UPDATES_MAX);
	list_each (earlier, push->updates)
		if (streq(earlier->ref, ref))
			return fail("the push updates %s twice", ref);

	list_push(&push->updates, (struct git_update){ unless_zero(old), unless_zero(new), ref });
	return 0;
}

/*
 * A shallow clone starts by listing the commits at which its history ends. Those lines are checked and dropped, so they
 * cannot make the remote shallow, and a push that lacks history fails when its pack is checked.
 */
int git_push_read(int fd, size_t id_length, struct git_push *push)
{
	size_t shallow_lines = 0;
	struct bytes line;

	*push = (struct git_push){ 0 };
	for (;;) {
		int found = git_packet_read(fd, &line);
		if (found <= 0)
			return found;
		if (line.data[line.size - 1] == '\n')
			line.data[--line.size] = '\0';

		const bool is_first = !push->updates.count;
		const size_t length = strlen(line.data);
		if (is_first && length == line.size && is_id(text_after(line.data, "shallow "), id_length)) {
			if (++shallow_lines > GIT_SHALLOW_LINES_MAX)
				return fail("the push has more than %d shallow lines", GIT_SHALLOW_LINES_MAX);
			continue;
		}

		/* The first command alone has capabilities, which follow a NUL. */
		if (length < line.size) {
			const char *capabilities = line.data + length + 1;

			if (!is_first || length + 1 + strlen(capabilities) != line.size)
				return fail("the push has a stray NUL");
			if (read_capabilities(capabilities, push) < 0)
				return -1;
		}
		if (read_update(line.data, id_length, push) < 0)
			return -1;
	}
}

#define ID "[0-9a-f]{40}([0-9a-f]{24})?\n"
#define PERSON "[^<>\n]* <[^<>\n]*> [0-9]+ [-+][0-9]{4}\n"

static const struct {
	const char *type, *headers;
} signable[] = {
	{ "commit", "^tree " ID "(parent " ID ")*author " PERSON "committer " PERSON
		    "(encoding [^\n]+\n)?(mergetag [^\n]+\n( [^\n]*\n)*)*\n" },
	{ "tag", "^object " ID "type (commit|tree|blob|tag)\ntag [^\n]+\ntagger " PERSON "\n" },
};

const char *git_signable_type(struct bytes object)
{
	regex_t headers;

	if (object.size > GIT_SIGNED_SIZE_MAX || strlen(object.data) != object.size)
		return NULL;
	array_each (kind, signable) {
		if (regcomp(&headers, kind->headers, REG_EXTENDED | REG_NOSUB) != 0)
			return NULL;

		const bool matches = regexec(&headers, object.data, 0, NULL, 0) == 0;
		regfree(&headers);
		if (matches)
			return kind->type;
	}
	return NULL;
}
