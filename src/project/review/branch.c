#include "project/review/branch.h"

#include <fcntl.h>
#include <grp.h>
#include <stdlib.h>

#include "git/dir.h"
#include "git/index.h"
#include "project/real.h"
#include "project/review/drafts.h"
#include "project/review/patch.h"
#include "util/arena.h"
#include "util/child.h"
#include "util/cleanup.h"
#include "util/copy.h"
#include "util/path.h"
#include "util/program.h"
#include "util/text.h"
#include "util/untrusted.h"

#define TIP "refs/heads/sandbox"
#define FALLBACK_IDENTITY "agent-runc <agent-runc@localhost>"

struct landing {
	const struct review *review;
	const struct tree *project;
	const char *branch;
	const char *working_tree, *git_dir, *common; /* the user's */
	const char *scratch;                         /* our own repository */
	struct strings env;
};

/* `output`, unless it is NULL, gets what git prints. */
static int git(const struct landing *landing, const char *git_dir, struct strings args, struct bytes input,
	       struct bytes *output)
{
	struct program program = {
		.path = "git",
		.args = strings_of("git", "--git-dir", git_dir, "-c", "core.hooksPath=/dev/null", "-c",
				   "core.fsmonitor=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c",
				   "fetch.fsckObjects=true", "-c", "fetch.writeCommitGraph=false", "-c",
				   "protocol.file.allow=always"),
		.env = landing->env,
		.directory = "/",
		.input = input,
	};

	list_append(&program.args, args);
	return program_run(&program, output);
}

/* Runs git in our own repository. Returns the first line that it prints, or NULL. */
static const char *ask_git(const struct landing *landing, struct strings args)
{
	struct bytes output;

	if (git(landing, landing->scratch, args, (struct bytes){ 0 }, &output) < 0)
		return NULL;
	return arena_copy(output.data, strcspn(output.data, "\n"));
}

/* The object id at the start of `text`, or NULL. */
static const char *id_at(const char *text)
{
	const size_t length = strspn(text, "0123456789abcdef");

	return length == 2 * (size_t)GIT_SHA1_SIZE || length == 2 * (size_t)GIT_SHA256_SIZE ? arena_copy(text, length)
											    : NULL;
}

static int find_packed_ref(const struct landing *landing, const char *ref, const char **id)
{
	struct bytes text;
	const int found = review_read_file(landing->review, path_join(landing->common, "packed-refs"), &text);
	const struct strings lines = found > 0 ? strings_split(text.data, "\n") : (struct strings){ 0 };

	list_each (line, lines)
		if (streq(strchr(*line, ' '), arena_printf(" %s", ref)))
			*id = id_at(*line);
	return found < 0 ? -1 : 0;
}

/* Sets *id to the commit of the sandbox's HEAD, or to NULL if its branch has none yet. */
static int find_head(const struct landing *landing, const char **id)
{
	struct bytes text;

	*id = NULL;
	int found = review_read_file(landing->review, path_join(landing->git_dir, "HEAD"), &text);
	if (found > 0 && text_after(text.data, "ref: refs/heads/") && !strstr(text.data, "..")) {
		const char *start = text_after(text.data, "ref: "), *ref = arena_copy(start, strcspn(start, "\n"));

		found = review_read_file(landing->review, path_join(landing->common, ref), &text);
		if (!found)
			return find_packed_ref(landing, ref, id);
	}
	if (found > 0)
		*id = id_at(text.data);
	return *id ? 0 : fail("the HEAD of sandbox %s names no branch or commit", landing->review->sandbox->name);
}

/* Loose objects and packs hold only data. Other files there, such as info/alternates, would steer git. */
static bool is_object_file(const char *path)
{
	if (strspn(path, "0123456789abcdef") == 2 && path[2] == '/')
		return !strchr(path + 3, '/');
	return streq(path_parent(path), "pack") && (text_ends_with(path, ".pack") || text_ends_with(path, ".idx"));
}

static int copy_object(const struct tree *tree, const struct change *change, const char *target)
{
	cleanup_fd int from = untrusted_open_file(tree->upper, change->path);
	if (from < 0 || dir_create(path_parent(target), 0700) < 0)
		return -1;

	cleanup_fd int to = open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return to < 0 || copy_content(from, to) < 0 ? fail_errno("write %s", target) : 0;
}

static int copy_objects(const struct landing *landing)
{
	const char *objects = path_join(landing->common, "objects");

	review_each (tree, change, landing->review) {
		const char *path = path_below(path_join(tree->path, change->path), objects);

		if (path && S_ISREG(change->kept.mode) && is_object_file(path) &&
		    copy_object(tree, change, arena_printf("%s/objects/%s", landing->scratch, path)) < 0)
			return -1;
	}
	return 0;
}

static int write_file(const struct landing *landing, const char *name, const char *text)
{
	return file_replace(AT_FDCWD, path_join(landing->scratch, name), text, strlen(text), 0600);
}

