/* Shell completion, from the tables that parse the command line. contrib/completion holds the shells' side. */
#include <stdio.h>

#include "cli/help.h"
#include "cli/sandbox/commands.h"
#include "cli/sandbox/running.h"
#include "cli/sandbox/verbs.h"
#include "policy/load/profiles.h"
#include "sandbox/detached/detached.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

/* The parser's state after the words before the cursor. */
struct position {
	const struct subcommand *command; /* NULL until a word names the command */
	const struct flag *awaiting;      /* the last word is this flag, and its value comes next */
	size_t args, first_arg;           /* the number of arguments, and the index of the first */
	bool flags_ended;
};

static struct flag_groups flags_at(const struct position *position)
{
	const struct subcommand *command = position->command;
	struct flag_groups groups = { 0 };

	if (position->flags_ended)
		return groups;
	list_push(&groups, (struct flag_group){ .flags = command ? command->flags : global_flags });
	list_push(&groups, (struct flag_group){ .flags = help_flags });
	if (!command || command->takes_policy)
		list_push(&groups, (struct flag_group){ .flags = policy_flags() });
	return groups;
}

/* `word` is --NAME, --NAME=VALUE or -L. */
static const struct flag *flag_in(const struct position *position, const char *word)
{
	const struct flag_groups groups = flags_at(position);
	const char *spelled = arena_copy(word, strcspn(word, "="));

	list_each (group, groups)
		list_each (flag, group->flags)
			if (streq(text_after(spelled, "--"), flag->name) ||
			    (flag->letter && streq(spelled, arena_printf("-%c", flag->letter))))
				return flag;
	return NULL;
}

static void step_over(struct position *position, const char *word, size_t index)
{
	const struct flag *flag = flag_in(position, word);

	if (position->awaiting) {
		position->awaiting = NULL;
	} else if (*word == '-' && !position->flags_ended) {
		position->awaiting = flag && flag->value && !strchr(word, '=') ? flag : NULL;
		position->flags_ended = position->command && streq(word, "--");
	} else if (!position->command) {
		position->command = subcommand_find(word);
	} else {
		if (position->args == 0)
			position->first_arg = index;
		position->args++;
		position->flags_ended |= position->command->order == FLAGS_FIRST;
	}
}

static void offer(const char *word, const char *description)
{
	printf("%s\t%s\n", word, description);
}

static void offer_all(struct strings words)
{
	list_each (word, words)
		offer(*word, "");
}

static void offer_flags(const struct position *position)
{
	const struct flag_groups groups = flags_at(position);

	list_each (group, groups)
		list_each (flag, group->flags)
			offer(arena_printf("--%s", flag->name), flag->help);
}

/* A command that takes a verb lists them in its details, one on each indented line. */
static void offer_verbs(const struct subcommand *command)
{
	struct strings lines = strings_split(command->details, "\n");

	list_each (line, lines) {
		const char *gap = strstr(*line + 1, "  ");

		if (**line == ' ' && gap)
			offer(arena_copy(*line + 1, strcspn(*line + 1, " ")), gap + strspn(gap, " "));
	}
}

static void offer_sandboxes(const char *root)
{
	struct strings directories = { 0 }, names = { 0 };
	struct detached_endings endings = { 0 };
	struct runnings runnings = { 0 };

	(void)sandbox_directories(&directories);
	(void)running_list(root, &runnings);
	(void)detached_endings_list(root, &endings);
	list_each (directory, directories)
		list_push(&names, path_name(*directory));
	list_each (running, runnings)
		list_push(&names, running->name);
	list_each (ending, endings)
		list_push(&names, ending->name);
	strings_sort_unique(&names);
	offer_all(names);
}

/* `syntax` is what --help calls the value or argument. */
static void offer_values(const struct call *call, const struct position *position, const char *syntax)
{
	struct strings ids = { 0 };

	if (text_after(syntax, "PATH|") || strings_contain(strings_of("FILE", "PATH", "GLOB", "SOCKET", "ARG"), syntax))
		puts(":files");
	else if (strchr(syntax, '|'))
		offer_all(strings_split(syntax, "|"));
	else if (streq(syntax, "DIR"))
		puts(":directories");
	else if (streq(syntax, "VERB") && position->command)
		offer_verbs(position->command);
	else if (streq(syntax, "NAME"))
		offer_sandboxes(call->globals.root);
	else if (streq(syntax, "ID") && container_list(call->globals.root, &ids) == 0)
		offer_all(ids);
}

static void offer_commands(void)
{
	const struct subcommands commands = commands_all();

	list_each (command, commands)
		offer((*command)->name, (*command)->summary);
}

static void offer_argument(const struct call *call, const struct position *position)
{
	const char *usage = position->command->usage ? position->command->usage : "";
	struct strings names = strings_split(usage, " [].-");

	if (text_ends_with(usage, "CMD...]"))
		printf(":command %zu\n", position->args ? position->first_arg : call->args.count - 1);
	else if (streq(usage, "[COMMAND]") && !position->args)
		offer_commands();
	else if (position->args < names.count)
		offer_values(call, position, names.items[position->args]);
	else if (text_ends_with(usage, "...]"))
		offer_values(call, position, names.items[names.count - 1]);
}

static int complete(struct call *call)
{
	const struct strings words = call->args;
	const char *current = words.items[words.count - 1];
	struct position position = { 0 };

	if (streq(path_name(words.items[0]), TOOL_NAME))
		position.command = subcommand_find("jail");
	for (size_t i = 1; i < words.count - 1; i++)
		step_over(&position, words.items[i], i);

	const struct flag *flag = position.awaiting;
	if (!flag && strchr(current, '='))
		flag = flag_in(&position, current);

	if (flag && streq(flag->name, "profile"))
		offer_all(profile_names());
	else if (flag && streq(flag->value, "NAME") && !streq(flag->name, "name"))
		return 0;
	else if (flag)
		offer_values(call, &position, flag->value ? flag->value : "true|false");
	else if (*current == '-' && !position.flags_ended)
		offer_flags(&position);
	else if (position.command)
		offer_argument(call, &position);
	else
		offer_commands();
	return 0;
}

const struct subcommand complete_command = {
	.name = "complete",
	.usage = "PROGRAM WORD...",
	.summary = "for shells: list what may stand in the last word's place",
	.details = "Prints a word, a tab and a description on each line. The lines \":files\", \":directories\" "
		   "and \":command N\" leave the job to the shell; N counts the words before that command.",
	.order = FLAGS_FIRST,
	.min_args = 2,
	.max_args = ARGS_ANY,
	.run = complete,
};
