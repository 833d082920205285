/* fill TEMPLATE: print a man page, with each @NAME@ in it filled in from the tables that --help uses. */
#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>

#include "cli/help.h"
#include "cli/sandbox/commands.h"
#include "policy/load/keys.h"
#include "policy/load/profiles.h"
#include "util/arena.h"
#include "util/text.h"

/* Escapes the text, so that roff reads no request in it and keeps its hyphens and quotes plain. */
static void print_text(const char *text)
{
	for (; *text; text++) {
		switch (*text) {
		case '\\':
			printf("\\e");
			break;
		case '-':
			printf("\\-");
			break;
		case '\'':
			printf("\\(aq");
			break;
		default:
			putchar(*text);
		}
	}
}

static void print_line(const char *text)
{
	printf("\\&");
	print_text(text);
	putchar('\n');
}

static void print_paragraphs(const char *text)
{
	struct strings lines = strings_split(text, "\n");
	bool verbatim = false;

	list_each (line, lines) {
		if (verbatim && **line != ' ')
			puts(".fi");
		if (line != lines.items && !(verbatim && **line == ' '))
			puts(".PP");
		if (!verbatim && **line == ' ')
			puts(".nf");
		verbatim = **line == ' ';
		print_line(*line);
	}
	if (verbatim)
		puts(".fi");
}

static void print_term(const char *name, const char *value)
{
	printf(".TP\n\\fB");
	print_text(name);
	printf("\\fR%s\\fI", value ? " " : "");
	print_text(value ? value : "");
	puts("\\fR");
}

static void print_sentence(const char *phrase)
{
	print_line(arena_printf("%c%s.", toupper((unsigned char)*phrase), phrase + 1));
}

static void print_flags(struct flags flags)
{
	list_each (flag, flags) {
		const char *letter = flag->letter ? arena_printf("-%c, ", flag->letter) : "";

		print_term(arena_printf("%s--%s", letter, flag->name), flag->value);
		print_line(flag->help);
	}
}

static void print_overview(void)
{
	print_paragraphs(commands_overview);
}

static void print_commands(void)
{
	const struct subcommands commands = commands_all();

	list_each (command, commands) {
		printf(".SS ");
		print_line(help_usage(*command));
		print_paragraphs((*command)->details);
		print_flags((*command)->flags);
	}
}

static void print_global_flags(void)
{
	print_flags(global_flags);
	print_flags(help_flags);
}

static void print_policy_flags(void)
{
	print_flags(policy_flags());
}

static void print_jail_details(void)
{
	print_paragraphs(subcommand_find("jail")->details);
}

static void print_jail_flags(void)
{
	print_flags(subcommand_find("jail")->flags);
}

static void print_keys(void)
{
	static const struct {
		enum key_trait trait;
		const char *words;
	} traits[] = {
		{ KEY_FILES_ONLY, "It cannot be given as a flag or annotation." },
		{ KEY_NOT_PROJECT, "A project's file cannot set it." },
		{ KEY_JAIL_ONLY, "It is for the jail only." },
		{ KEY_LOCKED, "Under lockdown nothing loosens it." },
	};

	list_each (key, policy_keys) {
		print_term(key->name, policy_key_is_list(key) ? arena_printf("[%s, ...]", key->syntax) : key->syntax);
		print_sentence(key->help);
		array_each (each, traits)
			if (key->traits & each->trait)
				print_line(each->words);
	}
}

/* A placeholder stands either for text within a line, or for whole lines that a function prints. */
static const struct placeholder {
	const char *name, *text;
	void (*print)(void);
} placeholders[] = {
	{ "@version@", .text = PACKAGE_VERSION },
	{ "@confdir@", .text = PROFILES_SYSTEM_PATH },
	{ "@pkgdatadir@", .text = PKGDATADIR },
	{ "@overview@\n", .print = print_overview },
	{ "@commands@\n", .print = print_commands },
	{ "@global-flags@\n", .print = print_global_flags },
	{ "@policy-flags@\n", .print = print_policy_flags },
	{ "@jail-details@\n", .print = print_jail_details },
	{ "@jail-flags@\n", .print = print_jail_flags },
	{ "@keys@\n", .print = print_keys },
};

/* Prints the next placeholder or character of the template, and returns the rest. */
static const char *print_next(const char *rest)
{
	array_each (placeholder, placeholders) {
		if (!text_after(rest, placeholder->name))
			continue;
		if (placeholder->print)
			placeholder->print();
		else
			print_text(placeholder->text);
		return rest + strlen(placeholder->name);
	}
	putchar(*rest);
	return rest + 1;
}

int main(int argc, char **argv)
{
	struct bytes template;

	if (argc != 2 || file_read(AT_FDCWD, argv[1], 1 << 20, &template) < 0) {
		(void)fprintf(stderr, "%s\n", argc != 2 ? "usage: fill TEMPLATE" : fail_message());
		return 1;
	}
	for (const char *rest = template.data; *rest;)
		rest = print_next(rest);
	return fflush(stdout) != 0 || ferror(stdout);
}
