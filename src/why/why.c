#include "why/why.h"

#include <stdio.h>

#include "net/url.h"
#include "project/scan.h"
#include "sandbox/info.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"
#include "why/host.h"

#define PROTECTED_BECAUSE "the host would execute or trust it"

enum {
	/* The search for other names of guarded files stops here, so that an answer is quick in any project. */
	DIRECTORIES_MAX = 20000
};

/* Returns the last value of one of the four keys that take patterns which covers a path of the project, or NULL. */
static const struct oci_setting *glob_covering(const struct question *question, const char *key, const char *path,
					       mode_t type)
{
	const struct oci_setting *last = NULL;

	list_each (setting, question->policy->info.settings) {
		if (!streq(setting->key, key))
			continue;

		const char *in_project = path_below(setting->value, question->policy->info.project);
		struct glob glob;

		if (glob_parse(in_project ? path_join("/", in_project) : setting->value, &glob) < 0)
			continue;
		glob.folds_case = !text_after(key, "un");
		if (globs_cover((struct globs){ &glob, 1, 1 }, path, S_ISDIR(type)))
			last = setting;
	}
	return last;
}

static void explain_guard(const struct question *question, const char *key, const char *path, mode_t type,
			  const char *built_in)
{
	const struct oci_setting *setting = glob_covering(question, key, path, type);

	if (setting)
		say_setting(setting);
	else
		say_cause("%s (built in)", built_in);
	say_flag(question, false, arena_printf("un%s", key), glob_quote(path) ?: path);
}

static int judge_path(const struct question *question, const char *top, const char *path, struct stat *status,
		      struct verdict *verdict)
{
	const struct oci_info_file *policy = question->policy;
	const bool has_state = !question->inside && policy->tree_state;
	const struct strings git_configs = question->inside ? (struct strings){ 0 } : policy->git_configs;
	struct scan scan = { .directories_max = DIRECTORIES_MAX };
	static struct judge judge;

