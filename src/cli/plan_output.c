#include "cli/plan_output.h"

#include <stdio.h>

#include "libocispec/table.h"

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