static int make_scratch(const struct landing *landing)
{
	const struct git_settings settings = git_dir_settings(landing->common);
	const bool sha256 = streq(git_config_value(settings, "extensions", NULL, "objectformat"), "sha256");
	struct bytes shallow;

	if (streq(git_config_value(settings, "extensions", NULL, "refstorage"), "reftable"))
		return fail("--branch cannot read a repository that keeps its refs in a reftable");
	if (!ask_git(landing, strings_of("init", "--bare",
					 "--template=", sha256 ? "--object-format=sha256" : "--object-format=sha1")) ||
	    write_file(landing, "objects/info/alternates", arena_printf("%s/objects\n", landing->common)) < 0)
		return -1;

	const int found =
		untrusted_read(AT_FDCWD, path_join(landing->common, "shallow"), GIT_CONFIG_SIZE_MAX, &shallow);
	if (found < 0 || (found && write_file(landing, "shallow", shallow.data) < 0))
		return -1;
	return copy_objects(landing);
}

static bool in_nested_repository(const struct landing *landing, const struct change *change)
{
	const struct tree *tree = landing->project;

	for (; change != tree->changes.items; change = &tree->changes.items[change->parent]) {
		const char *dot_git = path_join(change->path, ".git");

		if (stamp_is_dir(&change->kept) && (faccessat(tree->upper, dot_git, F_OK, AT_SYMLINK_NOFOLLOW) == 0 ||
						    faccessat(tree->real, dot_git, F_OK, AT_SYMLINK_NOFOLLOW) == 0))
			return true;
	}
	return false;
}

static bool is_file(const struct stamp *stamp)
{
	return S_ISREG(stamp->mode) || S_ISLNK(stamp->mode);
}

/* A masked file stays out, since a checkout would overwrite the user's own without a word. */
static bool belongs_in_commit(const struct landing *landing, const struct change *change)
{
	return change->differs && !change->git_data && !change->ignored && !change->masked &&
	       (is_file(&change->kept) || is_file(&change->real)) && !in_nested_repository(landing, change);
}

static void put_text(struct buffer *stream, const char *text)
{
	buffer_put(stream, text, strlen(text));
}

static void put_data(struct buffer *stream, struct bytes data)
{
	put_text(stream, arena_printf("data %zu\n", data.size));
	buffer_put(stream, data.data, data.size);
	put_text(stream, "\n");
}

static const char *path_in_commit(const struct landing *landing, const struct change *change)
{
	return path_below(path_join(landing->project->path, change->path), landing->working_tree);
}

static int put_file(const struct landing *landing, const struct change *change, struct buffer *stream)
{
	const int upper = landing->project->upper;
	const unsigned mode = stamp_git_mode(&change->kept);
	struct bytes content;

	if (S_ISLNK(mode) ? untrusted_read_link(upper, change->path, &content) < 0
			  : untrusted_read(upper, change->path, PATCH_FILE_SIZE_MAX, &content) <= 0)
		return fail_within("%s (commit it in the sandbox, or discard it)", change->path);
	put_text(stream, arena_printf("M %o inline %s\n", mode, patch_quoted("", path_in_commit(landing, change))));
	put_data(stream, content);
	return 0;
}

/* A file that the sandbox made, committed and deleted again has left no trace in the upper directory. */
static int put_vanished_files(const struct landing *landing, const char *head, struct buffer *stream)
{
	const char *prefix = path_below(landing->project->path, landing->working_tree);
	struct bytes ours, added;

	/* Without a commit of the user's to compare with, we cannot tell which files the sandbox added. */
	if (git(landing, landing->git_dir, strings_of("rev-parse", "--verify", "HEAD"), (struct bytes){ 0 }, &ours) < 0)
		return 0;
	if (git(landing, landing->scratch,
		strings_of("log", "-z", "--format=", "--name-only", "--no-renames", "--diff-filter=A", head, "--not",
			   id_at(ours.data)),
		(struct bytes){ 0 }, &added) < 0)
		return -1;

	for (const char *path = added.data; path < added.data + added.size; path += strlen(path) + 1) {
		const char *inside = *prefix ? path_below(path, prefix) : path;

		if (!text_empty(inside) && faccessat(landing->project->upper, inside, F_OK, AT_SYMLINK_NOFOLLOW) < 0 &&
		    faccessat(landing->project->real, inside, F_OK, AT_SYMLINK_NOFOLLOW) < 0)
			put_text(stream, arena_printf("D %s\n", patch_quoted("", path)));
	}
	return 0;
}

static const char *identity(const struct landing *landing)
{
	struct bytes known;

	if (git(landing, landing->git_dir, strings_of("var", "GIT_COMMITTER_IDENT"), (struct bytes){ 0 }, &known) < 0)
		return FALLBACK_IDENTITY;

	const char *end = strchr(known.data, '>');
	return end ? arena_copy(known.data, (size_t)(end - known.data) + 1) : FALLBACK_IDENTITY;
}

