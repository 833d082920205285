#include "git/edit.h"

#include <stdlib.h>
#include <string.h>

#include "util/arena.h"

/* What becomes of one setting in the text. */
struct place {
	struct git_setting setting; /* comes first, so that the comparisons of settings also sort places */
	const char *replacement;    /* a line, "" to remove the setting, or NULL to keep it */
	struct strings following;   /* lines to add after it */
};

/* Copies the old text to the new one, from left to right. */
struct writer {
	const char *text;
	size_t copied;
	struct buffer result;
};

static int by_section_and_start(const void *a, const void *b)
{
	return git_setting_compare_sections(a, b) ?: git_setting_compare_starts(a, b);
}

/* Returns the last setting of each section, sorted by section. */
static struct git_settings section_ends(struct git_settings settings)
{
	const struct git_settings sorted = git_settings_sorted(settings, by_section_and_start);
	struct git_settings ends = { 0 };

	list_each (setting, sorted)
		if (setting + 1 == sorted.items + sorted.count || git_setting_compare_sections(setting, setting + 1))
			list_push(&ends, *setting);
	return ends;
}

static struct place *place_of(const struct git_edit *edit, struct place *places, const struct git_setting *setting)
{
	return bsearch(setting, places, edit->settings.count, sizeof(*places), git_setting_compare_starts);
}

/* Returns the additions whose section is not in the text yet. */
static struct git_settings place_additions(const struct git_edit *edit, struct place *places)
{
	const struct git_settings ends = section_ends(edit->settings);
	const struct git_settings additions = git_settings_sorted(edit->additions, git_setting_compare_starts);
	struct git_settings left = { 0 };

	list_each (added, additions) {
		const struct git_setting *end = git_settings_find(ends, added, git_setting_compare_sections);

		if (end) {
			struct place *place = place_of(edit, places, end);

			list_push(&place->following, git_setting_spell(added));
		} else {
			list_push(&left, *added);
		}
	}
	return left;
}

/* Writes `lines` in place of the bytes from `start` to `end`, and of the blanks before them. */
static void replace(struct writer *writer, size_t start, size_t end, const char *lines)
{
	struct buffer *result = &writer->result;

	while (start > writer->copied && strchr(" \t", writer->text[start - 1]))
		start--;
	buffer_put(result, writer->text + writer->copied, start - writer->copied);

	/* A setting can share the line of its header. */
	if (result->bytes.size && result->bytes.data[result->bytes.size - 1] != '\n')
		buffer_put(result, "\n", 1);
	buffer_put(result, lines, strlen(lines));
	writer->copied = end;
}

/* Whether `place` has the first setting below a header, and no setting will be left below that header. */
static bool empties_section(const struct place *place, const struct place *first, const struct place *end)
{
	const size_t header = place->setting.header_start;

	if (place > first && place[-1].setting.header_start == header)
		return false;
	for (; place < end && place->setting.header_start == header; place++)
		if (!place->replacement || *place->replacement || place->following.count)
			return false;
	return true;
}

static void write_place(struct writer *writer, const struct place *place)
{
	const struct git_setting *setting = &place->setting;
	const char *lines = place->replacement;

	if (!lines && !place->following.count)
		return;
	if (!lines)
		lines = arena_copy(writer->text + setting->start, setting->end - setting->start);

	/* The indentation of a line that stays is copied as it is. */
	const char *with_following = git_config_append(lines, strings_join(place->following, ""));
	if (place->replacement) {
		replace(writer, setting->start, setting->end, with_following);
	} else {
		buffer_put(&writer->result, writer->text + writer->copied, setting->start - writer->copied);
		buffer_put(&writer->result, with_following, strlen(with_following));
		writer->copied = setting->end;
	}
}

const char *git_edit_apply(const struct git_edit *edit)
{
	const size_t count = edit->settings.count;
	struct place *places = arena_alloc(count * sizeof(*places));
	struct writer writer = { .text = edit->text };

	for (size_t i = 0; i < count; i++)
		places[i].setting = edit->settings.items[i];
	list_each (setting, edit->replacements)
		place_of(edit, places, setting)->replacement = git_setting_spell(setting);
	list_each (setting, edit->removals)
		place_of(edit, places, setting)->replacement = "";
	const struct git_settings new_sections = place_additions(edit, places);

	for (const struct place *place = places; place < places + count; place++) {
		const size_t header_end = place->setting.header_end;

		if (empties_section(place, places, places + count))
			replace(&writer, place->setting.header_start, header_end + (edit->text[header_end] == '\n'),
				"");
		write_place(&writer, place);
	}
	buffer_put(&writer.result, edit->text + writer.copied, strlen(edit->text + writer.copied));
	return git_config_append(writer.result.bytes.data ?: "", git_config_spell(new_sections));
}
