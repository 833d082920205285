#include "cli/help.h"

#include <seccomp.h>

enum {
	PAGE_WIDTH = 80,
	COMMAND_COLUMN = 14,
	FLAG_COLUMN = 30,
};

static const struct flag help_table[] = { { 0, flag_switch, "help", 'h', NULL, "print this help" } };
const struct flags help_flags = FLAGS(help_table);

/* Prints `text` from the cursor, which is at `column`, and indents further lines to that column. */
static void print_wrapped(const char *text, int column)
{
	struct strings words = strings_split(text, " ");
	int used = column;

	list_each (word, words) {
		if (used > column && used + 1 + (int)strlen(*word) > PAGE_WIDTH) {
			printf("\n%*s", column, "");
			used = column;
		}
		used += printf("%s%s", used > column ? " " : "", *word);
	}
	putchar('\n');
}

/* Each line is a paragraph, but indented ones stay together and as they are. */
static void print_paragraphs(const char *text)
{
	const struct strings lines = strings_split(text, "\n");

	list_each (line, lines) {
		if (line == lines.items || **line != ' ' || *line[-1] != ' ')
			putchar('\n');
		if (**line == ' ')
			puts(*line);
		else
			print_wrapped(*line, 0);
	}
}

static void print_entry(const char *term, const char *text, int column)
{
	int used = printf("  %s", term);

	if (used + 2 > column) {
		putchar('\n');
		used = 0;
	}
	printf("%*s", column - used, "");
	print_wrapped(text, column);
}

static void print_flags(struct flags flags)
{
	list_each (flag, flags) {
		const char *letter = flag->letter ? arena_printf("-%c, ", flag->letter) : "    ";
		const char *value = flag->value ? arena_printf(" %s", flag->value) : "";

		print_entry(arena_printf("%s--%s%s", letter, flag->name, value), flag->help, FLAG_COLUMN);
	}
}

static void print_policy_flags(void)
{
	puts("\nPolicy flags (repeat one to give a list):");
	print_flags(policy_flags());
}

void help_print_overview(const char *overview, struct command_groups groups)
{
	puts("Usage: agent-runc [GLOBAL FLAGS] [POLICY FLAGS] COMMAND [FLAGS] [ARGUMENTS]");
	print_paragraphs(overview);

	list_each (group, groups) {
		printf("\n%s:\n", group->heading);
		list_each (command, *group->commands)
			print_entry((*command)->name, (*command)->summary, COMMAND_COLUMN);
	}

	puts("\nGlobal flags:");
	print_flags(global_flags);
	print_flags(help_flags);
	print_policy_flags();
	puts("\nSee \"agent-runc COMMAND --help\" for a command's own flags.");
}

const char *help_usage(const struct subcommand *command)
{
	return arena_printf("%s%s%s%s", command->name, command->flags.count ? " [FLAGS]" : "",
			    command->usage ? " " : "", command->usage ? command->usage : "");
}

void help_print_command(const struct subcommand *command)
{
	printf("Usage: agent-runc %s\n", help_usage(command));
	print_paragraphs(command->details);

	puts("\nFlags:");
	print_flags(command->flags);
	print_flags(help_flags);
	if (command->takes_policy)
		print_policy_flags();
}

const char *help_seccomp_version(void)
{
	const struct scmp_version *version = seccomp_version();

	return arena_printf("%u.%u.%u", version->major, version->minor, version->micro);
}

/* Docker reads "NAME version N" from the first line. */
int help_print_version(void)
{
	printf("agent-runc version %s\nspec: %s\nlibseccomp: %s\n", PACKAGE_VERSION, OCI_VERSION,
	       help_seccomp_version());
	return 0;
}
