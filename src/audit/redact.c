#include "audit/redact.h"

#include <ctype.h>

static bool is_name_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || byte == '-';
}

const char *redact_assignment(const char *text)
{
	for (const char *equals = strchr(text, '='); equals; equals = strchr(equals + 1, '=')) {
		const char *name = equals;

		while (name > text && is_name_byte(name[-1]))
			name--;
		if (name < equals && !text_after(name, "--"))
			return arena_printf("%.*s=...", (int)(equals - text), text);
	}
	return text;
}

struct variable {
	const char *entry, *value;
	size_t length; /* of the value */
};
struct variables LIST(struct variable);

static void add_variables(struct variables *variables, struct strings env)
{
	list_each (entry, env) {
		const char *equals = strchr(*entry, '=');
		size_t length = equals ? strlen(equals + 1) : 0;

		if (length >= REDACT_VALUE_MIN)
			list_push(variables, (struct variable){ *entry, equals + 1, length });
	}
}

static const struct variable *longest_at(struct variables variables, const char *text)
{
	const struct variable *longest = NULL;

	list_each (variable, variables)
		if (*variable->value == *text && !strncmp(text, variable->value, variable->length) &&
		    (!longest || variable->length > longest->length))
			longest = variable;
	return longest;
}

static const char *name_values(const char *word, struct variables variables)
{
	char named[REDACT_WORD_MAX];
	size_t used = 0;

	while (*word && used < sizeof(named)) {
		const struct variable *variable = longest_at(variables, word);
		if (!variable) {
			named[used++] = *word++;
			continue;
		}

		named[used++] = '$';
		for (const char *name = variable->entry; *name != '=' && used < sizeof(named); name++)
			named[used++] = *name;
		word += variable->length;
	}
	return arena_printf("%.*s%s", (int)used, named, *word ? "..." : "");
}

struct strings redact_command(struct strings args, struct strings env)
{
	struct variables variables = { 0 };
	struct strings words = { 0 };

	add_variables(&variables, env);
	add_variables(&variables, strings_from((const char *const *)environ));
	list_each (arg, args) {
		if (words.count == REDACT_WORDS_MAX) {
			list_push(&words, "...");
			break;
		}

		/* The program's name is not redacted, although SHELL or _ may have it as their value. */
		struct variables sought = words.count ? variables : (struct variables){ 0 };
		list_push(&words, redact_assignment(name_values(*arg, sought)));
	}
	return words;
}
