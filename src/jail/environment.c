/* An allowlist, since any variable may hold a key. */
#include <stdlib.h>

#include "jail/steps.h"
#include "util/arena.h"

/* clang-format off */
static const char *const passed[] = {
	/* The user, and how they like their text */
	"USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "TZ", "EDITOR", "VISUAL", "PAGER",
	"LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_MONETARY", "LC_NUMERIC", "LC_TIME",
	"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL", "EMAIL",
	/* The terminal */
	"TERM", "TERMINFO", "COLORTERM", "TERM_PROGRAM", "NO_COLOR", "FORCE_COLOR", "CLICOLOR",
	/* Where toolchains are */
	"PATH", "ASDF_DIR", "ASDF_DATA_DIR", "CONDA_PREFIX", "GOROOT", "JAVA_HOME", "NVM_DIR",
	"PYENV_ROOT", "PYENV_VERSION", "RBENV_ROOT", "RBENV_VERSION", "RUSTUP_HOME",
	"RUSTUP_TOOLCHAIN", "VIRTUAL_ENV", "VOLTA_HOME",
};
/* clang-format on */

void jail_add_environment(struct jail *jail)
{
	struct strings *env = &jail->config.process->env;

	array_each (name, passed) {
		const char *value = getenv(*name);

		if (value)
			list_push(env, arena_printf("%s=%s", *name, value));
	}

	list_push(env, arena_printf("HOME=%s", jail->home_as_named));
	list_push(env, "AGENT_RUNC_JAIL=1");
}