/* Deletions come first, since a file may take the place of a directory. */
static int commit_the_rest(const struct landing *landing, const char *head)
{
	struct buffer stream = { 0 };

	put_text(&stream, arena_printf("commit " TIP "\ncommitter %s now\n", identity(landing)));
	put_data(&stream,
		 bytes_from(arena_printf("Add the uncommitted work of sandbox %s\n", landing->review->sandbox->name)));
	if (head) {
		put_text(&stream, arena_printf("from %s\n", head));
		if (put_vanished_files(landing, head, &stream) < 0)
			return -1;
	}
	list_each (change, landing->project->changes)
		if (!is_file(&change->kept) && belongs_in_commit(landing, change))
			put_text(&stream, arena_printf("D %s\n", patch_quoted("", path_in_commit(landing, change))));
	list_each (change, landing->project->changes)
		if (is_file(&change->kept) && belongs_in_commit(landing, change) &&
		    put_file(landing, change, &stream) < 0)
			return -1;
	return git(landing, landing->scratch, strings_of("fast-import", "--quiet", "--date-format=now"), stream.bytes,
		   NULL);
}

static int build_and_fetch(const struct landing *landing)
{
	const char *head, *ref = arena_printf("refs/heads/%s", landing->branch);

	if (find_head(landing, &head) < 0 || make_scratch(landing) < 0)
		return -1;
	if (!ask_git(landing, strings_of("check-ref-format", ref)))
		return fail("\"%s\" is not a valid name for a branch", landing->branch);
	if (commit_the_rest(landing, head) < 0)
		return -1;

	const char *tree = ask_git(landing, strings_of("rev-parse", TIP "^{tree}"));
	const bool is_empty =
		head && streq(tree, ask_git(landing, strings_of("rev-parse", arena_printf("%s^{tree}", head))));
	if (is_empty && !ask_git(landing, strings_of("update-ref", TIP, head)))
		return -1;
	return git(landing, landing->git_dir,
		   strings_of("fetch", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-prune",
			      landing->scratch, arena_printf(TIP ":%s", ref)),
		   (struct bytes){ 0 }, NULL);
}

static int land_as_owner(void *context)
{
	struct landing *landing = context;
	const struct strings passed = strings_of("HOME", "XDG_CONFIG_HOME", "TZ");
	const struct stamp *owner = &landing->project->changes.items->real;

	if (geteuid() != 0 || owner->uid == 0) {
		list_each (name, passed)
			if (getenv(*name))
				list_push(&landing->env, arena_printf("%s=%s", *name, getenv(*name)));
	} else if (setgroups(0, NULL) < 0 || setgid(owner->gid) < 0 || setuid(owner->uid) < 0) {
		return fail_errno("become user %u, who owns the project", owner->uid);
	}
	return build_and_fetch(landing);
}

static int find_repository(struct landing *landing)
{
	const struct sandbox *sandbox = landing->review->sandbox;

	list_each (tree, landing->review->trees)
		if (streq(tree->path, sandbox->record.kept.project) && tree->changes.count)
			landing->project = tree;
	if (sandbox->held || !landing->project)
		return fail("--branch is for a sandbox that has changes from a run with --review, and %s has none",
			    sandbox->name);

	const struct open_directory top = { landing->project->real, landing->project->path };
	if (real_find_repository(top, top.path, &landing->working_tree, &landing->git_dir) < 0)
		return -1;
	if (!landing->git_dir)
		return fail("--branch needs a git repository, and %s is in none", top.path);
	landing->common = git_dir_common(landing->git_dir);
	return 0;
}

int branch_make(const struct review *review, const char *branch, struct branch_outcome *outcome)
{
	struct landing landing = { .review = review, .branch = branch };

	*outcome = (struct branch_outcome){ 0 };
	if (find_repository(&landing) < 0)
		return -1;

	const struct tree *project = landing.project;
	list_each (change, project->changes) {
		if (!belongs_in_commit(&landing, change))
			continue;
		if (change->obstacle)
			return fail("%s: %s; discard it first", change->path, change->obstacle);
		if (change->protected)
			list_push(&outcome->protected, change->path);
		if (change_conflict(change))
			list_push(&outcome->conflicts, change->path);
	}

	/* As a draft, our repository is hidden from running sandboxes, and is cleaned up after an interruption. */
	const char *draft = draft_path("");
	landing.scratch = path_join(project->path, draft);
	if (drafts_remove(project) < 0 || drafts_record(project, strings_of(draft)) < 0)
		return -1;

	const int result = child_call("the process that makes the branch", land_as_owner, &landing);
	const char *cause = arena_strdup(fail_message());
	if (drafts_remove(project) < 0)
		return -1;
	return result < 0 ? fail("cannot make the branch %s: %s", branch, cause) : 0;
}
