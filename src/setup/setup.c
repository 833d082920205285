#include "setup/setup.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/host.h"
#include "policy/profiles.h"
#include "setup/edits.h"
#include "util/arena.h"
#include "util/file.h"
#include "util/path.h"
#include "util/text.h"

enum {
	ENGINE_FILE_SIZE_MAX = 1 << 20
};

#define DROP_IN "10-" PACKAGE_NAME ".conf"

static const struct engine engines[] = {
	{ "podman", "podman", "/etc/containers/containers.conf.d/" DROP_IN, "containers/containers.conf.d/" DROP_IN,
	  NULL, podman_edit },
	{ "docker", "dockerd", "/etc/docker/daemon.json", "docker/daemon.json", "restart dockerd", docker_edit },
	{ "containerd", "containerd", "/etc/containerd/config.toml", NULL, "restart containerd", containerd_edit },
	{ "crio", "crio", "/etc/crio/crio.conf.d/" DROP_IN, NULL, "restart crio", crio_edit },
};

const struct engines setup_engines = { engines, array_count(engines) };

const struct engine *setup_engine_find(const char *name)
{
	struct strings names = { 0 };

	array_each (engine, engines) {
		if (streq(engine->name, name))
			return engine;
		list_push(&names, engine->name);
	}
	return fail_null("unknown engine \"%s\"; use one of %s", name, strings_join(names, ", "));
}

const char *setup_default_path(const struct engine *engine)
{
	const char *base = host_base_directory("XDG_CONFIG_HOME", ".config");

	return geteuid() != 0 && engine->user_file && base ? path_join(base, engine->user_file) : engine->file;
}

/* Such a name needs no quoting in any engine's file. */
bool is_our_name(const char *name)
{
	return (streq(name, PACKAGE_NAME) || text_after(name, PACKAGE_NAME "-")) &&
	       !name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")];
}

int setup_find_runtimes(struct runtimes *runtimes)
{
	const char *self = path_real("/proc/self/exe");
	struct strings names = { 0 };

	*runtimes = (struct runtimes){ 0 };
	if (!self || dir_list(AT_FDCWD, path_parent(self), &names) < 0)
		return -1;
	if (strpbrk(self, "\"\\") || !streq(text_printable(self), self))
		return fail("an engine's file cannot name %s; install it under a plainer path", self);

	strings_sort_unique(&names);
	list_each (name, names) {
		const char *path = path_join(path_parent(self), *name);

		if (is_our_name(*name) && streq(path_real(path), self))
			list_push(runtimes, (struct runtime){ *name, path });
	}
	return runtimes->count ? 0 : fail("%s must be called " PACKAGE_NAME " to be registered", self);
}

static bool has_runtime(struct runtimes runtimes, const char *name)
{
	list_each (runtime, runtimes)
		if (streq(runtime->name, name))
			return true;
	return false;
}

struct strings setup_profiles_without_link(struct runtimes runtimes)
{
	struct strings files = { 0 }, profiles = { 0 };

	(void)dir_list(AT_FDCWD, PROFILES_SYSTEM_PATH "/profiles", &files);
	strings_sort_unique(&files);
	list_each (file, files) {
		if (!text_ends_with(*file, ".json"))
			continue;

		const char *profile = arena_copy(*file, strlen(*file) - strlen(".json"));
		const char *name = arena_printf(PACKAGE_NAME "-%s", profile);
		if (is_our_name(name) && !streq(profile, PROFILE_DEFAULT) && !has_runtime(runtimes, name))
			list_push(&profiles, profile);
	}
	return profiles;
}

int check_default_stays(const char *chosen, struct runtimes runtimes)
{
	if (chosen && is_our_name(chosen) && !has_runtime(runtimes, chosen))
		return fail("%s is the default runtime; choose another there first", chosen);
	return 0;
}

int engine_file_read(struct engine_file *file, const char *path)
{
	struct bytes content;

	*file = (struct engine_file){ .path = path, .newline = "\n" };
	if (file_read(AT_FDCWD, path, ENGINE_FILE_SIZE_MAX, &content) < 0)
		return errno == ENOENT ? 0 : -1;
	if (strlen(content.data) != content.size)
		return fail("%s has a NUL in it; save it as UTF-8", path);

	file->text = content.data;
	if (strstr(file->text, "\r\n"))
		file->newline = "\r\n";
	return 0;
}

void engine_file_splice(struct engine_file *file, size_t start, size_t end, const char *text)
{
	struct strings lines = { 0 };

	for (char *rest = arena_strdup(text); rest;)
		list_push(&lines, strsep(&rest, "\n"));
	file->text =
		arena_printf("%.*s%s%s", (int)start, file->text, strings_join(lines, file->newline), file->text + end);
}

void engine_file_drop(struct engine_file *file)
{
	struct stat status;

	if (lstat(file->path, &status) < 0 || !S_ISLNK(status.st_mode))
		file->text = NULL;
}

int setup_plan(struct setup_plan *plan, const struct engine *engine, const char *path, struct runtimes runtimes)
{
	struct engine_file file;

	if (engine_file_read(&file, path) < 0)
		return -1;
	*plan = (struct setup_plan){ .path = path, .before = file.text };
	if ((file.text || runtimes.count) && engine->edit(&file, runtimes) < 0)
		return fail_within("%s", path);
	plan->after = file.text;
	return 0;
}

bool setup_plan_is_empty(const struct setup_plan *plan)
{
	return plan->before == plan->after || streq(plan->before, plan->after);
}

/* Engines read these files as other users too, whatever the caller's umask. */
static int create(const char *path, const char *text)
{
	struct stat status;

	if (lstat(path, &status) == 0)
		return fail("%s is a link to nothing; create its target, or remove it", path);

	mode_t mask = umask(022);
	bool failed =
		dir_create(path_parent(path), 0755) < 0 || file_replace(AT_FDCWD, path, text, strlen(text), 0644) < 0;
	umask(mask);
	return failed ? -1 : 0;
}

static int rewrite(const char *named, const char *text)
{
	const char *path = path_real(named);
	struct stat old;

	if (!path)
		return -1;
	if (stat(path, &old) < 0 || access(path, W_OK) < 0)
		return fail_errno("write %s", path);
	if (file_replace(AT_FDCWD, path, text, strlen(text), old.st_mode & 0600) < 0)
		return -1;
	if (chown(path, old.st_uid, old.st_gid) < 0 || chmod(path, old.st_mode & 0777) < 0)
		return fail_errno("give %s its old owner and mode", path);
	return 0;
}

int setup_apply(const struct setup_plan *plan)
{
	if (!plan->after)
		return unlink(plan->path) < 0 ? fail_errno("remove %s", plan->path) : 0;
	return (plan->before ? rewrite : create)(plan->path, plan->after);
}
