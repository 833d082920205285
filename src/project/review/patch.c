#include "project/review/patch.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "project/review/apply.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/program.h"
#include "util/text.h"
#include "util/untrusted.h"

#define BOLD "1"
#define RED "31"
#define GREEN "32"
#define YELLOW "1;33"
#define CYAN "36"

struct printer {
	enum patch_style style;
	bool aside; /* what is printed now is no part of the patch */
};

/* One side of a file's patch. */
struct side {
	unsigned mode; /* as git writes it, or 0 for no file */
	struct bytes content;
	bool too_large;
};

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
	printf("%s%s", printer->aside && printer->style == PATCH_EXACT ? "# " : "", mark);
	if (printer->style == PATCH_EXACT && !printer->aside)
		fwrite(line.data, 1, line.size, stdout);
	else
		print_harmless(line.data, line.size);
	puts(coloured ? "\033[m" : "");
}

static void print_text(const struct printer *printer, const char *colour, char *text)
{
	print_line(printer, colour, "", (struct bytes){ text, strlen(text) });
}

/* Takes the first line off `text`, and gives it without its newline. */
static struct bytes take_line(struct bytes *text)
{
	const char *end = memchr(text->data, '\n', text->size);
	const struct bytes line = { text->data, end ? (size_t)(end - text->data) : text->size };
	const size_t taken = line.size + (end != NULL);

	*text = (struct bytes){ text->data + taken, text->size - taken };
	return line;
}

/* In C's quotes if it needs them, as git has it. */
static const char *quoted(const char *prefix, const char *path)
{
	char *text = arena_alloc(strlen(path) * 4 + 1), *end = text;

	for (const char *at = path; *at;) {
		const size_t length = strchr("\"\\", *at) ? 0 : text_harmless_length(at);

		end = length ? mempcpy(end, at, length) : end + sprintf(end, "\\%03o", (unsigned char)*at);
		at += length ? length : 1;
	}
	return arena_printf(strpbrk(text, " \\") ? "\"%s%s\"" : "%s%s", prefix, text);
}

static void print_whole(const struct printer *printer, struct bytes content, bool added)
{
	size_t count = 0;

	for (struct bytes rest = content; rest.size; take_line(&rest))
		count++;
	print_text(printer, CYAN, arena_printf(added ? "@@ -0,0 +1,%zu @@" : "@@ -1,%zu +0,0 @@", count));
	for (struct bytes rest = content; rest.size;)
		print_line(printer, added ? GREEN : RED, added ? "+" : "-", take_line(&rest));
	if (content.data[content.size - 1] != '\n')
		print_text(printer, NULL, "\\ No newline at end of file");
}

/* Its two inputs are copies in memory, which it gets as its standard input and error, and never a path. */
static int run_diff(struct bytes before, struct bytes after, struct bytes *output)
{
	const struct program diff = { "diff", strings_of("diff", "-a", "-u", "/dev/fd/0", "/dev/fd/2"),
				      .env = strings_of("LC_ALL=C") };
	int status;

	cleanup_fd int first = memory_file(before);
	cleanup_fd int second = memory_file(after);
	cleanup_fd int out = memory_file((struct bytes){ 0 });
	pid_t pid = first < 0 || second < 0 || out < 0 ? -1 : program_start(&diff, (int[]){ first, out, second });
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || lseek(out, 0, SEEK_SET) < 0)
		return fail_errno("run diff");
	if (program_exit_code(status) != 1)
		return fail("diff failed with exit status %d", program_exit_code(status));
	return fd_read_all(out, "the output of diff", SIZE_MAX / 2, output);
}

static const char *colour_of(char mark)
{
	if (mark == '+' || mark == '-')
		return mark == '+' ? GREEN : RED;
	return mark == '@' ? CYAN : NULL;
}

static int print_hunks(const struct printer *printer, struct bytes before, struct bytes after)
{
	struct bytes hunks;

	if (!before.size || !after.size) {
		print_whole(printer, after.size ? after : before, after.size);
		return 0;
	}
	if (run_diff(before, after, &hunks) < 0)
		return -1;

	take_line(&hunks);
	take_line(&hunks);
	while (hunks.size) {
		const char *colour = colour_of(*hunks.data);

		print_line(printer, colour, "", take_line(&hunks));
	}
	return 0;
}

static bool is_binary(const struct side *side)
{
	return side->content.size && memchr(side->content.data, '\0', side->content.size);
}

