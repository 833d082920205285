#include "sandbox/detached/screen.h"

#include <stdlib.h>

#include "util/arena.h"
#include "util/list.h"
#include "util/text.h"

#define ESCAPE '\033'
#define CSI "\033["

/* The DEC private modes that outlast a redraw. */
static const struct mode {
	unsigned number;
	bool set_by_default, is_alternate_screen;
} modes[] = {
	{ 47, .is_alternate_screen = true },
	{ 1047, .is_alternate_screen = true },
	{ 1049, .is_alternate_screen = true },
	{ .number = 1 },                /* application cursor keys */
	{ 25, .set_by_default = true }, /* the cursor is visible */
	{ .number = 1000 },             /* mouse clicks */
	{ .number = 1002 },             /* mouse drags */
	{ .number = 1003 },             /* mouse movements */
	{ .number = 1004 },             /* focus events */
	{ .number = 1006 },             /* the SGR encoding of mouse events */
	{ .number = 2004 },             /* bracketed paste */
};

static uint32_t bit_of(const struct mode *mode)
{
	return 1U << (mode - modes);
}

/* When the history is full its older half goes, up to the start of a line or of a sequence. */
static void remember(struct screen *screen, const char *data, size_t size)
{
	array_each (mode, modes)
		if (mode->is_alternate_screen && screen->changed_modes & bit_of(mode))
			return;

	if (screen->history_size + size > sizeof(screen->history)) {
		size_t cut = sizeof(screen->history) / 2;

		while (cut < screen->history_size && screen->history[cut - 1] != '\n' && screen->history[cut] != ESCAPE)
			cut++;
		screen->history_size -= cut;
		memmove(screen->history, screen->history + cut, screen->history_size);
	}
	memcpy(screen->history + screen->history_size, data, size);
	screen->history_size += size;
}

/* `numbers` starts with a "?", and has a ";" before each further number. */
static void set_modes(struct screen *screen, char *numbers, bool set)
{
	do {
		unsigned long number = strtoul(numbers + 1, &numbers, 10);

		array_each (mode, modes) {
			if (mode->number != number)
				continue;
			screen->changed_modes &= ~bit_of(mode);
			if (set != mode->set_by_default)
				screen->changed_modes |= bit_of(mode);
		}
	} while (*numbers == ';');
}

static void end_control_sequence(struct screen *screen, char final)
{
	char *parameters = screen->sequence + strlen(CSI);
	const bool only_numbers = parameters[strspn(parameters, "0123456789;:")] == final;

	if (only_numbers && strchr("@ABCDEFGHJKLMPSTXdfm", final))
		remember(screen, screen->sequence, screen->sequence_size);
	else if (*parameters == '?' && (final == 'h' || final == 'l'))
		set_modes(screen, parameters, final == 'h');
	else if (*parameters == '>' && final == 'u')
		memcpy(screen->keyboard, screen->sequence, sizeof(screen->keyboard));
	else if (*parameters == '<' && final == 'u')
		screen->keyboard[0] = '\0';
}

static void follow_escape(struct screen *screen, char byte)
{
	if (byte == '[')
		screen->state = SCREEN_IN_CONTROL;
	else if (strchr("]PX^_", byte))
		screen->state = SCREEN_IN_STRING;
	else if (byte < ' ' || byte > '/')
		screen->state = SCREEN_IN_TEXT;
}

static void feed(struct screen *screen, char byte)
{
	if (byte == ESCAPE) {
		screen->state = SCREEN_IN_ESCAPE;
		screen->sequence_size = 0;
	}
	if (screen->state == SCREEN_IN_TEXT) {
		if ((unsigned char)byte >= ' ' || (byte >= '\b' && byte <= '\r'))
			remember(screen, &byte, 1);
		return;
	}

	const bool fits = screen->sequence_size < SCREEN_SEQUENCE_MAX;
	if (fits) {
		screen->sequence[screen->sequence_size++] = byte;
		screen->sequence[screen->sequence_size] = '\0';
	}

	if (screen->state == SCREEN_IN_ESCAPE && byte != ESCAPE) {
		follow_escape(screen, byte);
	} else if (screen->state == SCREEN_IN_STRING && byte == '\a') {
		screen->state = SCREEN_IN_TEXT;
	} else if (screen->state == SCREEN_IN_CONTROL && byte >= '@' && byte <= '~') {
		screen->state = SCREEN_IN_TEXT;
		if (fits)
			end_control_sequence(screen, byte);
	}
}

void screen_feed(struct screen *screen, const char *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (data[i])
			feed(screen, data[i]);
}

struct bytes screen_history(const struct screen *screen)
{
	return (struct bytes){ arena_copy(screen->history, screen->history_size), screen->history_size };
}

static const char *switch_modes(const struct screen *screen, bool to_default)
{
	struct strings sequences = { 0 };

	array_each (mode, modes)
		if (screen->changed_modes & bit_of(mode))
			list_push(&sequences, arena_printf(CSI "?%u%c", mode->number,
							   mode->set_by_default == to_default ? 'h' : 'l'));
	return strings_join(sequences, "");
}

const char *screen_enter_modes(const struct screen *screen)
{
	return arena_printf("%s%s", switch_modes(screen, false), screen->keyboard);
}

const char *screen_leave_modes(const struct screen *screen)
{
	return arena_printf("%s%s" CSI "m", *screen->keyboard ? CSI "<u" : "", switch_modes(screen, true));
}
