#include "libocispec/record.h"

enum record_result record_load(const struct record_type *type, int at, const char *path, void *value)
{
	const uint32_t *format = value;
	struct bytes text;

	int found = file_read_optional(at, path, JSON_SIZE_MAX, &text);
	if (found < 0)
		return RECORD_UNREADABLE;
	if (!found)
		return RECORD_ABSENT;

	if (json_decode(type->json, text, value) < 0) {
		fail_record("%s is damaged (%s); %s", path, fail_message(), type->remedy);
		return RECORD_DAMAGED;
	}
	if (*format != type->format) {
		fail_record("%s is stored in format %u, and this version reads %u; use the version that made it, or %s",
			    path, *format, type->format, type->remedy);
		return RECORD_OTHER_FORMAT;
	}
	return RECORD_LOADED;
}

int record_save(const struct record_type *type, int at, const char *path, void *value)
{
	uint32_t *format = value;

	*format = type->format;
	struct bytes text = json_encode(type->json, value, type->style);
	if (text.size > JSON_SIZE_MAX)
		return fail("%s would be larger than the limit of %d bytes", path, JSON_SIZE_MAX);
	return file_replace(at, path, text.data, text.size, 0600);
}
