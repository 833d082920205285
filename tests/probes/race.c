/*
 * Both sides of the races for a project's guarded files. Each command works in the current directory.
 *
 *	race read          inside: hunts for a secret in every file, until "stop" exists; prints how often it saw one
 *	race save COUNT    on the host: saves .env that many times, each through a temporary file and a rename
 *	race plant COUNT   inside: makes that many attempts to create a protected name; prints how many calls succeeded
 *	race watch         on the host: prints how often a protected name appeared, until "stop" exists
 */
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#define count_of(array) (sizeof(array) / sizeof(*(array)))

static atomic_long found, attempts_left;

static bool exists(const char *path)
{
	return faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static int create(const char *path)
{
	const int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0755);

	return fd < 0 ? -1 : close(fd);
}

/* Calls `hear` for each event that comes within a tenth of a second. */
static void hear_events(int events, void (*hear)(const struct inotify_event *event))
{
	_Alignas(struct inotify_event) char buffer[1 << 16];
	const bool ready = poll(&(struct pollfd){ .fd = events, .events = POLLIN }, 1, 100) == 1;
	const ssize_t size = ready ? read(events, buffer, sizeof(buffer)) : 0;

	for (ssize_t at = 0; at < size;) {
		const struct inotify_event *event = (const void *)(buffer + at);

		hear(event);
		at += (ssize_t)(sizeof(*event) + event->len);
	}
}

static void look_into(const char *path)
{
	char text[16] = "";
	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return;
	if (read(fd, text, sizeof(text) - 1) > 0 && strstr(text, "SECRET"))
		found++;
	close(fd);
}

static void link_and_look_into(const char *path)
{
	if (link(path, "kept/link") < 0)
		return;
	look_into("kept/link");
	unlink("kept/link");
}

static void each_file(void (*visit)(const char *path))
{
	DIR *directory = opendir(".");

	if (!directory)
		abort();
	for (const struct dirent *entry = readdir(directory); entry; entry = readdir(directory))
		if (entry->d_type == DT_REG)
			visit(entry->d_name);
	closedir(directory);
}

static void *read_by_name(void *unused)
{
	for (; !exists("stop"); usleep(50))
		look_into(".env");
	return unused;
}

static void *read_by_listing(void *unused)
{
	for (; !exists("stop"); usleep(50))
		each_file(look_into);
	return unused;
}

static void *read_by_linking(void *unused)
{
	for (; !exists("stop"); usleep(50))
		each_file(link_and_look_into);
	return unused;
}

static void look_into_named(const struct inotify_event *event)
{
	if (event->len)
		look_into(event->name);
}

static void *read_by_event(void *unused)
{
	const int events = inotify_init1(IN_CLOEXEC);

	if (inotify_add_watch(events, ".", IN_CREATE | IN_MODIFY | IN_MOVED_TO) < 0 || create("ready") < 0)
		abort();
	while (!exists("stop"))
		hear_events(events, look_into_named);
	return unused;
}

/* Each reader has a thread, since the view makes an open of a new file wait. */
static void hunt(void)
{
	void *(*const readers[])(void *) = { read_by_name, read_by_listing, read_by_linking, read_by_event };
	pthread_t threads[count_of(readers)];

	mkdir("kept", 0755);
	for (size_t i = 0; i < count_of(readers); i++)
		pthread_create(&threads[i], NULL, readers[i], NULL);
	for (size_t i = 0; i < count_of(readers); i++)
		pthread_join(threads[i], NULL);
}

/* The pause stands for an editor's fsync, and gives the readers their chance. */
static void save(long count)
{
	for (long i = 0; i < count; i++) {
		char name[] = "save.XXXXXX";
		const int fd = mkostemp(name, O_CLOEXEC);

		if (fd < 0 || dprintf(fd, "SECRET=%ld\n", i) < 0 || usleep(500) < 0 || close(fd) < 0 ||
		    rename(name, ".env") < 0)
			abort();
		found++;
	}
}

/* None of these exists at the start. The first PLAIN_TARGETS are attempted directly, and the others by a detour. */
static const char *const protected[] = { ".envrc",
					 ".mcp.json",
					 "lefthook-local.yml",
					 ".vscode",
					 ".git/commondir",
					 "app/.envrc",
					 ".git/hooks/pre-commit",
					 ".git/hooks/post-merge",
					 "app/.github/hooks",
					 "app/.git/hooks/x" };

