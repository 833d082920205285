/* What the answers about hosts and about paths share. Each answer gives an outcome, a cause and a remedy. */
#pragma once

#include "libocispec/info.h"
#include "util/fail.h"

struct question {
	const struct oci_info_file *policy;
	bool inside;
};

/* Prints one line of an answer. */
void say(const char *label, const char *format, ...) PRINTF_LIKE(2);

#define say_outcome(...) say("", __VA_ARGS__)
#define say_cause(...) say("  decided by:   ", __VA_ARGS__)
#define say_change(...) say("  to change it: ", __VA_ARGS__)

/* Names a setting as the cause. */
void say_setting(const struct oci_setting *setting);

/* Names a flag as the remedy. `locked` says that lockdown does not let that key be loosened. */
void say_flag(const struct question *question, bool locked, const char *key, const char *value);

/* Returns the last value of a key, or a setting with no layer if the key has none. */
const struct oci_setting *setting_of(const struct question *question, const char *key);
