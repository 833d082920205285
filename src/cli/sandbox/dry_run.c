#include "cli/sandbox/dry_run.h"

#include <stdio.h>

#include "libocispec/table.h"
#include "linux/mount/options.h"
#include "policy/rules/mounts.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

enum access {
	WRITABLE,
	KEPT,
	TEMPORARY,
	READ_ONLY,
	HIDDEN,
	ACCESS_COUNT
};

static const char *const headings[] = {
	[WRITABLE] = "Writable:",
	[KEPT] = "Writable, and kept in the sandbox:",
	[TEMPORARY] = "Writable, and dropped at exit:",
	[READ_ONLY] = "Read-only:",
	[HIDDEN] = "Hidden:",
};

static bool is_kernel_path(const char *path)
{
	return path_below(path, "/proc") || path_below(path, "/sys") || streq(path, "/dev") || streq(path, "/dev/pts");
}

static void sort_mount(struct strings paths[], const struct jail *jail, const struct oci_mount *mount)
{
	const char *path = mount->destination;

	if (streq(mount->type, "symlink") || is_kernel_path(path) || (streq(path, "/") && jail->config.root->readonly))
		return;

	/* A later mount on the same path hides this one, as with --rw /tmp. */
	if (mounts_at(jail->config.mounts, path) != mount)
		return;

	if (streq(mount->type, MOUNT_TYPE_VIEW) && jail->config.sandbox.guards.reviewed && !mount_is_read_only(mount))
		list_push(&paths[KEPT], path);
	else if (mount_is_bind(mount) || streq(mount->type, MOUNT_TYPE_STATE))
		list_push(&paths[mount_is_read_only(mount) ? READ_ONLY : WRITABLE], path);
	else if (mount_options_parse(mount).layer)
		list_push(&paths[KEPT], path);
	else if (streq(mount->type, "text"))
		list_push(&paths[HIDDEN], arena_printf("%s (replaced)", path));
	else if (mount_is_read_only(mount))
		list_push(&paths[HIDDEN], path);
	else
		list_push(&paths[TEMPORARY],
			  arena_printf("%s (%s)", path, streq(mount->type, "tmpfs") ? "empty" : "copy-on-write"));
}

static void print_paths(const struct jail *jail)
{
	struct strings paths[ACCESS_COUNT] = { 0 };

	list_each (mount, jail->config.mounts)
		sort_mount(paths, jail, mount);
	list_each (path, jail->config.linux.readonly_paths)
		if (!is_kernel_path(*path))
			list_push(&paths[READ_ONLY], *path);
	list_each (path, jail->config.linux.masked_paths)
		if (!is_kernel_path(*path))
			list_push(&paths[HIDDEN], *path);
	list_push(&paths[HIDDEN], arena_printf("the rest of %s, and all else on the host", jail->home));

	for (int access = 0; access < ACCESS_COUNT; access++) {
		if (paths[access].count)
			puts(headings[access]);
		list_each (path, paths[access])
			printf("  %s\n", text_printable(*path));
	}
}

static void print_variables(struct strings env)
{
	struct strings names = { 0 };

	list_each (entry, env)
		list_push(&names, arena_copy(*entry, strcspn(*entry, "=")));
	printf("Variables:\n  %s\n\n", text_printable(strings_join(names, " ")));
}

void jail_print(const struct jail *jail, enum output_format format)
{
	if (format == OUTPUT_TEXT) {
		print_paths(jail);
		print_variables(jail->config.process->env);
	}
	plan_print(&jail->config, jail->changes, format);
}

void jail_print_command(struct strings command)
{
	struct strings words = { 0 };

	list_each (word, command)
		list_push(&words, text_for_shell(*word));
	puts(text_printable(strings_join(words, " ")));
}

static const struct json_field change_fields[] = {
	JSON_FIELD(policy_change, key, "key"),
	JSON_FIELD(policy_change, layer, "layer"),
	JSON_FIELD(policy_change, what, "what"),
};
static const struct json_type change_type = JSON_OBJECT(policy_change, change_fields);

struct report {
	const struct oci_config *config;
	struct policy_changes changes;
};

static const struct json_field report_fields[] = {
	JSON_FIELD_AS(report, config, "config", JSON_POINTER_TO(&oci_config_type)),
	JSON_FIELD_AS(report, changes, "changes", JSON_LIST_OF(&change_type), .always = true),
};
static const struct json_type report_type = JSON_OBJECT(report, report_fields);

static void print_changes(struct policy_changes changes)
{
	struct output_rows rows = { 0 };

	list_push(&rows, strings_of("KEY", "ASKED BY", "CHANGE"));
	list_each (change, changes)
		list_push(&rows, strings_of(change->key, change->layer, change->what));
	output_table(rows);
}

void plan_print(const struct oci_config *config, struct policy_changes changes, enum output_format format)
{
	if (format == OUTPUT_JSON)
		output_json(&report_type, &(struct report){ config, changes }, JSON_PRETTY);
	else if (changes.count > 0)
		print_changes(changes);
	else
		puts("The policy changes nothing: the config runs as written.");
}
