#include "guard/survey.h"

#include <fcntl.h>
#include <inttypes.h>

#include "git/dir.h"
#include "guard/plain.h"
#include "guard/walk.h"
#include "guard/walk_memory.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/hash.h"
#include "util/path.h"
#include "util/text.h"

enum {
	MEMORY_FORMAT = 3,
	MEMORY_SIZE_MAX = 256 << 20,
	MEMORY_WORTH_KEEPING = 1024, /* a few dozen directories */
};

/* The search of one tree. */
struct search {
	struct survey *survey;
	const char *tree;
	bool is_project;
	enum survey_time time;
};

/* Large parts of a git directory, in which git looks for no other repository. */
static bool is_git_bulk(const char *name)
{
	return streq(name, "objects") || streq(name, "refs") || streq(name, "logs") || streq(name, "lfs");
}

static bool is_notable(void *context, const char *path, bool directory)
{
	const struct search *search = context;
	const char *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path;

	return streq(name, ".git") || streq(name, "HEAD") || (directory && is_git_bulk(name)) ||
	       (search->is_project && classifier_names(&search->survey->classifier, path, directory));
}

static enum walk_step note_git(struct survey *survey, const char *path, bool directory)
{
	const char *name = path_name(path), *parent = path_parent(path);

	/* Even an unfinished one: "git init" would keep what it holds. */
	if (streq(name, ".git"))
		list_push(directory ? &survey->git_dirs : &survey->git_pointers, path);
	if (streq(name, "HEAD") && !streq(path_name(parent), ".git") && git_dir_is_one(parent))
		list_push(&survey->git_dirs, parent);

	/* Only under ".git", where no working tree can be. Anything else could be dressed up to hide one. */
	bool bulk = is_git_bulk(name) &&
		    (streq(path_name(parent), ".git") || (git_dir_holds_submodules(parent) && git_dir_is_one(parent)));
	return bulk ? WALK_SKIP : WALK_ENTER;
}

static enum walk_step visit(void *context, const char *relative, unsigned char type, bool notable)
{
	const struct search *search = context;
	struct survey *survey = search->survey;
	const char *path = path_join(search->tree, relative);

	if (type == DT_LNK)
		list_push(&survey->links, path);
	if (type == DT_SOCK)
		list_push(&survey->sockets, path);
	if (!notable)
		return WALK_ENTER;

	unsigned classes = search->is_project ? classify(&survey->classifier, relative, type == DT_DIR) : 0;
	if (classes && strchr(relative, '/'))
		classes &= ~classify(&survey->classifier, path_below(path_parent(path), search->tree), true);

	/* In a project within this one, `unprotect` starts from that one's top. */
	if (classes & GUARD_PROTECTED && !survey_is_unprotected(survey, path))
		list_push(&survey->protected, path);
	if (classes & (GUARD_MASKED | GUARD_SECRET))
		list_push(classes & GUARD_MASKED ? &survey->masked : &survey->secrets, path);
	return classes & GUARD_EXEMPT ? WALK_SKIP : note_git(survey, path, type == DT_DIR);
}

static bool unlock(struct survey *survey, const char *path)
{
	struct stat status;

	cleanup_fd int fd = plain_open(path, O_PATH | O_DIRECTORY);
	if (fd < 0 || fstat(fd, &status) < 0 || plain_chmod(fd, status.st_mode | S_IRUSR | S_IXUSR) < 0)
		return false;
	list_push(&survey->unlocked, (struct survey_unlocked){ path, status.st_mode });
	return true;
}

static enum walk_step blocked(void *context, const char *relative, enum walk_obstacle obstacle)
{
	const struct search *search = context;
	struct survey *survey = search->survey;
	const char *path = *relative ? path_join(search->tree, relative) : search->tree;

	if (obstacle == WALK_DENIED && search->time == SURVEY_AFTER && unlock(survey, path))
		return WALK_ENTER;
	if (!*relative)
		return fail("it cannot be listed; run chmod u+rx on it");

