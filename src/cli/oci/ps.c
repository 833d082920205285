#include "cli/command.h"
#include "libocispec/table.h"
#include "util/program.h"

struct options {
	enum output_format format;
};

static const struct flag flags[] = {
	FLAG_AS(flag_format, options, format, "format", 'f', "table|json", "json is an array of process ids"),
};

static int compare_pids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

static int run_ps(const char *const *ps_options, struct strings *lines)
{
	struct program ps = {
		.path = "ps",
		.args = strings_of("ps"),
		.env = strings_from((const char *const *)environ),
	};
	struct bytes output;

	if (streq(*ps_options, "--"))
		ps_options++;
	if (!*ps_options)
		list_push(&ps.args, "-ef");
	list_append(&ps.args, strings_from(ps_options));

	if (program_run(&ps, &output) < 0)
		return -1;
	*lines = strings_split(output.data, "\n");
	return 0;
}

/* Whether this line of ps's output is about one of `pids`, which must be sorted. */
static bool is_about(const char *line, size_t pid_column, struct pids pids)
{
	struct strings cells = strings_split(line, " ");
	uint64_t number;

	return pids.count > 0 && pid_column < cells.count &&
	       text_to_number(cells.items[pid_column], INT_MAX, &number) &&
	       bsearch(&(pid_t){ (pid_t)number }, pids.items, pids.count, sizeof(pid_t), compare_pids);
}

static int print_table(const char *const *ps_options, struct pids pids)
{
	struct strings lines;

	if (run_ps(ps_options, &lines) < 0)
		return -1;

	int column = lines.count ? flag_choose("PID", strings_split(lines.items[0], " ")) : -1;
	if (column < 0)
		return fail("the output of ps has no PID column; add one to its options");

	list_each (line, lines)
		if (line == lines.items || is_about(*line, (size_t)column, pids))
			puts(text_printable(*line));
	return 0;
}

static int list_processes(struct call *call, struct container *container)
{
	const struct options *options = call->options;
	struct pids pids = { 0 };

	if (cgroup_processes(&container->record.cgroup, &pids) < 0)
		return -1;
	if (pids.count > 0)
		qsort(pids.items, pids.count, sizeof(pid_t), compare_pids);

	if (options->format == OUTPUT_TEXT)
		return print_table(call->args.items + 1, pids);
	output_json(JSON_LIST_OF(&json_i32), &pids, JSON_COMPACT);
	return 0;
}

const struct subcommand ps_command = {
	.name = "ps",
	.usage = "ID [PS OPTION...]",
	.summary = "list the processes in a container",
	.details = "Runs the host's ps, with -ef or the options given, and keeps the lines about the container. "
		   "Process ids are the host's.",
	COMMAND_FLAGS(options, flags),
	.order = FLAGS_FIRST,
	.min_args = 1,
	.max_args = ARGS_ANY,
	.run_on = list_processes,
};
