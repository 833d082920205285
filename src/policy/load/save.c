#include "policy/load/save.h"

#include "libocispec/table.h"
#include "policy/load/layer.h"
#include "policy/load/trust.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"
#include "util/untrusted.h"

static const char *quoted(const char *text)
{
	return json_encode(&json_string, &text, JSON_COMPACT).data;
}

static const char *replace_range(const char *text, size_t from, size_t to, const char *replacement)
{
	return arena_printf("%.*s%s%s", (int)from, text, replacement, text + to);
}

static const char *add_to_array(const char *text, const struct json_node *array, const char *value)
{
	const struct json_node *last = NULL;

	json_each (item, array) {
		if (streq(item->text, value))
			return text;
		last = item;
	}
	if (!last)
		return replace_range(text, array->inside, array->inside, quoted(value));
	return replace_range(text, last->end, last->end, arena_printf(", %s", quoted(value)));
}

/* A list may also be written as null, or as one string. No value that we add to has a quotation mark in it. */
static const char *add_to_member(const char *text, const struct json_node *member, const char *value)
{
	if (member->kind == JSON_NODE_ARRAY)
		return add_to_array(text, member, value);
	if (member->kind == JSON_NODE_NULL)
		return replace_range(text, member->end - strlen("null"), member->end,
				     arena_printf("[%s]", quoted(value)));
	if (streq(member->text, value))
		return text;

	const char *start = member->kind == JSON_NODE_STRING ? memrchr(text, '"', member->end - 1) : NULL;
	if (!start)
		return fail_null("line %u: %s must be a list", member->line, member->key);
	return replace_range(text, (size_t)(start - text), member->end,
			     arena_printf("[%s, %s]", quoted(member->text), quoted(value)));
}

static const char *add_value(const char *text, const char *key, const char *value)
{
	const struct json_node *object = json_parse(bytes_from(text), JSON_WITH_COMMENTS);

	if (!object || json_expect(object, JSON_NODE_OBJECT) < 0)
		return NULL;
	json_each (member, object)
		if (streq(member->key, key))
			return add_to_member(text, member, value);

	const char *after = text[object->inside] == '}' ? "\n" : "";
	return replace_range(text, object->inside, object->inside,
			     arena_printf("\n  %s: [%s]%s", quoted(key), quoted(value), object->first ? "," : after));
}

const char *policy_text_add(const char *text, const char *key, struct strings values)
{
	list_each (value, values)
		if (text)
			text = add_value(text, key, *value);
	return text;
}

/* The file keeps its mode and owner, and a new one belongs to the owner of the project. */
static int replace(const char *project, struct bytes text)
{
	struct stat old;

	cleanup_fd int directory = untrusted_open(AT_FDCWD, project, O_RDONLY | O_DIRECTORY);
	if (directory < 0)
		return -1;
	if (fstatat(directory, PROJECT_FILE, &old, AT_SYMLINK_NOFOLLOW) < 0) {
		if (fstat(directory, &old) < 0)
			return fail_errno("stat %s", project);
		old.st_mode = 0644;
	}
	if (file_replace(directory, PROJECT_FILE, text.data, text.size, old.st_mode & 0666) < 0)
		return -1;
	if (geteuid() == 0 && fchownat(directory, PROJECT_FILE, old.st_uid, old.st_gid, AT_SYMLINK_NOFOLLOW) < 0)
		return fail_errno("give %s back to its owner", path_join(project, PROJECT_FILE));
	return 0;
}

int project_file_add(const char *project, const char *key, struct strings values, bool *trusted)
{
	struct layer layer = { .name = path_join(project, PROJECT_FILE), .directory = project };
	struct bytes old;

	if (project_file_read(project, &old) < 0 || (old.data && layer_read_file(&layer, old) < 0))
		return -1;
	*trusted = !old.data || project_is_trusted(project, old);

	const char *text = policy_text_add(old.data ? old.data : "{}\n", key, values);
	if (!text)
		return fail_within("%s", layer.name);
	if (strlen(text) > POLICY_FILE_SIZE_MAX)
		return fail("%s would be larger than the limit of %d bytes", layer.name, POLICY_FILE_SIZE_MAX);

	/* Trust is for the text that we made, and not for whatever the file holds by now. */
	if (replace(project, bytes_from(text)) < 0)
		return -1;
	return *trusted ? project_trust(project, bytes_from(text)) : 0;
}
