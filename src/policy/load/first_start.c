#include "policy/load/first_start.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "libocispec/table.h"
#include "util/fail.h"
#include "util/path.h"

#define RECORD_NAME "agent-runc.json"

enum {
	RECORD_FORMAT = 1
};

static const struct json_field fields[] = {
	JSON_FIELD(first_start, format, "format", .required = true),
	JSON_FIELD(first_start, profile, "profile", .required = true),
	JSON_FIELD(first_start, flags, "flags"),
	JSON_FIELD(first_start, directory, "directory"),
	JSON_FIELD(first_start, marked, "marked"),
};
static const struct json_type type = JSON_OBJECT(first_start, fields);

int first_start_load(const char *bundle, struct first_start *start)
{
	const char *path = path_join(bundle, RECORD_NAME);

	if (json_load(&type, AT_FDCWD, path, start) < 0)
		return errno == ENOENT ? 0 : -1;
	if (start->format != RECORD_FORMAT)
		return fail("%s has format %u, which this version cannot read; create the container again", path,
			    start->format);
	return 0;
}

int first_start_save(const char *bundle, struct first_start start)
{
	const char *path = path_join(bundle, RECORD_NAME);

	if (file_exists(path))
		return 0;

	start.format = RECORD_FORMAT;
	struct bytes text = json_encode(&type, &start, JSON_COMPACT);
	return file_replace(AT_FDCWD, path, text.data, text.size, 0600);
}
