#include "git/logins.h"

#include "git/config.h"
#include "util/arena.h"
#include "util/text.h"

/* A token may stand in place of the user's name, so that goes too. Under ssh it is only a name. */
static const char *without_user(const char *url)
{
	const char *host = url ? text_after(url, "https://") : NULL;

	if (!host && !(url && (host = text_after(url, "http://"))))
		return url;

	const char *at = memrchr(host, '@', strcspn(host, "/"));
	return at ? arena_printf("%.*s%s", (int)(host - url), url, at + 1) : url;
}

static bool is_login(const struct git_setting *setting)
{
	return (streq(setting->section, "http") && streq(setting->name, "extraheader")) ||
	       (streq(setting->section, "credential") && streq(setting->name, "helper"));
}

const char *git_without_logins(const char *text)
{
	struct git_settings settings, kept = { 0 };
	bool changed = false;

	if (git_config_parse(bytes_from(text), &settings) < 0)
		return text;

	list_each (setting, settings) {
		struct git_setting bare = *setting;

		bare.subsection = without_user(setting->subsection);
		bare.value = without_user(setting->value);
		changed |= is_login(setting) || bare.subsection != setting->subsection || bare.value != setting->value;
		if (!is_login(setting))
			list_push(&kept, bare);
	}
	return changed ? git_config_spell(kept) : text;
}
