#include "git/harmless.h"

#include <ctype.h>

#include "git/logins.h"
#include "util/text.h"

/*
 * To remove or rename a section, git takes any line that starts with "[" for a header, and before 2.40.1 it split
 * lines at 1,024 bytes (CVE-2023-29007). A "[" inside a long value could thus become a header on the host.
 */
enum {
	LINE_LENGTH_MAX = 1000,
	TEXT_LENGTH_MAX = 400, /* quoting can double a value */
};

/* The lists hold the names of remotes, and are sorted. */
struct judge {
	const struct git_repository *repository;
	struct strings existing; /* the real file says where these are */
	struct strings added;    /* these get a harmless URL */
	struct strings held;     /* the change of their URL is held */
	bool has_login_for_any_host;
};

/* "HELPER::" and an unknown scheme name a program, and a host that starts with a dash is an option to ssh. */
static bool is_plain_url(const struct judge *judge, const char *value)
{
	static const char *const schemes[] = { "https://", "http://", "ssh://",     "git://",    "file://",
					       "ftp://",   "ftps://", "git+ssh://", "ssh+git://" };

	/* The user's next fetch would send that login to a host of the sandbox's choice. */
	if (judge->has_login_for_any_host && (text_after(value, "http") || text_after(value, "ftp")))
		return false;
	for (const char *byte = value; *byte; byte++)
		if (iscntrl((unsigned char)*byte))
			return false;
	if (*value == '-' || strstr(value, "::") || strstr(value, "//-") || strstr(value, "@-") || strstr(value, "[-"))
		return false;
	array_each (scheme, schemes)
		if (text_after(value, *scheme))
			return true;
	return !strstr(value, "://");
}

static bool is_remote(const struct judge *judge, const char *name)
{
	return strings_sorted_contain(judge->existing, name) || strings_sorted_contain(judge->added, name);
}

/* Git takes an unknown name for a path, and runs the hooks there. For a pull request from a fork, gh writes a URL. */
static bool is_upstream(const struct judge *judge, const char *value)
{
	const bool has_host = value[strcspn(value, ":/")] == ':' && !text_after(value, "file:");

	return streq(value, ".") || is_remote(judge, value) || (has_host && is_plain_url(judge, value));
}

static bool is_working_tree(const struct judge *judge, const char *value)
{
	const struct git_repository *repository = judge->repository;

	return repository->is_working_tree && repository->is_working_tree(repository->context, value);
}

/* This leaves out "!command", and any path. */
static bool is_word(__attribute__((unused)) const struct judge *judge, const char *value)
{
	return !value[strspn(value, "abcdefghijklmnopqrstuvwxyz0123456789")];
}

static bool leaves_working_tree(const struct judge *judge, const char *value)
{
	return judge->repository->nested || streq(value, "false");
}

/* What is harmless in the project's own repository. In a nested one, every change of a listed key is. */
enum scope {
	ANY_CHANGE,
	FIRST_VALUE,     /* setting a key that has no value yet */
	WITH_NEW_REMOTE, /* setting a key of a remote that does not exist yet */
	NESTED_ONLY,
};

static const struct rule {
	const char *key;
	enum scope scope;
	bool (*accepts)(const struct judge *judge, const char *value); /* NULL accepts any value */
} rules[] = {
	{ "branch.*.description", ANY_CHANGE, NULL },
	{ "branch.*.merge", ANY_CHANGE, NULL },
	{ "branch.*.pushremote", ANY_CHANGE, is_upstream },
	{ "branch.*.rebase", ANY_CHANGE, NULL },
	{ "branch.*.remote", ANY_CHANGE, is_upstream },

	{ "remote.*.fetch", ANY_CHANGE, NULL },
	{ "remote.*.mirror", WITH_NEW_REMOTE, NULL },
	{ "remote.*.tagopt", ANY_CHANGE, NULL },
	{ "remote.*.url", WITH_NEW_REMOTE, is_plain_url },

	/* What init and clone write. */
	{ "core.bare", FIRST_VALUE, leaves_working_tree },
	{ "core.filemode", ANY_CHANGE, NULL },
	{ "core.ignorecase", FIRST_VALUE, NULL },
	{ "core.logallrefupdates", FIRST_VALUE, NULL },
	{ "core.precomposeunicode", FIRST_VALUE, NULL },
	{ "core.repositoryformatversion", ANY_CHANGE, NULL },
	{ "core.sharedrepository", NESTED_ONLY, NULL },
	{ "core.symlinks", FIRST_VALUE, NULL },
	{ "core.worktree", NESTED_ONLY, is_working_tree },
	{ "extensions.objectformat", FIRST_VALUE, is_word },
	{ "extensions.refstorage", FIRST_VALUE, is_word },
	{ "extensions.relativeworktrees", ANY_CHANGE, NULL },
	{ "receive.denynonfastforwards", FIRST_VALUE, NULL },
	{ "user.email", NESTED_ONLY, NULL },
	{ "user.name", NESTED_ONLY, NULL },

	/* Sparse checkouts and partial clones. */
	{ "core.sparsecheckout", ANY_CHANGE, NULL },
	{ "core.sparsecheckoutcone", ANY_CHANGE, NULL },
	{ "extensions.partialclone", ANY_CHANGE, is_remote },
	{ "extensions.worktreeconfig", ANY_CHANGE, NULL },
	{ "index.sparse", ANY_CHANGE, NULL },
	{ "remote.*.partialclonefilter", ANY_CHANGE, NULL },
	{ "remote.*.promisor", ANY_CHANGE, NULL },

	{ "submodule.active", ANY_CHANGE, NULL },
	{ "submodule.alternateerrorstrategy", ANY_CHANGE, NULL },
	{ "submodule.alternatelocation", ANY_CHANGE, NULL },
	{ "submodule.recurse", NESTED_ONLY, NULL },
	{ "submodule.*.active", ANY_CHANGE, NULL },
	{ "submodule.*.branch", ANY_CHANGE, NULL },
	{ "submodule.*.update", ANY_CHANGE, is_word },
	{ "submodule.*.url", ANY_CHANGE, is_plain_url },

	/* What gh, git-lfs and VS Code write. */
	{ "branch.*.gh-merge-base", ANY_CHANGE, NULL },
	{ "branch.*.vscode-merge-base", ANY_CHANGE, NULL },
	{ "lfs.repositoryformatversion", ANY_CHANGE, NULL },
	{ "lfs.*.access", ANY_CHANGE, is_word },
	{ "lfs.*.locksverify", ANY_CHANGE, NULL },
	{ "remote.*.gh-resolved", ANY_CHANGE, NULL },
};

