#include "project/undo/recording.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "project/undo/journal.h"
#include "util/lock.h"

static struct journal journal;

void recording_init(uint32_t run, const char *command)
{
	journal = (struct journal){ .header = { .run = run, .started = view.started }, .state = view.state };
	snprintf(journal.header.command, sizeof(journal.header.command), "%s", command);
}

void recording_end(void)
{
	if (journal.map)
		lock_release(journal.file);
}

static struct journal_name name_of(const struct place *place)
{
	const struct node *node = node_child(place->directory, place->name);

	return (struct journal_name){ place->directory->real_fd, place->name, place->path,
				      .is_open = node && node->handles,
				      .is_package = place->verdict.traits & TRAIT_DEPENDENCY };
}

int recording_begin_making(const struct place *place)
{
	return journal_begin_making(&journal, place->path);
}

int recording_end_making(const struct place *place, int result)
{
	return journal_end_making(&journal, name_of(place), result);
}

/*
 * The kernel knows where an open file is now, even if the user has moved it. A held file, or a copy in memory, lies
 * outside the project.
 */
static const char *real_path_of(const void *context, int fd)
{
	const struct node *node = context;
	char target[PATH_MAX] = "", top[PATH_MAX] = "";

	if (node && node->removed)
		return NULL;

	/* The kernel tells no path above PATH_MAX. */
	if (readlinkat(AT_FDCWD, arena_printf("%d", fd), target, sizeof(target) - 1) < 0 ||
	    readlinkat(AT_FDCWD, arena_printf("%d", view.judge.top.fd), top, sizeof(top) - 1) < 0)
		return node ? node_path(node) : NULL;

	const char *path = path_below(target, top);
	return path ? arena_strdup(path) : NULL;
}

int recording_begin_edit(const struct node *node, int fd, bool of_content)
{
	return view.reviewed ? 0 : journal_begin_edit(&journal, fd, of_content, real_path_of, node);
}

void recording_end_edit(int fd)
{
	journal_end_edit(&journal, fd);
}

/* Gives the file a record under this name, into which later writes through any of its names will go. */
static int note_file(const struct node *node, const struct place *place, bool keeps_content)
{
	cleanup_fd int fd = openat(place_source_directory(place), place->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0 || recording_begin_edit(node, fd, keeps_content) < 0)
		return -1;
	recording_end_edit(fd);
	return 0;
}

int recording_note_link(const struct node *node, const struct place *place)
{
	return place->held ? 0 : note_file(node, place, false);
}

/* The sandbox can go on writing to a file with other names after the one that it has opened is gone. */
static int note_writes_to_come(const struct place *place)
{
	const struct node *node = node_child(place->directory, place->name);

	if (!node || !node->handles || place->held || !S_ISREG(place->real.st_mode) || place->real.st_nlink < 2)
		return 0;
	return note_file(node, place, true);
}

int recording_remove(const struct place *place, int flags)
{
	if (note_writes_to_come(place) < 0)
		return -1;
	return journal_remove(&journal, name_of(place), flags);
}

int recording_rename(const struct place *from, const struct place *to, unsigned flags)
{
	if (note_writes_to_come(to) < 0)
		return -1;
	return journal_rename(&journal, name_of(from), name_of(to), flags);
}

int recording_truncate(const struct node *node, int fd, off_t size)
{
	if (recording_begin_edit(node, fd, true) < 0)
		return -1;

	const int result = ftruncate(fd, size);
	recording_end_edit(fd);
	return result;
}

int recording_install(const char *draft, const struct place *place)
{
	const struct journal_name from = { .directory = place->directory->real_fd, .name = draft };

	return journal_rename(&journal, from, name_of(place), 0);
}

int recording_note_held(const struct place *place)
{
	return view.reviewed ? 0 : journal_note_held(&journal, place->path, &place->upper);
}
