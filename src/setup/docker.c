/*
 * daemon.json is edited as text, so that its layout survives. A member goes in right after an opening
 * brace, and taking it out again is the exact reverse.
 */
#include "libocispec/tree.h"
#include "setup/setup.h"

#define SPACE " \t\r\n"
#define NEW_FILE "{\n}\n"

static const struct json_node *member_of(const struct json_node *object, const char *key)
{
	if (object)
		json_each (member, object)
			if (streq(member->key, key))
				return member;
	return NULL;
}

/* dockerd takes a blank file for an empty object. */
static bool is_blank(const struct engine_file *file)
{
	const char *text = text_past_byte_order_mark(file->text ?: "");

	return !text[strspn(text, SPACE)];
}

/* Every edit moves what follows it, so the text is parsed again after each. */
static const struct json_node *parse(const struct engine_file *file)
{
	const struct json_node *root = json_parse(bytes_from(file->text), JSON_PLAIN);

	if (!root || json_expect(root, JSON_NODE_OBJECT) < 0)
		return NULL;

	const struct json_node *table = member_of(root, "runtimes");
	if (table && json_expect(table, JSON_NODE_OBJECT) < 0)
		return NULL;
	return root;
}

static const struct json_node *parse_table(const struct engine_file *file)
{
	return member_of(parse(file), "runtimes");
}

/* Returns one level of indentation, as the file's first indented line has it. */
static const char *indentation(const struct engine_file *file)
{
	const char *line = strstr(file->text, "\n\t") ? "\n\t" : strstr(file->text, "\n ");

	return line ? arena_copy(line + 1, strspn(line + 1, " \t")) : "  ";
}

static void insert(struct engine_file *file, const struct json_node *object, const char *member)
{
	engine_file_splice(file, object->inside, object->inside,
			   arena_printf("\n%s%s%s", indentation(file), member, object->first ? "," : ""));
}

static size_t past_comma(const struct engine_file *file, const struct json_node *member)
{
	return member->end + strspn(file->text + member->end, SPACE) + 1;
}

static void take_out(struct engine_file *file, const struct json_node *member)
{
	const struct json_node *previous = NULL;
	size_t start = member->parent->inside;

	json_each (other, member->parent)
		if (other->next == member)
			previous = other;
	if (previous)
		start = member->next ? past_comma(file, previous) : previous->end;
	engine_file_splice(file, start, member->next ? past_comma(file, member) : member->end, "");
}

/* An entry that says more than we would, such as runtimeArgs, is the operator's. */
static bool is_ours(const struct json_node *entry)
{
	const struct json_node *path = member_of(entry, "path");

	return runtime_name_is_ours(entry->key) && path && path->text && path == entry->first && !path->next &&
	       streq(path_name(path->text), entry->key);
}

static bool is_wanted(const struct json_node *entry, struct runtimes runtimes)
{
	list_each (runtime, runtimes)
		if (streq(runtime->path, entry->first->text))
			return true;
	return false;
}

static const struct json_node *first_unwanted(const struct json_node *table, struct runtimes runtimes)
{
	if (table)
		json_each (entry, table)
			if (is_ours(entry) && !is_wanted(entry, runtimes))
				return entry;
	return NULL;
}

static void add_missing(struct engine_file *file, struct runtimes runtimes)
{
	const char *indent = indentation(file);

	if (!parse_table(file))
		insert(file, parse(file), arena_printf("\"runtimes\": {\n%s}", indent));
	for (size_t i = runtimes.count; i-- > 0;) {
		const struct runtime *runtime = &runtimes.items[i];
		const struct json_node *table = parse_table(file);

		if (!member_of(table, runtime->name))
			insert(file, table,
			       arena_printf("%s\"%s\": { \"path\": \"%s\" }", indent, runtime->name, runtime->path));
	}
}

/* Removes the table "runtimes" and then the file, if they are empty and laid out as we make them. */
static void remove_leftovers(struct engine_file *file)
{
	const struct json_node *table = parse_table(file);

	if (text_after(file->text + table->inside, arena_printf("%s%s}", file->newline, indentation(file))))
		take_out(file, table);
	if (streq(file->text, NEW_FILE))
		engine_file_drop(file);
}

static int edit_file(struct engine_file *file, struct runtimes runtimes)
{
	bool removed = false;

	if (is_blank(file)) {
		if (!runtimes.count)
			return 0;
		file->text = NEW_FILE;
	}

	const struct json_node *root = parse(file), *chosen = member_of(root, "default-runtime");
	if (!root)
		return -1;
	while (true) {
		const struct json_node *entry = first_unwanted(parse_table(file), runtimes);

		if (!entry)
			break;
		if (chosen && streq(chosen->text, entry->key) && runtimes_check_default_stays(runtimes, entry->key) < 0)
			return -1;
		take_out(file, entry);
		removed = true;
	}

	if (runtimes.count)
		add_missing(file, runtimes);
	else if (removed)
		remove_leftovers(file);
	return 0;
}

static int read_one_file(struct engine_config *config, const char *path)
{
	if (engine_config_add(config, path) < 0)
		return -1;
	config->ours = config->files.items;
	return 0;
}

static int edit(struct engine_config *config, struct runtimes runtimes)
{
	if (edit_file(config->ours, runtimes) < 0)
		return fail_within("%s", config->ours->path);
	return 0;
}

static int list(const struct engine_config *config, struct runtimes *entries)
{
	if (is_blank(config->ours))
		return 0;
	if (!parse(config->ours))
		return fail_within("%s", config->ours->path);

	const struct json_node *table = parse_table(config->ours);
	if (table)
		json_each (entry, table) {
			const struct json_node *program = member_of(entry, "path") ?: member_of(entry, "runtimeType");

			list_push(entries, (struct runtime){ entry->key, program ? program->text : NULL });
		}
	return 0;
}

const struct engine docker_engine = {
	.name = "docker",
	.program = "dockerd",
	.is_daemon = true,
	.file = "/etc/docker/daemon.json",
	.user_file = "docker/daemon.json",
	.read = read_one_file,
	.edit = edit,
	.list = list,
};
