#include "policy/load/egress.h"

#include <fcntl.h>

#include "net/rules.h"
#include "policy/load/values.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

enum {
	GROUP_SIZE_MAX = 4 << 20
};

static const char *const group_directories[] = { SYSCONFDIR "/agent-runc/groups", PKGDATADIR "/groups" };

int value_destination(struct setting *value)
{
	const char *group = text_after(value->text, "@");
	struct pattern pattern;

	if (group)
		return value_name(&(struct setting){ .text = group });
	if (pattern_parse(value->text, &pattern) < 0)
		return -1;
	value->text = pattern_text(&pattern);
	return 0;
}

int value_port(struct setting *value)
{
	uint16_t port;

	if (port_parse(value->text, &port) < 0)
		return -1;
	value->number = port;
	value->text = arena_printf("%u", port);
	return 0;
}

int value_published_port(struct setting *value)
{
	const char *colon = strchr(value->text, ':');
	uint16_t host_port, port;

	if (port_parse(arena_copy(value->text, strcspn(value->text, ":")), &host_port) < 0 ||
	    port_parse(colon ? colon + 1 : value->text, &port) < 0)
		return -1;
	value->number = (uint64_t)host_port << 16 | port;
	value->text = arena_printf("%u:%u", host_port, port);
	return 0;
}

struct oci_published_port published_port_of(const struct setting *value)
{
	return (struct oci_published_port){ .host_port = (uint16_t)(value->number >> 16),
					    .port = (uint16_t)value->number };
}

static int add_lines(const char *path, const char *text, struct strings *patterns)
{
	struct strings lines = strings_split(text_past_byte_order_mark(text), "\r\n");
	struct pattern pattern;

	list_each (line, lines) {
		struct strings words = strings_split(arena_copy(*line, strcspn(*line, "#")), " \t");

		list_each (word, words) {
			if (pattern_parse(*word, &pattern) < 0)
				return fail_within("%s", path);
			list_push(patterns, pattern_text(&pattern));
		}
	}
	return 0;
}

static int no_such_group(const char *group)
{
	struct strings known = { 0 }, names;

	array_each (directory, group_directories)
		if (dir_list(AT_FDCWD, *directory, &names) == 0)
			list_each (name, names)
				list_push(&known, arena_printf("@%s", *name));
	strings_sort_unique(&known);
	return fail("there is no group @%s; there are: %s", group, strings_join(known, " "));
}

static int add_group(const char *group, struct strings *patterns)
{
	struct bytes content;

	array_each (directory, group_directories) {
		const char *path = path_join(*directory, group);

		int found = file_read_optional(AT_FDCWD, path, GROUP_SIZE_MAX, &content);
		if (found < 0)
			return -1;
		if (found && memchr(content.data, '\0', content.size))
			return fail("%s is not UTF-8 text", path);
		if (found)
			return add_lines(path, content.data, patterns);
	}
	return no_such_group(group);
}

static int expand(struct strings values, struct strings *listed, struct strings *from_groups)
{
	list_each (value, values) {
		const char *group = text_after(*value, "@");

		if (!group)
			list_push(listed, *value);
		else if (add_group(group, from_groups) < 0)
			return -1;
	}
	strings_sort_unique(listed);
	strings_sort_unique(from_groups);
	return 0;
}

int egress_rules(struct strings allow, struct strings deny, struct oci_egress_rules *rules)
{
	*rules = (struct oci_egress_rules){ 0 };
	if (expand(allow, &rules->allow, &rules->allow_public) < 0 || expand(deny, &rules->deny, &rules->deny) < 0)
		return -1;
	if (rules->allow.count + rules->allow_public.count + rules->deny.count > RULES_MAX)
		return fail("there are more than %d allow and deny rules", RULES_MAX);
	return 0;
}
