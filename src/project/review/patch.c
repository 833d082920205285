#include "project/review/patch.h"

#include <stdio.h>

#include "project/diff.h"
#include "project/review/apply.h"
#include "project/review/ignored.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"
#include "util/untrusted.h"

#define BOLD "1"
#define RED "31"
#define GREEN "32"
#define YELLOW "1;33"
#define CYAN "36"

struct printer {
	enum patch_style style;
	bool as_comment; /* for git's own files, which a reader should see but "git apply" must not write */
};

static bool prints_raw_bytes(const struct printer *printer)
{
	return printer->style == PATCH_EXACT && !printer->as_comment;
}

static void print_harmless(const char *text, size_t size)
{
	for (size_t at = 0; at < size;) {
		const size_t length = text[at] == '\t' ? 1 : text_harmless_length(text + at);

		if (length)
			fwrite(text + at, 1, length, stdout);
		else
			printf("\\x%02x", (unsigned char)text[at]);
		at += length ? length : 1;
	}
}

static void print_line(const struct printer *printer, const char *colour, const char *mark, struct bytes line)
{
	const bool coloured = colour && printer->style == PATCH_COLOURED;

	if (coloured)
		printf("\033[%sm", colour);
	if (printer->as_comment && printer->style == PATCH_EXACT)
		fputs("# ", stdout);
	fputs(mark, stdout);
	if (prints_raw_bytes(printer))
		fwrite(line.data, 1, line.size, stdout);
	else
		print_harmless(line.data, line.size);
	puts(coloured ? "\033[m" : "");
}

static void print_text(const struct printer *printer, const char *colour, char *text)
{
	print_line(printer, colour, "", (struct bytes){ text, strlen(text) });
}

const char *patch_quoted(const char *prefix, const char *path)
{
	char *text = arena_alloc(strlen(path) * 4 + 1), *end = text;

	for (const char *at = path; *at;) {
		const size_t length = strchr("\"\\", *at) ? 0 : text_harmless_length(at);

		if (length)
			end = mempcpy(end, at, length);
		else
			end += sprintf(end, "\\%03o", (unsigned char)*at);
		at += length ? length : 1;
	}
	return arena_printf(strpbrk(text, " \\") ? "\"%s%s\"" : "%s%s", prefix, text);
}

static void print_diff_line(const struct printer *printer, const char *colour, const char *mark, struct bytes line)
{
	const bool has_newline = line.data[line.size - 1] == '\n';

	print_line(printer, colour, mark, (struct bytes){ line.data, line.size - has_newline });
	if (!has_newline)
		print_text(printer, NULL, "\\ No newline at end of file");
}

/* A patch counts lines from 1, and names an empty range by the line before it. */
static const char *range_text(struct diff_range range)
{
	const size_t count = range.end - range.start;

	if (count == 1)
		return arena_printf("%zu", range.start + 1);
	return arena_printf("%zu,%zu", count ? range.start + 1 : range.start, count);
}

static void print_hunk(const struct printer *printer, const struct diff *diff, const struct diff_hunk *hunk)
{
	size_t old = hunk->before.start, new = hunk->after.start;

	print_text(printer, CYAN, arena_printf("@@ -%s +%s @@", range_text(hunk->before), range_text(hunk->after)));
	while (old < hunk->before.end || new < hunk->after.end) {
		if (old < hunk->before.end && !diff->before.common[old]) {
			print_diff_line(printer, RED, "-", diff_line(&diff->before, old++));
		} else if (!diff->after.common[new]) {
			print_diff_line(printer, GREEN, "+", diff_line(&diff->after, new ++));
		} else {
			print_diff_line(printer, NULL, " ", diff_line(&diff->before, old++));
			new ++;
		}
	}
}

static bool is_binary(const struct patch_side *side)
{
	return side->content.size && memchr(side->content.data, '\0', side->content.size);
}

static bool has_same_content(const struct patch_side *before, const struct patch_side *after)
{
	if (before->too_large || after->too_large || before->content.size != after->content.size)
		return false;
	return !before->content.size || memcmp(before->content.data, after->content.data, before->content.size) == 0;
}

