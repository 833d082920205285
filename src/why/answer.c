#include "why/answer.h"

#include <stdarg.h>
#include <stdio.h>

#include "util/arena.h"
#include "util/text.h"

void say(const char *label, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	printf("%s%s\n", label, text_printable(arena_vprintf(format, args)));
	va_end(args);
}

void say_setting(const struct oci_setting *setting)
{
	say_cause("%s=%s (%s)", setting->key, setting->value, setting->layer);
}

const struct oci_setting *setting_of(const struct question *question, const char *key)
{
	static const struct oci_setting none = { "", "", NULL };
	const struct oci_setting *last = &none;

	list_each (setting, question->policy->info.settings)
		if (streq(setting->key, key))
			last = setting;
	return last;
}

void say_flag(const struct question *question, bool locked, const char *key, const char *value)
{
	if (locked && setting_of(question, "profile")->layer)
		say_change("start without lockdown, and with --%s %s", key, text_for_shell(value));
	else
		say_change("start with --%s %s", key, text_for_shell(value));
}