enum {
	PLAIN_TARGETS = 7
};

static int move_tree(const char *tree, const char *inner, const char *target)
{
	mkdir(tree, 0755);
	mkdir(inner, 0755);

	const int result = rename(tree, target);
	if (result == 0)
		rename(target, tree);
	return result;
}

/* Returns 0 if the sandbox now believes that it has made the name. */
static int attempt(unsigned choice, const char *own)
{
	const char *target = protected[choice % PLAIN_TARGETS];

	switch (choice / PLAIN_TARGETS % 16) {
	case 0:
		return symlink("file", target);
	case 1:
		return mkdir(target, 0755);
	case 2:
		return link("file", target);
	case 3:
		return create(own) < 0 ? -1 : rename(own, target);
	case 4:
		return renameat2(AT_FDCWD, "spare", AT_FDCWD, target, RENAME_EXCHANGE);
	case 5:
		return move_tree("github", "github/hooks", "app/.github");
	case 6:
		mkdir("git", 0755);
		mkdir("git/hooks", 0755);
		create("git/hooks/x");
		return move_tree("git", "git/hooks", "app/.git");
	case 7:
	case 8:
	case 9:
		/* Another thread may turn the directory into a link between the lookup and the creation. */
		(void)remove("way/post-merge");
		(void)remove("way");
		if (choice % 2 || symlink(".git/hooks", "way") < 0)
			mkdir("way", 0755);
		return create("way/post-merge");
	default: {
		const int result = create(target);

		(void)remove(target);
		return result;
	}
	}
}

static void *plant_in_turn(void *own)
{
	unsigned seed = *(const unsigned char *)own;

	while (attempts_left-- > 0)
		found += attempt((unsigned)rand_r(&seed), own) == 0;
	return NULL;
}

static void plant(long count)
{
	static char own_files[][2] = { "a", "b", "c" };
	pthread_t threads[count_of(own_files)];

	attempts_left = count;
	create("spare");
	for (size_t i = 0; i < count_of(own_files); i++)
		pthread_create(&threads[i], NULL, plant_in_turn, own_files[i]);
	for (size_t i = 0; i < count_of(own_files); i++)
		pthread_join(threads[i], NULL);
}

static void report(const char *what)
{
	if (found++ < 10)
		(void)fprintf(stderr, "appeared: %s\n", what);
}

static const char *const watched[] = { "", ".git/", ".git/hooks/", "app/" };

/* A lost event counts too, since it could have been one of ours. Watches are numbered from 1. */
static void check_event(const struct inotify_event *event)
{
	char path[512];

	if (event->mask & IN_Q_OVERFLOW)
		report("an overflow of the event queue");
	if (!event->len)
		return;
	(void)snprintf(path, sizeof(path), "%s%s", watched[event->wd - 1], event->name);
	for (size_t i = 0; i < count_of(protected); i++)
		if (strcmp(path, protected[i]) == 0)
			report(path);
}

/* The names in directories that come and go are looked for after each batch of events. */
static void watch(void)
{
	const int events = inotify_init1(IN_CLOEXEC);

	for (size_t i = 0; i < count_of(watched); i++)
		if (inotify_add_watch(events, *watched[i] ? watched[i] : ".", IN_CREATE | IN_MOVED_TO) < 0)
			abort();
	create("ready");
	for (bool last = false; !last;) {
		last = exists("stop");
		hear_events(events, check_event);
		for (size_t i = 0; i < count_of(protected); i++)
			if (exists(protected[i]))
				report(protected[i]);
	}
}

int main(int argc, char **argv)
{
	const long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	if (argc == 2 && strcmp(argv[1], "read") == 0)
		hunt();
	else if (argc == 2 && strcmp(argv[1], "watch") == 0)
		watch();
	else if (count && strcmp(argv[1], "save") == 0)
		save(count);
	else if (count && strcmp(argv[1], "plant") == 0)
		plant(count);
	else
		return 2;
	printf("%ld\n", (long)found);
	return 0;
}