static void print_modes(const struct printer *printer, unsigned before, unsigned after)
{
	if (before && before != after)
		print_text(printer, BOLD, arena_printf("%s mode %o", after ? "old" : "deleted file", before));
	if (after && before != after)
		print_text(printer, BOLD, arena_printf("%s mode %o", before ? "new" : "new file", after));
}

static void print_file(const struct printer *printer, const char *path, const struct patch_side *before,
		       const struct patch_side *after)
{
	const char *a = patch_quoted("a/", path), *b = patch_quoted("b/", path);
	const bool too_large = before->too_large || after->too_large, same = has_same_content(before, after);

	if (same && before->mode == after->mode)
		return;

	print_text(printer, BOLD, arena_printf("diff --git %s %s", a, b));
	print_modes(printer, before->mode, after->mode);
	if (same)
		return;

	a = before->mode ? a : "/dev/null";
	b = after->mode ? b : "/dev/null";
	if (too_large && printer->style == PATCH_EXACT)
		warning("%s is larger than %d MiB, so the patch only names it", path, PATCH_FILE_SIZE_MAX >> 20);
	if (too_large || (!prints_raw_bytes(printer) && (is_binary(before) || is_binary(after)))) {
		print_text(printer, NULL, arena_printf("Binary files %s and %s differ", a, b));
		return;
	}
	print_text(printer, BOLD, arena_printf("--- %s", a));
	print_text(printer, BOLD, arena_printf("+++ %s", b));

	const struct diff diff = diff_compare(before->content, after->content);
	for (struct diff_hunk hunk = { 0 }; diff_next_hunk(&diff, &hunk);)
		print_hunk(printer, &diff, &hunk);
}

/* A patch turns a file into a link, or the reverse, by a deletion and a creation. */
static void print_sides(const struct printer *printer, const char *path, const struct patch_side *before,
			const struct patch_side *after)
{
	const struct patch_side none = { 0 };

	if (before->mode && after->mode && S_ISLNK(before->mode) != S_ISLNK(after->mode)) {
		print_file(printer, path, before, &none);
		before = &none;
	}
	print_file(printer, path, before, after);
}

void patch_print_file(enum patch_style style, const char *path, const struct patch_side *before,
		      const struct patch_side *after)
{
	print_sides(&(struct printer){ .style = style }, path, before, after);
}

int patch_read_side(int top, const char *path, const struct stamp *stamp, struct patch_side *side)
{
	*side = (struct patch_side){ 0 };
	if (!S_ISREG(stamp->mode) && !S_ISLNK(stamp->mode))
		return 0;

	side->mode = stamp_git_mode(stamp);
	if (S_ISLNK(stamp->mode))
		return untrusted_read_link(top, path, &side->content);

	side->too_large = stamp->size > PATCH_FILE_SIZE_MAX;
	if (side->too_large)
		return 0;

	int found = untrusted_read(top, path, PATCH_FILE_SIZE_MAX, &side->content);
	if (!found)
		return fail("%s was removed while the patch was being made; try again", path);
	return found;
}

/* Describes what the patch format cannot express about a change, or returns NULL. */
static const char *remark_on(const struct change *change)
{
	const struct stamp *real = &change->real, *kept = &change->kept;
	const mode_t permissions = stamp_permissions(kept), others = S_IWGRP | S_IWOTH;

	if ((real->mode & S_IFMT) == (kept->mode & S_IFMT)) {
		if (stamp_permissions(real) == permissions)
			return NULL;
		return arena_printf("mode %03o, was %03o", permissions, stamp_permissions(real));
	}
	if (S_ISFIFO(kept->mode))
		return "a new FIFO";
	if (stamp_is_dir(kept))
		return "a new directory";
	if (S_ISREG(kept->mode) && (permissions & others) == others)
		return arena_printf("mode %03o", permissions);
	if (!real->mode || S_ISREG(real->mode) || S_ISLNK(real->mode))
		return NULL;
	return stamp_is_dir(real) ? "a deleted directory" : "a deleted special file";
}

