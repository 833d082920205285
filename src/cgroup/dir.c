#include <poll.h>

#include "cgroup/private.h"
#include "libocispec/table.h"

enum {
	CONTROL_SIZE_MAX = 64 << 20, /* room for the kernel's largest number of pids */
};

bool dir_is_v2(const struct cgroup_dir *dir)
{
	return text_empty(dir->name) || streq(dir->name, "unified");
}

bool dir_has_controller(const struct cgroup_dir *dir, const char *controller)
{
	return strings_contain(strings_split(dir->name, ","), controller);
}

const char *control_controller(const char *file)
{
	return arena_copy(file, strcspn(file, "."));
}

const struct cgroup_dir *dir_for_file(const struct cgroup *cgroup, const char *file)
{
	const char *controller = control_controller(file);

	list_each (dir, cgroup->dirs)
		if (text_empty(dir->name) || dir_has_controller(dir, controller))
			return dir;
	return NULL;
}

const struct cgroup_dir *dir_main(const struct cgroup *cgroup)
{
	if (cgroup->dirs.count == 0)
		return NULL;
	list_each (dir, cgroup->dirs)
		if (dir_is_v2(dir))
			return dir;

	const struct cgroup_dir *freezer = dir_for_file(cgroup, "freezer.state");
	return freezer ? freezer : cgroup->dirs.items;
}

const char *control_read(int at, const char *path)
{
	struct bytes content;

	if (file_read(at, path, CONTROL_SIZE_MAX, &content) < 0)
		return NULL;

	if (content.size > 0 && content.data[content.size - 1] == '\n')
		content.data[content.size - 1] = '\0';
	return content.data;
}

const char *control_get(const struct cgroup *cgroup, const char *file)
{
	const struct cgroup_dir *dir = dir_for_file(cgroup, file);

	if (!dir)
		return fail_null("the container's cgroup has no %s controller", control_controller(file));
	return control_read(AT_FDCWD, path_join(dir->path, file));
}

static const char *value_of(const char *text, const char *key)
{
	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';

		const char *rest = text_after(line, key);
		if (rest && *rest == ' ')
			return rest + 1;
	}
	return NULL;
}

uint64_t control_number(const char *text, const char *key)
{
	const char *value = key ? value_of(text, key) : text;

	if (!value)
		return 0;
	return text_after(value, "max") ? UINT64_MAX : strtoull(value, NULL, 10);
}

int control_await(const char *path, const char *key, uint64_t value)
{
	cleanup_fd int events = open(path_join(path, "cgroup.events"), O_RDONLY | O_CLOEXEC);
	struct pollfd change = { .fd = events, .events = POLLPRI };

	while (events >= 0) {
		char text[256] = "";

		if (pread(events, text, sizeof(text) - 1, 0) < 0)
			break;
		if (control_number(text, key) == value)
			return 0;

		int ready = (int)TEMP_FAILURE_RETRY(poll(&change, 1, CGROUP_WAIT_SECONDS * 1000));
		if (ready == 0)
			errno = ETIMEDOUT;
		if (ready <= 0)
			break;
	}
	if (errno == ENOENT || errno == ENODEV)
		return 0;
	return fail_errno("wait for the processes of %s", path);
}

static const struct json_field dir_fields[] = {
	JSON_FIELD(cgroup_dir, name, "name", .required = true),
	JSON_FIELD(cgroup_dir, path, "path", .required = true),
};
static const struct json_type dir_type = JSON_OBJECT(cgroup_dir, dir_fields);

static const struct json_field cgroup_fields[] = {
	JSON_FIELD_AS(cgroup, dirs, "dirs", JSON_LIST_OF(&dir_type)),
	JSON_FIELD(cgroup, owner, "owner"),
	JSON_FIELD(cgroup, unit, "unit"),
	JSON_FIELD(cgroup, slice, "slice"),
	JSON_FIELD(cgroup, manager, "manager"),
};
const struct json_type cgroup_type = JSON_OBJECT(cgroup, cgroup_fields);
