/* Finds the files that a git configuration makes git run or obey. */
#include "git/config.h"
#include "util/arena.h"
#include "util/text.h"

/* A word may be a command itself, as in: sh -c 'node "tools/check.js"' */
enum {
	QUOTING_DEPTH_MAX = 3
};

#define SEPARATORS " \t\n;&|<>()`"

/* The keys whose value is a command or a program, from git-config(1) and git-lfs-config(5). */
/* clang-format off */
static const char *const command_keys[] = {
	"browser.*.cmd", "browser.*.path", "core.alternaterefscommand", "core.askpass", "core.editor", "core.fsmonitor",
	"core.gitproxy", "core.pager", "core.sshcommand", "credential.helper", "credential.*.helper", "diff.external",
	"diff.*.command", "diff.*.textconv", "difftool.*.cmd", "difftool.*.path", "filter.*.clean", "filter.*.process",
	"filter.*.smudge", "gc.recentobjectshook", "gpg.program", "gpg.*.defaultkeycommand", "gpg.*.program",
	"guitool.*.cmd", "hook.*.command", "imap.tunnel", "instaweb.httpd", "interactive.difffilter", "lfs.*.clean",
	"lfs.*.path", "lfs.*.smudge", "man.*.cmd", "man.*.path", "merge.*.driver", "mergetool.*.cmd",
	"mergetool.*.path", "pager.*", "remote.*.receivepack", "remote.*.uploadpack", "sendemail.cccmd",
	"sendemail.headercmd", "sendemail.sendmailcmd", "sendemail.smtpserver", "sendemail.tocmd", "sendemail.*.cccmd",
	"sendemail.*.headercmd", "sendemail.*.sendmailcmd", "sendemail.*.smtpserver", "sendemail.*.tocmd",
	"sequence.editor", "tar.*.command", "trailer.*.cmd", "trailer.*.command", "uploadpack.packobjectshook",
};

/* The keys whose value is a command only after a "!". */
static const char *const bang_keys[] = { "alias.*", "alias.*.command", "submodule.*.update" };

static const char *const script_extensions[] = {
	".awk", ".bash", ".cjs", ".fish", ".jar", ".js", ".lua", ".mjs", ".mts", ".php", ".pl", ".ps1", ".py", ".rb",
	".sed", ".sh", ".tcl", ".ts", ".zsh",
};
/* clang-format on */

static const char *command_of(const struct git_setting *setting)
{
	const char *after_bang = text_after(setting->value, "!");

	array_each (key, bang_keys)
		if (git_setting_is(setting, *key))
			return after_bang;
	array_each (key, command_keys)
		if (git_setting_is(setting, *key))
			return after_bang ?: setting->value;
	return NULL;
}

static bool looks_like_file(const char *word)
{
	if (strstr(word, "://") || text_ends_with(word, "/") || text_ends_with(word, "."))
		return false;
	array_each (extension, script_extensions)
		if (text_ends_with(word, *extension))
			return true;
	return strchr(word, '/');
}

/* Copies the shell word at `text` to `word`, without its quoting. Returns the end of the word in `text`. */
static const char *read_word(const char *text, char *word)
{
	char quote = '\0';

	for (; *text && (quote || !strchr(SEPARATORS, *text)); text++) {
		const bool escapes =
			*text == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\$`", text[1])));

		if (escapes)
			*word++ = *++text;
		else if (*text == quote)
			quote = '\0';
		else if (!quote && (*text == '"' || *text == '\''))
			quote = *text;
		else
			*word++ = *text;
	}
	*word = '\0';
	return text;
}

/* `after_substitution` says that the word directly follows a command substitution. */
static void add_word(struct strings *programs, const char *word, bool after_substitution)
{
	const char *equals = strchr(word, '=');

	/* The path in --option=PATH or NAME=PATH is the value. */
	if (equals && !memchr(word, '/', (size_t)(equals - word)))
		word = equals + 1;
	if (!looks_like_file(word))
		return;

	word = arena_strdup(word);
	list_push(programs, word);

	/* In $ROOT/check.sh and $(git rev-parse --show-toplevel)/check.sh, the start is most likely the project. */
	const char *slash = strchr(word, '/');
	if (slash && (*word == '$' || (after_substitution && slash == word)))
		list_push(programs, slash + 1);
}

static void add_command(struct strings *programs, const char *command, int depth)
{
	char *word = arena_alloc(strlen(command) + 1);

	for (const char *at = command + strspn(command, SEPARATORS); *at; at += strspn(at, SEPARATORS)) {
		const bool after_substitution = at > command && strchr(")`", at[-1]);

		at = read_word(at, word);
		add_word(programs, word, after_substitution);
		if (depth < QUOTING_DEPTH_MAX && strpbrk(word, SEPARATORS))
			add_command(programs, word, depth + 1);
	}
}

/* Git runs these without a shell, so a space in the value is part of the path. */
static bool names_one_program(const struct git_setting *setting)
{
	return streq(setting->name, "program") || streq(setting->name, "path") || streq(setting->name, "askpass");
}

struct git_named_files git_config_named_files(struct git_settings settings)
{
	struct git_named_files files = { 0 };

	list_each (setting, settings) {
		if (text_empty(setting->value))
			continue;

		const char *command = command_of(setting);
		if (git_setting_is(setting, "core.hookspath"))
			list_push(&files.hook_directories, setting->value);
		else if (git_setting_is_include(setting))
			list_push(&files.includes, setting->value);
		else if (command && names_one_program(setting))
			add_word(&files.programs, command, false);
		else if (command)
			add_command(&files.programs, command, 1);
	}
	strings_sort_unique(&files.programs);
	return files;
}
