#include "policy/load/first_start.h"

#include "libocispec/record.h"
#include "libocispec/table.h"
#include "util/look.h"

#define RECORD_NAME "agent-runc.json"

static const struct json_field fields[] = {
	JSON_FIELD(first_start, format, "format", .required = true),
	JSON_FIELD(first_start, profile, "profile", .required = true),
	JSON_FIELD(first_start, flags, "flags"),
	JSON_FIELD(first_start, directory, "directory"),
	JSON_FIELD(first_start, marked, "marked"),
};
static const struct json_type type = JSON_OBJECT(first_start, fields);
static const struct record_type record = { &type, .format = 1, JSON_COMPACT, .remedy = "create the container again" };

int first_start_load(const char *bundle, struct first_start *start)
{
	if (record_load(&record, AT_FDCWD, path_join(bundle, RECORD_NAME), start) < 0)
		return -1;
	return 0;
}

int first_start_save(const char *bundle, struct first_start start)
{
	const char *path = path_join(bundle, RECORD_NAME);

	int found = look_status(AT_FDCWD, path, NULL, 0);
	if (found < 0)
		return -1;
	return found ? 0 : record_save(&record, AT_FDCWD, path, &start);
}
