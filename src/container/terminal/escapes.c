#include "container/terminal/escapes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util/list.h"
#include "util/text.h"

#define DIGITS "0123456789"

enum {
	BEL = 0x07,
	CAN = 0x18,
	SUB = 0x1a,
	ESC = 0x1b,
	DEL = 0x7f
};

enum ruling {
	UNDECIDED,
	PASS,
	DROP
};

/* clang-format off */
static const char *const harmless_commands[] = {
	/* Titles, the working directory, links, the pointer's shape and the size of text */
	"0;", "1;", "2;", "7;", "8;", "22;", "66;",
	/* Colours, in the Linux console's way too */
	"4;", "5;", "10;", "11;", "12;", "17;", "19;", "21;", "104;", "105;", "110;", "111;", "112;", "117;", "119;",
	"P", "R",
	/* Progress, notifications and the marks around a prompt */
	"9;4;", "99;", "777;notify;", "133;", "633;", "1337;CursorShape=", "1337;SetMark",
};
/* clang-format on */

/* An operating system command (OSC). */
static enum ruling judge_command(const char *text)
{
	const char *clipboard = text_after(text, "52;"), *notification = text_after(text, "9;");

	/* Base64 data sets the clipboard, which is how editors copy. A question mark in its place reads it. */
	if (clipboard) {
		const char *data = text_after(clipboard + strspn(clipboard, "cpqs" DIGITS), ";");

		return data && (isalnum(*data) || *data == '+' || *data == '/') ? PASS : UNDECIDED;
	}

	/* A number after "9;" is one of ConEmu's commands, some of which run programs. */
	if (notification && (isalpha((unsigned char)*notification) || (unsigned char)*notification > DEL))
		return PASS;
	array_each (command, harmless_commands)
		if (text_after(text, *command))
			return PASS;
	return UNDECIDED;
}

/* A device control string (DCS) may be a sixel image, a query for a setting or a capability, or a frame's marker. */
static enum ruling judge_device_string(const char *text)
{
	bool is_image = streq(text + strspn(text, DIGITS ";"), "q");
	bool is_query = streq(text, "$q") || streq(text, "+q");

	return is_image || is_query || streq(text, "=1s") || streq(text, "=2s") ? PASS : UNDECIDED;
}

/* An application program command (APC) may be an image for kitty, unless its key "t" says to take that from a file. */
static enum ruling judge_application_string(const char *text)
{
	if (*text != 'G' || !text_ends_with(text, ";"))
		return UNDECIDED;
	for (const char *key = strchr(text, 't'); key; key = strchr(key + 1, 't'))
		if (key[-1] != '=' && !text_after(key, "t=d,") && !text_after(key, "t=d;"))
			return DROP;
	return PASS;
}

/* A control sequence (CSI) passes unless it drives the printer, or has the terminal type its title. */
static enum ruling judge_sequence(const char *text, char last)
{
	if (!*text || last < '@')
		return UNDECIDED;

	long number = strtol(text, NULL, 10);
	return last == 'i' || (last == 't' && (number == 20 || number == 21)) ? DROP : PASS;
}

static enum ruling judge(const struct escape_filter *filter)
{
	const char *text = filter->head + 1;

	switch (filter->head[0]) {
	case '[':
		return judge_sequence(text, filter->head[filter->length - 1]);
	case ']':
		return judge_command(text);
	case 'P':
		return judge_device_string(text);
	case '_':
		return judge_application_string(text);
	case '^':
	case 'X':
		return DROP;
	case '\\':
		return filter->skips_terminator ? DROP : PASS;
	default:
		return PASS;
	}
}

static bool is_string(const struct escape_filter *filter)
{
	return filter->length && strchr("]P_^X", filter->head[0]);
}

/* The C1 controls, U+0080 to U+009F, are short forms of ESC and a letter. Each becomes a no-break space. */
static void put(struct escape_filter *filter, char **output, unsigned char byte)
{
	filter->last = filter->last == 0xc2 && byte >= 0x80 && byte < 0xa0 ? 0xa0 : byte;
	*(*output)++ = (char)filter->last;
}

static void put_head(struct escape_filter *filter, char **output)
{
	put(filter, output, ESC);
	for (size_t i = 0; i < filter->length; i++)
		put(filter, output, (unsigned char)filter->head[i]);
	filter->state = ESCAPE_TEXT;
}

static void drop_head(struct escape_filter *filter)
{
	filter->state = is_string(filter) ? ESCAPE_DROPPING : ESCAPE_TEXT;
}

/*
 * A string has ended within its head, as "OSC 104" does, so it is judged as if an empty argument followed. Its
 * terminator is written at once, or later bytes could extend what has been judged.
 */
static void end_short_string(struct escape_filter *filter, char **output, unsigned char terminator)
{
	filter->head[filter->length] = ';';
	filter->head[filter->length + 1] = '\0';
	if (judge(filter) != PASS)
		return;
	put_head(filter, output);
	put(filter, output, terminator);
	if (terminator == ESC)
		put(filter, output, '\\');
}

static void extend_head(struct escape_filter *filter, char **output, unsigned char byte)
{
	/* Outside a string, a terminal carries out a control character and then goes on with the sequence. */
	if (byte < ' ' && !is_string(filter)) {
		put(filter, output, byte);
		return;
	}

	/* A terminal may skip a byte that has no place in a head, and so read another head than we do. */
	bool is_notification = filter->length == 3 && streq(filter->head, "]9;");
	if (byte < ' ' || (byte >= DEL && !is_notification) || filter->length == ESCAPE_HEAD_MAX - 2) {
		drop_head(filter);
		return;
	}

	filter->head[filter->length++] = (char)byte;
	filter->head[filter->length] = '\0';

	enum ruling ruling = judge(filter);
	if (ruling == PASS)
		put_head(filter, output);
	else if (ruling == DROP)
		drop_head(filter);
}

static void take(struct escape_filter *filter, char **output, unsigned char byte)
{
	const bool in_string = filter->state != ESCAPE_TEXT && is_string(filter);

	if (in_string && filter->state == ESCAPE_HEAD && (byte == ESC || byte == BEL)) {
		end_short_string(filter, output, byte);
		filter->state = ESCAPE_DROPPING;
	}

	if (byte == ESC) {
		filter->skips_terminator = in_string;
		filter->state = ESCAPE_HEAD;
		filter->length = 0;
	} else if (filter->state == ESCAPE_TEXT) {
		put(filter, output, byte);
	} else if (byte == CAN || byte == SUB || (byte == BEL && in_string)) {
		filter->state = ESCAPE_TEXT;
	} else if (filter->state == ESCAPE_HEAD) {
		extend_head(filter, output, byte);
	}
}

size_t escape_filter(struct escape_filter *filter, const char *input, size_t size, char *output)
{
	char *end = output;

	for (size_t i = 0; i < size; i++)
		take(filter, &end, (unsigned char)input[i]);
	return (size_t)(end - output);
}
