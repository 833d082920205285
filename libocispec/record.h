/*
 * A record is a JSON file that one version of the runtime stores and a later version reads. Its C struct begins with
 * `uint32_t format`, which the functions here set and check.
 */
#pragma once

#include "libocispec/json.h"

struct record_type {
	const struct json_type *json;
	uint32_t format;
	enum json_style style;
	const char *remedy; /* ends the message about a record that cannot be used */
};

/* Each result below zero comes with a message. */
enum record_result {
	RECORD_OTHER_FORMAT = -3,
	RECORD_DAMAGED = -2,
	RECORD_UNREADABLE = -1,
	RECORD_ABSENT = 0,
	RECORD_LOADED = 1,
};

/* Fills `value`, which is a zeroed struct of that type. */
enum record_result record_load(const struct record_type *type, int at, const char *path, void *value);

/* Replaces the file in one step. Only its owner can read it. */
int record_save(const struct record_type *type, int at, const char *path, void *value);
