/*
 * A git configuration often holds a login: in a URL, an HTTP header, a credential helper, a tool's own setting or a
 * comment. A sandbox is shown the configuration without them.
 */
#pragma once

#include "git/config.h"

/*
 * Returns `text` without each login that the configuration `real` also has, so a sandbox still sees those that it set
 * itself. That is `text` itself if there is none, and otherwise has no comments. NULL if either cannot be parsed.
 */
const char *git_without_logins(const char *text, const char *real);

/* The logins in `text`, whose settings are `settings`, in a sorted list for git_setting_hide_logins. */
struct strings git_logins_of(const char *text, struct git_settings settings);

/* Takes these logins out of the subsection and the value. Returns false if the whole setting is one of them. */
bool git_setting_hide_logins(struct git_setting *setting, struct strings logins);

/* Returns a URL or a message without the login of any URL in it. */
const char *git_text_without_logins(const char *text);

bool git_setting_has_login(const struct git_setting *setting);