static int print_file(const struct printer *printer, const char *path, const struct side *before,
		      const struct side *after)
{
	const char *a = quoted("a/", path), *b = quoted("b/", path);
	const bool large = before->too_large || after->too_large;
	const bool same =
		!large && before->content.size == after->content.size &&
		(!before->content.size || !memcmp(before->content.data, after->content.data, before->content.size));

	if (same && before->mode == after->mode)
		return 0;

	print_text(printer, BOLD, arena_printf("diff --git %s %s", a, b));
	if (before->mode != after->mode && before->mode)
		print_text(printer, BOLD,
			   arena_printf("%s mode %o", after->mode ? "old" : "deleted file", before->mode));
	if (before->mode != after->mode && after->mode)
		print_text(printer, BOLD, arena_printf("%s mode %o", before->mode ? "new" : "new file", after->mode));
	if (same)
		return 0;

	a = before->mode ? a : "/dev/null";
	b = after->mode ? b : "/dev/null";
	if (large && printer->style == PATCH_EXACT)
		warning("%s is larger than %d MiB, so the patch only names it", path, PATCH_FILE_SIZE_MAX >> 20);
	if (large || ((is_binary(before) || is_binary(after)) && (printer->style != PATCH_EXACT || printer->aside))) {
		print_text(printer, NULL, arena_printf("Binary files %s and %s differ", a, b));
		return 0;
	}
	print_text(printer, BOLD, arena_printf("--- %s", a));
	print_text(printer, BOLD, arena_printf("+++ %s", b));
	return print_hunks(printer, before->content, after->content);
}

static int read_side(int top, const char *path, const struct stamp *stamp, struct side *side)
{
	*side = (struct side){ 0 };
	if (!S_ISREG(stamp->mode) && !S_ISLNK(stamp->mode))
		return 0;

	side->mode = S_ISLNK(stamp->mode) ? S_IFLNK : S_IFREG | (stamp->mode & S_IXUSR ? 0755 : 0644);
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

/* What a patch has no words for. */
static const char *unspoken(const struct change *change)
{
	const struct stamp *real = &change->real, *kept = &change->kept;
	const mode_t permissions = stamp_permissions(kept), others = S_IWGRP | S_IWOTH;

	if ((real->mode & S_IFMT) == (kept->mode & S_IFMT))
		return stamp_permissions(real) == permissions
			       ? NULL
			       : arena_printf("mode %03o, was %03o", permissions, stamp_permissions(real));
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
	const char *objection = apply_objection(change, &(struct apply_options){ 0 });
	const char *remark = review_is_listed(tree, change) && !change->obstacle ? unspoken(change) : NULL;

	return arena_printf("%s%s%s", quoted("", review_path(review, tree, change)),
			    remark ? arena_printf(" (%s)", remark) : "",
			    objection ? arena_printf(" [%s]", objection) : "");
}

/* The name nearest to the git directory decides, since a branch may be called "logs" too. */
static bool is_dull(const struct review *review, const struct tree *tree, const struct change *change)
{
	const struct strings names = strings_of("objects", "logs", "hooks", "index", "COMMIT_EDITMSG");
	bool dull = false;

	for (; change != tree->changes.items && review_is_git_data(review, tree, change);
	     change = &tree->changes.items[change->parent]) {
		const char *name = path_name(change->path);

		dull = strings_contain(names, name) || (dull && !streq(name, "refs"));
	}
	return dull;
}

bool patch_omits(const struct review *review, const struct tree *tree, const struct change *change)
{
	return !apply_objection(change, &(struct apply_options){ 0 }) &&
	       (!review_is_listed(tree, change) || is_dull(review, tree, change));
}

static int print_change(const struct review *review, const struct tree *tree, const struct change *change,
			enum patch_style style)
{
	const char *path = review_path(review, tree, change), *label = patch_label(review, tree, change);
	const struct printer printer = { style, .aside = review_is_git_data(review, tree, change) };
	const struct side none = { 0 };
	struct side before, after;

	if (!streq(label, quoted("", path)))
		print_text(&(struct printer){ .style = style }, YELLOW, arena_printf("# %s", label));
	if (change->obstacle)
		return 0;
	if (read_side(tree->real, change->path, &change->real, &before) < 0 ||
	    read_side(tree->upper, change->path, &change->kept, &after) < 0)
		return -1;

	if (!before.mode || !after.mode || S_ISLNK(before.mode) == S_ISLNK(after.mode))
		return print_file(&printer, path, &before, &after);
	return print_file(&printer, path, &before, &none) < 0 ? -1 : print_file(&printer, path, &none, &after);
}

int patch_print(const struct review *review, enum patch_style style)
{
	review_each (tree, change, review) {
		void *mark = arena_mark();

		if (!patch_omits(review, tree, change) && print_change(review, tree, change, style) < 0)
			return -1;
		arena_release(mark);
	}
	return 0;
}