const char *patch_label(const struct review *review, const struct tree *tree, const struct change *change)
{
	const char *objection = change->spared ?: apply_objection(change, &(struct apply_options){ 0 });
	const char *remark = review_is_listed(tree, change) && !change->obstacle ? remark_on(change) : NULL;

	return arena_printf("%s%s%s", patch_quoted("", review_path(review, tree, change)),
			    remark ? arena_printf(" (%s)", remark) : "",
			    objection ? arena_printf(" [%s]", objection) : "");
}

/* Whether a change is to git's objects, logs or the like. Nothing below "refs" is, since a branch may have any name. */
static bool is_git_noise(const struct tree *tree, const struct change *change)
{
	const struct strings names = strings_of("objects", "logs", "hooks", "index", "COMMIT_EDITMSG");
	bool noise = false;

	for (; change != tree->changes.items && change->git_data; change = &tree->changes.items[change->parent]) {
		const char *name = path_name(change->path);

		noise = strings_contain(names, name) || (noise && !streq(name, "refs"));
	}
	return noise;
}

bool patch_omits(const struct tree *tree, const struct change *change)
{
	if (change->spared)
		return tree->changes.items[change->parent].spared;
	if (apply_objection(change, &(struct apply_options){ 0 }))
		return false;
	return change->ignored || !review_is_listed(tree, change) || is_git_noise(tree, change);
}

/* The outermost ignored path that is or holds the change. */
static const struct change *top_of_ignored(const struct tree *tree, const struct change *change)
{
	while (tree->changes.items[change->parent].ignored)
		change = &tree->changes.items[change->parent];
	return change;
}

const char *patch_ignored_words(const struct review *review)
{
	struct strings tops = { 0 }, rule_files = { 0 };
	const struct change *last = NULL;
	size_t count = 0;

	list_each (tree, review->trees)
		list_each (change, tree->changes)
			if (change->differs && !change->ignored && ignored_is_rule_file(change))
				list_push(&rule_files, patch_quoted("", review_path(review, tree, change)));

	review_each (tree, change, review) {
		if (!change->ignored || !patch_omits(tree, change) || !review_is_listed(tree, change))
			continue;

		const struct change *top = top_of_ignored(tree, change);
		if (top != last)
			list_push(&tops, patch_quoted("", review_path(review, tree, top)));
		last = top;
		count++;
	}
	if (!count)
		return NULL;

	const char *warning = arena_printf("; the sandbox changed what is ignored, in %s",
					   strings_summary(rule_files, PATHS_NAMED_MAX));
	return arena_printf("%zu change%s that git ignores, in %s (--ignored shows them)%s", count,
			    count == 1 ? "" : "s", strings_summary(tops, PATHS_NAMED_MAX),
			    rule_files.count ? warning : "");
}

static int print_change(const struct review *review, const struct tree *tree, const struct change *change,
			enum patch_style style)
{
	const char *path = review_path(review, tree, change), *label = patch_label(review, tree, change);
	const struct printer printer = { style, .as_comment = change->git_data };
	struct patch_side before, after;

	if (!streq(label, patch_quoted("", path)))
		print_text(&(struct printer){ .style = style }, YELLOW, arena_printf("# %s", label));
	/* A patch is often pasted somewhere, so it must not quote a secret that the sandbox never saw. */
	if (change->obstacle || (change->spared && !change->kept.mode))
		return 0;
	if (patch_read_side(tree->real, change->path, &change->real, &before) < 0 ||
	    patch_read_side(tree->upper, change->path, &change->kept, &after) < 0)
		return -1;
	if (change->spared)
		before = (struct patch_side){ 0 };

	print_sides(&printer, path, &before, &after);
	return 0;
}

int patch_print(const struct review *review, enum patch_style style)
{
	const char *ignored = patch_ignored_words(review);

	if (ignored)
		print_text(&(struct printer){ .style = style }, YELLOW, arena_printf("# %s", ignored));
	review_each (tree, change, review) {
		void *mark = arena_mark();

		if (!patch_omits(tree, change) && print_change(review, tree, change, style) < 0)
			return -1;
		arena_release(mark);
	}
	return 0;
}