static const struct rule *rule_for(const struct git_setting *key)
{
	array_each (rule, rules)
		if (git_setting_is(key, rule->key))
			return rule;
	return NULL;
}

static bool is_in_scope(const struct judge *judge, const struct git_change *change, enum scope scope)
{
	if (judge->repository->nested || scope == ANY_CHANGE)
		return true;
	if (scope == WITH_NEW_REMOTE)
		return !strings_sorted_contain(judge->existing, change->key->subsection);
	return scope == FIRST_VALUE && !change->old.count;
}

static bool is_url(const struct git_setting *key)
{
	return git_setting_is(key, "remote.*.url");
}

/* A remote's other settings stay with its URL. */
static bool may_change_remote(const struct judge *judge, const struct git_change *change)
{
	const char *name = change->key->subsection;

	/* A URL in config.worktree would be added to those that the remote has in the common file. */
	if (judge->repository->per_worktree)
		return false;

	/* A remote that is named like a URL or a path would take the pushes that are meant for that place. */
	if (is_url(change->key))
		return !strchr(name, ':') && !strchr("./~", *name);
	return !strings_sorted_contain(judge->held, name) && (is_remote(judge, name) || !change->new.count);
}

static bool may_become_header(const char *text)
{
	return text && strlen(text) > TEXT_LENGTH_MAX && strchr(text, '[');
}

static bool is_harmless(const struct judge *judge, const struct git_change *change)
{
	const struct rule *rule = rule_for(change->key);

	if (!rule || !is_in_scope(judge, change, rule->scope))
		return false;
	if (streq(change->key->section, "remote") && !may_change_remote(judge, change))
		return false;

	/* A login is hidden only while the real file has it, so its removal is held too. */
	list_each (setting, change->old)
		if (git_setting_has_login(setting))
			return false;

	list_each (setting, change->new) {
		if (git_setting_has_login(setting) || may_become_header(setting->subsection) ||
		    may_become_header(setting->value))
			return false;
		if (rule->accepts && !(setting->value && rule->accepts(judge, setting->value)))
			return false;
	}
	return true;
}

/* Without a URL in its key, a header or a helper that spells out a password serves every host. */
static bool is_login_for_any_host(const struct git_setting *setting)
{
	if (git_setting_is(setting, "credential.helper"))
		return setting->value && strstr(setting->value, "password=");
	return git_setting_is(setting, "http.extraheader") && git_setting_has_login(setting);
}

void git_judge_changes(const struct git_repository *repository, struct git_changes changes)
{
	struct judge judge = { .repository = repository };

	list_each (setting, repository->settings)
		if (is_url(setting) || git_setting_is(setting, "remote.*.pushurl") ||
		    git_setting_is(setting, "remote.*.vcs"))
			list_push(&judge.existing, setting->subsection);
	strings_sort_unique(&judge.existing);
	list_each (setting, repository->settings)
		judge.has_login_for_any_host |= is_login_for_any_host(setting);

	list_each (change, changes) {
		if (!is_url(change->key))
			continue;
		change->is_harmless = is_harmless(&judge, change);
		if (change->is_harmless)
			list_push(&judge.added, change->key->subsection);
		else
			list_push(&judge.held, change->key->subsection);
	}
	strings_sort_unique(&judge.added);
	strings_sort_unique(&judge.held);

	list_each (change, changes)
		if (!is_url(change->key))
			change->is_harmless = is_harmless(&judge, change);
}

/* A continued line could hide a header from us, and a second header on a line is hidden from git's own editing. */
bool git_layout_is_harmless(const char *text)
{
	size_t length = 0;
	char previous = '\n'; /* the last byte that is not a blank */

	for (const char *byte = text; *byte; byte++) {
		const bool ends_line = *byte == '\n' || text_after(byte, "\r\n");

		length = ends_line ? 0 : length + 1;
		if (ends_line && previous == '\\')
			return false;
		if (*byte == '[' && (previous == ']' || length > LINE_LENGTH_MAX))
			return false;
		if (!ends_line && *byte != '\t' && iscntrl((unsigned char)*byte))
			return false;
		if (*byte != ' ' && *byte != '\t')
			previous = *byte;
	}
	return previous != '\\';
}
