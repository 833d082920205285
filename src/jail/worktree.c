/*
 * jail --worktree NAME: the branch NAME in a git worktree beside the project, called PROJECT-NAME. As a sibling it is
 * out of reach of the project's own jails, and relative paths in the project's file mean the same there.
 */
#include "git/dir.h"
#include "jail/jail.h"
#include "policy/load/trust.h"
#include "util/lock.h"
#include "util/look.h"
#include "util/program.h"

struct repository {
	const char *top;    /* the working tree that the user is in */
	const char *common; /* the git directory that all its worktrees share */
	struct strings git; /* the start of each command line */
};

/* No variable of the caller's may lead git to another repository or index. */
static struct strings environment(void)
{
	struct strings env = { 0 };

	for (char **variable = environ; *variable; variable++)
		if (!text_after(*variable, "GIT_") || text_after(*variable, "GIT_CONFIG_"))
			list_push(&env, *variable);
	return env;
}

static int run_git(const struct repository *repository, struct strings args, struct bytes *output)
{
	struct program git = { "git", strings_from(repository->git.items), environment(),
			       .directory = repository->top };

	list_append(&git.args, args);
	return program_run(&git, output);
}

/* A hook, a monitor or a filter may be a script in the project, which a sandbox can have written. */
static int disarm_git(struct repository *repository)
{
	struct bytes names;

	repository->git = strings_of("git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false");
	if (run_git(repository, strings_of("config", "--list", "--name-only"), &names) < 0)
		return -1;

	const struct strings settings = strings_split(names.data, "\n");
	list_each (name, settings)
		if (text_after(*name, "filter.") || (text_after(*name, "hook.") && text_ends_with(*name, ".event")))
			list_append(&repository->git, strings_of("-c", arena_printf("%s=", *name)));
	return 0;
}

/* Two jails may start at once, and git does not wait for its own locks. */
static int add_worktree(struct repository *repository, const char *name, const char *path)
{
	cleanup_fd int lock = lock_directory(repository->common);
	const int exists = lock < 0 ? -1 : look_status(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);

	if (exists != 0)
		return exists;
	if (disarm_git(repository) < 0)
		return -1;
	if (run_git(repository, strings_of("check-ref-format", arena_printf("refs/heads/%s", name)), NULL) < 0)
		return fail("--worktree needs the name of a branch, and git does not take \"%s\"", name);

	const struct strings query = strings_of("show-ref", "--quiet", "--verify", arena_printf("refs/heads/%s", name));
	const struct strings add = run_git(repository, query, NULL) == 0
					   ? strings_of("worktree", "add", "--quiet", path, name)
					   : strings_of("worktree", "add", "--quiet", "-b", name, path);
	if (run_git(repository, add, NULL) < 0)
		return fail_within("make the worktree %s", path);
	notice("made the worktree %s, on the branch %s", path, name);
	return 0;
}

/* A file that git does not track is copied, so that its limits and masks hold in the worktree too. */
static int inherit_policy(const char *main_tree, const char *worktree)
{
	struct bytes theirs, ours;

	if (project_file_read(main_tree, &theirs) < 0 || project_file_read(worktree, &ours) < 0)
		return -1;
	if (!theirs.data)
		return 0;
	if (!ours.data && file_replace(AT_FDCWD, path_join(worktree, PROJECT_FILE), theirs.data, theirs.size, 0644) < 0)
		return -1;

	/* Trust is in one exact content, so a branch with another version of the file gets none. */
	if (!project_is_trusted(main_tree, theirs) || project_is_trusted(worktree, theirs))
		return 0;
	return project_trust(worktree, theirs);
}

const char *jail_worktree(const char *name, const char *state_root, bool may_change)
{
	struct sensitive sensitive = { .state_root = state_root };
	const char *directory = path_real("."), *untrusted_top;
	const char *top = directory ? jail_default_project(directory, &sensitive, &untrusted_top) : NULL;
	struct repository repository = { .top = top };

	if (!repository.top)
		return NULL;

	const char *git_dir = git_dir_of(repository.top);
	if (!git_dir || !git_dir_is_one(git_dir))
		return fail_null("--worktree needs a git repository, and %s is not the top of one", repository.top);
	repository.common = git_dir_common(git_dir);

	const char *main_tree =
		streq(path_name(repository.common), ".git") ? path_parent(repository.common) : repository.top;
	char *path = arena_printf("%s-%s", main_tree, name);
	for (char *slash = path + strlen(main_tree); (slash = strchr(slash, '/'));)
		*slash = '-';
	if (may_change && add_worktree(&repository, name, path) < 0)
		return NULL;

	const char *own = git_dir_of(path);
	if (!may_change && !own)
		return fail_null("a dry run makes no worktree, and %s is not one yet; leave out --worktree", path);
	if (!own || !git_dir_is_worktree(own) || !streq(git_dir_common(own), repository.common) ||
	    !git_dir_points_back(own, path))
		return fail_null("%s is there already, and is no worktree of this repository; choose another name",
				 path);
	return may_change && inherit_policy(main_tree, path) < 0 ? NULL : path;
}
