/*
 * This is the greedy search of Myers, "An O(ND) Difference Algorithm and Its Variations" (1986), run in rounds. A round
 * that has not reached the end after ROUND_EDITS_MAX edits keeps its best path, and the next round goes on from there.
 */
#include "project/diff.h"

#include <limits.h>
#include <sys/param.h>

#include "util/arena.h"
#include "util/hash.h"

enum {
	CONTEXT_LINES = 3,
	ROUND_EDITS_MAX = 2048,
	STEPS_MAX = 1 << 27, /* about a second; the lines that are left then count as changed */
	BYTES_PER_STEP = 64,
	FILTER_BITS_PER_LINE = 16,
};

struct candidate {
	uint32_t hash, line;
};

/* The lines of one text that the search has yet to pass. */
struct candidates {
	struct diff_text *text;
	struct candidate *items;
	size_t count;
};

struct search {
	struct candidates before, after;
	size_t steps;

	/* matches[edits][deletions] is the most lines that a path with so many edits and deletions has matched. */
	uint32_t *matches[ROUND_EDITS_MAX + 1];
};

struct bytes diff_line(const struct diff_text *text, size_t index)
{
	return (struct bytes){ text->bytes.data + text->starts[index], text->starts[index + 1] - text->starts[index] };
}

static size_t end_of_line(struct bytes bytes, size_t start)
{
	const char *newline = memchr(bytes.data + start, '\n', bytes.size - start);

	return newline ? (size_t)(newline + 1 - bytes.data) : bytes.size;
}

static struct diff_text split_lines(struct bytes bytes)
{
	struct diff_text text = { .bytes = bytes };

	for (size_t at = 0; at < bytes.size; at = end_of_line(bytes, at))
		text.count++;

	text.common = arena_alloc(text.count * sizeof(*text.common));
	text.starts = arena_alloc((text.count + 1) * sizeof(*text.starts));
	for (size_t i = 0; i < text.count; i++)
		text.starts[i + 1] = (uint32_t)end_of_line(bytes, text.starts[i]);
	return text;
}

static struct candidates hash_lines(struct diff_text *text)
{
	struct candidates lines = { text, arena_alloc(text->count * sizeof(*lines.items)), text->count };

	for (uint32_t i = 0; i < text->count; i++) {
		const struct bytes line = diff_line(text, i);

		lines.items[i] = (struct candidate){ (uint32_t)hash_bytes(HASH_START, line.data, line.size), i };
	}
	return lines;
}

/* Drops most of the lines that the other text lacks, so that a long block of new lines costs the search nothing. */
static void drop_unmatched(struct candidates *lines, struct candidates other)
{
	const size_t bits = (other.count + 1) * FILTER_BITS_PER_LINE;
	uint8_t *filter = arena_alloc(bits / CHAR_BIT);
	size_t count = 0;

	for (size_t i = 0; i < other.count; i++) {
		const size_t bit = other.items[i].hash % bits;

		filter[bit / CHAR_BIT] |= (uint8_t)(1U << bit % CHAR_BIT);
	}
	for (size_t i = 0; i < lines->count; i++)
		if (isset(filter, lines->items[i].hash % bits))
			lines->items[count++] = lines->items[i];
	lines->count = count;
}

static bool lines_match(struct search *search, size_t x, size_t y)
{
	const struct candidates *before = &search->before, *after = &search->after;

	search->steps++;
	if (x >= before->count || y >= after->count || before->items[x].hash != after->items[y].hash)
		return false;

	const struct bytes old = diff_line(before->text, before->items[x].line);
	const struct bytes new = diff_line(after->text, after->items[y].line);
	search->steps += old.size / BYTES_PER_STEP;
	return old.size == new.size &&memcmp(old.data, new.data, old.size) == 0;
}

/* Of the two ways to add one edit to a shorter path, returns how many deletions the better one had before. */
static size_t deletions_before(const struct search *search, size_t edits, size_t deletions)
{
	const uint32_t *shorter = search->matches[edits - 1];

	if (deletions == edits || (deletions > 0 && shorter[deletions - 1] > shorter[deletions]))
		return deletions - 1;
	return deletions;
}

static uint32_t matches_before(const struct search *search, size_t edits, size_t deletions)
{
	return edits ? search->matches[edits - 1][deletions_before(search, edits, deletions)] : 0;
}

