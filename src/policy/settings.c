#include "policy/settings.h"

#include "util/path.h"
#include "util/text.h"

bool policy_projects_hold(const struct policy *policy, const char *path)
{
	return path_innermost(policy->projects, path) != NULL;
}

const struct setting *settings_find(struct settings list, const char *text)
{
	const struct setting *found = NULL;

	list_each (setting, list)
		if (streq(setting->text, text))
			found = setting;
	return found;
}

struct strings settings_texts(struct settings list)
{
	struct strings texts = { 0 };

	list_each (setting, list)
		list_push(&texts, setting->text);
	return texts;
}
