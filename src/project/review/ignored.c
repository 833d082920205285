#include "project/review/ignored.h"

#include "git/dir.h"
#include "git/index.h"
#include "project/glob.h"
#include "project/real.h"
#include "project/review/layer.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

struct rule {
	struct glob glob;
	bool negated;
	const char *directory; /* the host path to which the pattern is relative */
	const struct rule *weaker;
};

struct repository {
	const char *working_tree, *git_dir;
	struct strings ignored; /* relative to the working tree */
};

/* What holds for the files in one directory. */
struct scope {
	const struct rule *rules;
	struct repository *repository; /* or NULL */
};

bool ignored_is_rule_file(const struct change *change)
{
	if (change->git_data)
		return text_ends_with(change->path, "info/exclude");
	return streq(path_name(change->path), ".gitignore");
}

/* A file or a line that cannot be read ignores nothing. */
static void add_rules(const struct review *review, const char *file, const char *directory, struct scope *scope)
{
	struct bytes text;

	if (review_read_file(review, file, &text) <= 0)
		return;

	const struct strings lines = strings_split(text_past_byte_order_mark(text.data), "\r\n");
	list_each (line, lines) {
		struct rule rule = { .negated = **line == '!', .directory = directory, .weaker = scope->rules };

		if (**line != '#' && glob_parse(*line + rule.negated, &rule.glob) == 0)
			scope->rules = arena_copy(&rule, sizeof(rule));
	}
}

static struct scope scope_of_repository(const struct review *review, const char *working_tree, const char *git_dir)
{
	struct scope scope = { .repository = arena_new(struct repository) };

	*scope.repository = (struct repository){ .working_tree = working_tree, .git_dir = git_dir };
	add_rules(review, path_join(git_dir_common(git_dir), "info/exclude"), working_tree, &scope);
	return scope;
}

/* Adds the rules of each directory from the top of the working tree down to `directory`. */
static void add_rules_down_to(const struct review *review, const char *directory, struct scope *scope)
{
	if (scope->repository && !streq(directory, scope->repository->working_tree))
		add_rules_down_to(review, path_parent(directory), scope);
	add_rules(review, path_join(directory, ".gitignore"), directory, scope);
}

static bool rules_ignore(const struct rule *rule, const char *host_path, bool directory)
{
	for (; rule; rule = rule->weaker) {
		struct glob glob = rule->glob;

		if (globs_match((struct globs){ &glob, 1, 1 }, path_below(host_path, rule->directory), directory))
			return !rule->negated;
	}
	return false;
}

/* The rules of a repository do not reach into another one inside it. */
static struct scope scope_below(const struct review *review, const char *host_path, struct scope scope)
{
	const char *git_dir = git_dir_of(host_path);

	if (git_dir)
		scope = scope_of_repository(review, host_path, git_dir);
	add_rules(review, path_join(host_path, ".gitignore"), host_path, &scope);
	return scope;
}

/* Leaves in the repository's list only the paths that the user's index or the sandbox's has. */
static void keep_tracked(const struct review *review, struct repository *repository)
{
	strings_sort_unique(&repository->ignored);

	struct strings tracked = git_index_filter(repository->git_dir, repository->ignored);
	list_each (tree, review->trees) {
		const char *layer = sandbox_layer_path(review->sandbox->path, tree->path);
		const char *rest = path_below(repository->git_dir, tree->path);

		if (rest)
			tracked = strings_union(
				tracked,
				git_index_filter(path_clean(arena_printf("%s/" LAYER_UPPER "/%s", layer, rest)),
						 repository->ignored));
	}
	repository->ignored = tracked;
}

static int mark_tree(const struct review *review, struct tree *tree)
{
	struct scope *scopes = arena_alloc(tree->changes.count * sizeof(*scopes));
	struct change *changes = tree->changes.items;
	const char *working_tree, *git_dir;

	if (real_find_repository((struct open_directory){ tree->real, tree->path }, tree->path, &working_tree,
				 &git_dir) < 0)
		return -1;
	if (git_dir)
		scopes[0] = scope_of_repository(review, working_tree, git_dir);
	add_rules_down_to(review, tree->path, &scopes[0]);

	for (size_t i = 1; i < tree->changes.count; i++) {
		struct change *change = &changes[i];
		const char *host_path = path_join(tree->path, change->path);
		const bool directory = stamp_is_dir(change->kept.mode ? &change->kept : &change->real);
		const struct scope scope = scopes[change->parent];

		change->ignored = changes[change->parent].ignored ||
				  (!change->git_data && rules_ignore(scope.rules, host_path, directory));
		scopes[i] = scope;
		if (change->ignored && scope.repository)
			list_push(&scope.repository->ignored, path_below(host_path, scope.repository->working_tree));
		if (directory && !change->ignored && !change->git_data)
			scopes[i] = scope_below(review, host_path, scope);
	}

	for (size_t i = 0; i < tree->changes.count; i++) {
		struct repository *repository = scopes[i].repository;

		if (repository && (i == 0 || repository != scopes[changes[i].parent].repository))
			keep_tracked(review, repository);
		if (repository && changes[i].ignored)
			changes[i].ignored = !strings_sorted_contain(
				repository->ignored,
				path_below(path_join(tree->path, changes[i].path), repository->working_tree));
	}
	return 0;
}

int ignored_mark(struct review *review)
{
	list_each (tree, review->trees)
		if (tree->changes.count > 1 && !tree->changes.items->git_data && mark_tree(review, tree) < 0)
			return -1;
	return 0;
}