	list_push(obstacle == WALK_DENIED ? &survey->denied : &survey->too_deep, path);
	return WALK_SKIP;
}

static void leave(void *context, const char *relative, uint64_t inode)
{
	const struct search *search = context;

	if (search->survey->guards->reviewed && search->time == SURVEY_BEFORE)
		census_add(&search->survey->directories, search->tree, relative, inode);
}

static uint64_t key_of(void *context, const char *relative)
{
	return census_key(((const struct search *)context)->tree, relative);
}

/* It only saves time, so a failure to keep it is none of the search. */
static void remember(const char *file, struct bytes before, struct bytes after)
{
	bool same = before.size == after.size && !memcmp(before.data, after.data, after.size);

	if (!same && after.size >= MEMORY_WORTH_KEEPING && dir_create(path_parent(file), 0700) == 0)
		(void)file_replace(AT_FDCWD, file, after.data, after.size, 0600);
}

static int search_tree(struct search *search)
{
	const struct oci_guards *guards = search->survey->guards;
	const bool reviewed = guards->reviewed;
	const size_t most = search->time == SURVEY_AFTER ? 0 : SURVEY_DIRECTORIES_MAX;
	const struct walker walker = { search, is_notable, visit, blocked, most, leave, reviewed ? key_of : NULL };
	const uint64_t key = hash_text(search->survey->classifier.fingerprint + search->is_project, search->tree);
	const char *file = arena_printf("%s/walks/%016" PRIx64 "%s.v%d", guards->store, key, reviewed ? "-keys" : "",
					MEMORY_FORMAT);
	struct bytes before = { 0 };

	cleanup_fd int root = plain_open(search->tree, O_PATH | O_DIRECTORY);
	if (root < 0)
		return search->time == SURVEY_AFTER && errno == ENOENT ? 0 : -1;

	(void)file_read(AT_FDCWD, file, MEMORY_SIZE_MAX, &before);
	struct bytes after = before;
	if (walk_tree(root, &walker, &after) < 0)
		return fail_within("search %s for files to guard", search->tree);
	if (search->time != SURVEY_BEFORE)
		remember(file, before, after);
	else if (reviewed)
		walk_memory_collect_keys(after, &search->survey->paths);
	return 0;
}

int survey_take(struct survey *survey, const struct oci_guards *guards, enum survey_time time)
{
	struct strings *const lists[] = { &survey->secrets,      &survey->masked, &survey->protected, &survey->git_dirs,
					  &survey->git_pointers, &survey->links,  &survey->too_deep,  &survey->denied };

	*survey = (struct survey){ .guards = guards };
	if (classifier_init(&survey->classifier, &guards->globs) < 0)
		return -1;

	list_each (tree, guards->trees) {
		struct search search = { survey, *tree, strings_contain(guards->projects, *tree), time };

		if (time == SURVEY_AFTER && strings_contain(guards->frozen, *tree))
			continue;
		if (search_tree(&search) < 0)
			return -1;
		if (streq(path_name(*tree), ".git"))
			list_push(&survey->git_dirs, *tree);
	}
	array_each (list, lists)
		strings_sort_unique(*list);
	return 0;
}

void survey_relock(const struct survey *survey)
{
	for (size_t i = survey->unlocked.count; i-- > 0;) {
		cleanup_fd int fd = plain_open(survey->unlocked.items[i].path, O_PATH | O_DIRECTORY);

		if (fd >= 0)
			(void)plain_chmod(fd, survey->unlocked.items[i].mode);
	}
}

bool survey_is_unprotected(const struct survey *survey, const char *path)
{
	const struct globs unprotect = survey->classifier.unprotect;
	const char *project = guarded_project_of(survey->guards, path);

	return unprotect.count && project &&
	       globs_cover(unprotect, path_below(path, project), plain_type(path) == S_IFDIR);
}
