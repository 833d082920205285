/* Host names. Wherever one comes from (a policy, a DNS query, a TLS hello), it is parsed here, once. */
#pragma once

#include "util/common.h"

enum {
	HOST_NAME_LENGTH_MAX = 253,
	HOST_LABEL_LENGTH_MAX = 63,
};

/* Lower case, with no final dot: labels of letters, digits, '-' and '_', the last of them not a number. */
struct host_name {
	char text[HOST_NAME_LENGTH_MAX + 1];
};

/* `text` need not end in a NUL. A bad name records no failure message. */
bool host_name_parse(const char *text, size_t length, struct host_name *name);