/* Follows every path of so many edits. Returns whether one has reached the end, and gives the best one's deletions. */
static bool extend_paths(struct search *search, size_t edits, size_t *best)
{
	uint32_t *matches = arena_alloc((edits + 1) * sizeof(*matches));

	search->matches[edits] = matches;
	*best = 0;
	for (size_t deletions = 0; deletions <= edits && search->steps < STEPS_MAX; deletions++) {
		const size_t insertions = edits - deletions;
		uint32_t matched = matches_before(search, edits, deletions);

		while (lines_match(search, deletions + matched, insertions + matched))
			matched++;
		matches[deletions] = matched;
		if (deletions + matched >= search->before.count && insertions + matched >= search->after.count) {
			*best = deletions;
			return true;
		}
		if (matched > matches[*best])
			*best = deletions;
	}
	return false;
}

static void mark_common(struct candidates *lines, size_t start, size_t end)
{
	for (size_t i = start; i < end; i++)
		lines->text->common[lines->items[i].line] = true;
}

/* Walks a path back to its start, and marks the lines that it has matched. */
static void mark_path(struct search *search, size_t edits, size_t deletions)
{
	for (;; edits--) {
		const size_t first = matches_before(search, edits, deletions), end = search->matches[edits][deletions];

		mark_common(&search->before, deletions + first, deletions + end);
		mark_common(&search->after, edits - deletions + first, edits - deletions + end);
		if (!edits)
			return;
		deletions = deletions_before(search, edits, deletions);
	}
}

static void pass_lines(struct candidates *lines, size_t count)
{
	count = MIN(count, lines->count);
	lines->items += count;
	lines->count -= count;
}

static void run_round(struct search *search)
{
	void *mark = arena_mark();
	size_t edits = 0, deletions;

	while (!extend_paths(search, edits, &deletions) && edits < ROUND_EDITS_MAX && search->steps < STEPS_MAX)
		edits++;
	mark_path(search, edits, deletions);

	const size_t matched = search->matches[edits][deletions];
	pass_lines(&search->before, deletions + matched);
	pass_lines(&search->after, edits - deletions + matched);
	arena_release(mark);
}

struct diff diff_compare(struct bytes before, struct bytes after)
{
	struct diff diff = { split_lines(before), split_lines(after) };

	if (!before.size || !after.size)
		return diff;

	void *mark = arena_mark();
	struct search search = { .before = hash_lines(&diff.before), .after = hash_lines(&diff.after) };
	drop_unmatched(&search.before, search.after);
	drop_unmatched(&search.after, search.before);
	while (search.before.count && search.after.count && search.steps < STEPS_MAX)
		run_round(&search);
	arena_release(mark);
	return diff;
}

/* Moves the hunk's end past the lines that both texts have, and returns how many those are. */
static size_t pass_common(const struct diff *diff, struct diff_hunk *hunk)
{
	size_t count = 0;

	while (hunk->before.end < diff->before.count && diff->before.common[hunk->before.end] &&
	       hunk->after.end < diff->after.count && diff->after.common[hunk->after.end]) {
		hunk->before.end++;
		hunk->after.end++;
		count++;
	}
	return count;
}

static void pass_changed(const struct diff_text *text, struct diff_range *range)
{
	while (range->end < text->count && !text->common[range->end])
		range->end++;
}

static bool is_at_end(const struct diff *diff, const struct diff_hunk *hunk)
{
	return hunk->before.end == diff->before.count && hunk->after.end == diff->after.count;
}

bool diff_next_hunk(const struct diff *diff, struct diff_hunk *hunk)
{
	size_t common = pass_common(diff, hunk);
	if (is_at_end(diff, hunk))
		return false;

	hunk->before.start = hunk->before.end - MIN(common, CONTEXT_LINES);
	hunk->after.start = hunk->after.end - MIN(common, CONTEXT_LINES);

	/* Changes whose context would touch or overlap share a hunk. */
	do {
		pass_changed(&diff->before, &hunk->before);
		pass_changed(&diff->after, &hunk->after);
		common = pass_common(diff, hunk);
	} while (common <= CONTEXT_LINES + CONTEXT_LINES && !is_at_end(diff, hunk));

	const size_t surplus = common - MIN(common, CONTEXT_LINES);
	hunk->before.end -= surplus;
	hunk->after.end -= surplus;
	return true;
}