	cleanup_fd int directory = open(top, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (directory < 0)
		return fail_errno("open the project %s", top);

	cleanup_fd int state = has_state ? open(policy->tree_state, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	if (judge_init(&judge, (struct open_directory){ directory, top }, &policy->globs) < 0 ||
	    tracked_load(&judge.tracked, judge.top, state) < 0 || scan_settings(&judge, git_configs) < 0 ||
	    scan_project(&judge, &scan) < 0)
		return -1;

	if (fstatat(directory, path, status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0)
		*status = (struct stat){ .st_mode = S_IFREG };
	*verdict = verdict_with_hard_links(&judge, verdict_of(&judge, path, status->st_mode & S_IFMT), status);

	/* Inside there is only git's index to say that a secret's name is public, but a masked file shows as empty. */
	if (question->inside && (verdict->traits & (TRAIT_SECRET | TRAIT_UNMASKED)) == TRAIT_SECRET && !status->st_size)
		verdict->guard = GUARD_MASKED;
	return 0;
}

/* `path` is relative to `top`, which is the project as we see it. */
static int explain_in_project(const struct question *question, const char *top, const char *path)
{
	const struct oci_setting *mode = setting_of(question, "project-mode");
	const char *shown = *path ? path_join(top, path) : top;
	struct verdict verdict;
	struct stat status;

	if (judge_path(question, top, path, &status, &verdict) < 0)
		return -1;

	/* A plain bind has a mount on each guarded file that exists, and nothing guards a new one. */
	const bool direct = streq(mode->value, "direct");
	if (direct && !status.st_nlink)
		verdict.guard = GUARD_NONE;

	if (verdict.guard == GUARD_MASKED) {
		say_outcome("%s is masked: the sandbox never sees what the real file holds.", shown);
		explain_guard(question, "mask", path, status.st_mode,
			      "its name, or another that it has, is a secret's");
	} else if (streq(mode->value, "read-only")) {
		say_outcome("%s is read-only, like all of the project.", shown);
		say_setting(mode);
		say_flag(question, true, "project-mode", "write");
	} else if (verdict.guard == GUARD_PROTECTED && direct) {
		say_outcome("%s is protected: the sandbox cannot change the real file.", shown);
		explain_guard(question, "protect", path, status.st_mode, PROTECTED_BECAUSE);
	} else if (verdict.guard == GUARD_PROTECTED) {
		say_outcome(
			"%s is protected: a change to it does not reach the real project unless the user applies it%s.",
			shown, verdict_goes_by_content(verdict) ? ", or it is harmless" : "");
		explain_guard(question, "protect", path, status.st_mode, PROTECTED_BECAUSE);
	} else if (streq(mode->value, "review")) {
		say_outcome("%s is writable, and changes wait for \"agent-runc sandbox apply\".", shown);
		say_setting(mode);
		say_flag(question, true, "project-mode", "write");
	} else {
		say_outcome("%s is writable.", shown);
		say_setting(glob_covering(question, "unprotect", path, status.st_mode) ?:
				    glob_covering(question, "unmask", path, status.st_mode) ?: mode);
		say_flag(question, false, "protect", glob_quote(path) ?: path);
	}
	return 0;
}

static const struct place {
	const char *word, *outcome;
	const char *key; /* that would give more */
} places[] = {
	{ PLACE_WRITABLE, "is the host's, and is writable", NULL },
	{ PLACE_READ_ONLY, "is the host's, and is read-only", "rw" },
	{ PLACE_KEPT, "is not the host's: what is written there is kept in the sandbox", "ro" },
	{ PLACE_SCRATCH, "is not the host's: it is scratch space, which is writable and dropped at exit", "ro" },
	{ PLACE_HIDDEN, "is hidden: the sandbox cannot see the host's, nor write there", "ro" },
	{ PLACE_OWN, "is not the host's, but is made for the sandbox", NULL },
};

static void explain_elsewhere(const struct question *question, const char *path, const struct json_pair *mount)
{
	const struct oci_setting *listed = NULL, *root = setting_of(question, "root");

	list_each (setting, question->policy->info.settings)
		if ((streq(setting->key, "ro") || streq(setting->key, "rw")) && streq(setting->value, mount->key))
			listed = setting;

	if (streq(mount->value, PLACE_IMAGE)) {
		say_outcome("%s is the image's, whose files are %s.", path, root->value);
		say_setting(root);
		say_flag(question, false, "root", streq(root->value, "read-only") ? "ephemeral" : "read-only");
		return;
	}
	array_each (place, places) {
		if (!streq(place->word, mount->value))
			continue;
		say_outcome("%s %s.", path, place->outcome);
		if (listed)
			say_setting(listed);
		else
			say_cause("what the sandbox has at %s (%s)", mount->key, root->layer);
		if (place->key)
			say_flag(question, streq(place->key, "rw"), place->key, path);
	}
}

static int keep_walking(const struct path_step *step, void *context)
{
	(void)step, (void)context;
	return 0;
}

static int explain_path(const struct question *question, const char *text)
{
	const struct oci_info *info = &question->policy->info;
	const char *here = path_real("."), *top = question->inside ? info->destination : info->project, *path;
	const struct json_pair *mount = NULL;

	if (!here)
		return -1;

	/* A path that leads through a closed directory is taken as it is written. */
	const char *absolute = *text == '/' ? text : path_join(here, text);
	if (path_walk(absolute, keep_walking, NULL, &path) < 0)
		path = path_clean(absolute);

	list_each (place, question->policy->places)
		if (path_below(path, place->key) && (!mount || path_below(place->key, mount->key)))
			mount = place;
	if (info->project && path_below(path, top))
		return explain_in_project(question, top, path_below(path, top));
	if (!mount)
		return fail("the sandbox's " INFO_FILE " is damaged");
	explain_elsewhere(question, path, mount);
	return 0;
}

/* Returns HOST[:PORT] if `subject` is a URL, and else NULL. A password in the URL is dropped. */
static const char *host_of_url(const char *subject)
{
	const char *scheme_end = strstr(subject, "://");

	if (!scheme_end)
		return NULL;

	const char *start = scheme_end + strlen("://"), *authority = arena_copy(start, strcspn(start, "/?#"));
	const char *at = strrchr(authority, '@'), *host = at ? at + 1 : authority;
	const bool has_port = strchr(strrchr(host, ']') ?: host, ':');

	if (!has_port && text_after(subject, "http://"))
		return arena_printf("%s:%d", host, HTTP_PORT);
	if (!has_port && text_after(subject, "ssh://"))
		return arena_printf("%s:22", host);
	return host;
}

static bool looks_like_host(const char *subject)
{
	if (strchr(subject, '/') || *subject == '.' || look_status(AT_FDCWD, subject, NULL, AT_SYMLINK_NOFOLLOW) > 0)
		return false;
	return strpbrk(subject, ".:") || streq(subject, "localhost");
}

int why_print(const struct oci_info_file *policy, const char *subject, bool inside)
{
	const struct question question = { policy, inside };
	const char *in_url = host_of_url(subject);
	struct pattern host;

	if (!*subject)
		return fail("why needs a path or a host, and got an empty word");
	if (in_url || looks_like_host(subject)) {
		if (pattern_parse(in_url ?: subject, &host) < 0)
			return fail("%s; for a file, write ./NAME", arena_strdup(fail_message()));
		if (host.kind == PATTERN_SUBDOMAINS)
			return fail("why takes one host, and not a wildcard");
		explain_host(&question, &host);
	} else if (explain_path(&question, subject) < 0) {
		return -1;
	}
	if (inside)
		puts("Only the user can change this, from outside the sandbox.");
	return 0;
}

int why_load_own(struct oci_info_file *policy)
{
	static const char path[] = INFO_DIRECTORY "/" INFO_FILE;
	int found = look_status(AT_FDCWD, path, NULL, 0);

	*policy = (struct oci_info_file){ 0 };
	if (found > 0 && json_load(&oci_info_file_type, AT_FDCWD, path, policy) < 0)
		return -1;
	return found;
}
