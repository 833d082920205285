#include "net/host_name.h"

#include <ctype.h>

static bool is_label(const char *label, size_t length)
{
	return length > 0 && length <= HOST_LABEL_LENGTH_MAX &&
	       strspn(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") == length;
}

/* A resolver or a proxy would take a name such as 127.1 or 0x7f000001 for an address. */
static bool is_number(const char *label)
{
	if (strncmp(label, "0x", 2) == 0)
		return label[2 + strspn(label + 2, "0123456789abcdef")] == '\0';
	return label[strspn(label, "0123456789")] == '\0';
}

bool host_name_parse(const char *text, size_t length, struct host_name *name)
{
	if (length > 0 && text[length - 1] == '.')
		length--;
	if (length > HOST_NAME_LENGTH_MAX || memchr(text, '\0', length))
		return false;

	for (size_t i = 0; i < length; i++)
		name->text[i] = (char)tolower((unsigned char)text[i]);
	name->text[length] = '\0';

	for (const char *label = name->text;;) {
		const char *end = strchrnul(label, '.');

		if (!is_label(label, (size_t)(end - label)))
			return false;
		if (!*end)
			return !is_number(label);
		label = end + 1;
	}
}
