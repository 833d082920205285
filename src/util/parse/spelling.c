#include "util/parse/spelling.h"

#include <ctype.h>
#include <sys/param.h>

enum {
	COMPARED_MAX = 32
};

/* Counts insertions and deletions only, so that an abbreviation is nearer to its word than to an unrelated short one.
 */
static size_t edit_distance(const char *a, const char *b)
{
	size_t a_length = strnlen(a, COMPARED_MAX), b_length = strnlen(b, COMPARED_MAX);
	size_t edits[COMPARED_MAX + 1][COMPARED_MAX + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j)
				edits[i][j] = i + j;
			else if (tolower((unsigned char)a[i - 1]) == tolower((unsigned char)b[j - 1]))
				edits[i][j] = edits[i - 1][j - 1];
			else
				edits[i][j] = 1 + MIN(edits[i - 1][j], edits[i][j - 1]);
		}
	}
	return edits[a_length][b_length];
}

const char *spelling_nearest(const char *typed, struct strings words)
{
	const char *nearest = NULL;
	size_t fewest = SIZE_MAX;

	list_each (word, words) {
		const size_t edits = *typed && text_after(*word, typed) ? 0 : edit_distance(typed, *word);
		const bool is_near = 3 * edits <= strnlen(typed, COMPARED_MAX) + strnlen(*word, COMPARED_MAX);

		if (is_near && edits < fewest) {
			fewest = edits;
			nearest = *word;
		}
	}
	return nearest;
}
