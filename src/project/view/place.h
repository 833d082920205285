/* What a name in a directory stands for at this moment: the real file, the held one, a mask, or nothing. */
#pragma once

#include "project/view/node.h"

enum source {
	SOURCE_NONE,
	SOURCE_REAL,
	SOURCE_UPPER,
	SOURCE_MASK, /* an empty file that exists nowhere */
};

struct place {
	struct node *directory; /* NULL for the top */
	const char *name, *path;
	struct stat real, upper; /* the mode is 0 on a side that has nothing */

	enum source source;
	struct verdict verdict;
	struct verdict real_verdict; /* on the real file, even if the upper side hides that */
	bool held;                   /* a change goes to the upper directory */
	bool real_is_ordinary;       /* the real side has nothing, or a file that is neither guarded nor a directory */
	bool upper_wins; /* the upper side counts; if it exists but does not, the user's change has superseded it */
};

int place_find(struct node *directory, const char *name, struct place *place);

/* Finds a node's place. If another file has taken its name, this detaches the node and fails with ESTALE. */
int place_of_node(struct node *node, struct place *place);

/* Looks again after a change. */
int place_refresh(struct place *place);

/* Judges the place for a file of this type that is about to be put there. */
void place_judge_for(struct place *place, mode_t type);

/* The status of the side that the sandbox sees, and the descriptor of the directory that holds that side. */
const struct stat *place_status(const struct place *place);
int place_source_directory(const struct place *place);
mode_t place_type(const struct place *place);
struct identity place_identity(const struct place *place);

/* Whether it counts as a file of its directory. A mask does not, and is listed in a way that git passes by. */
bool place_is_listed(const struct place *place);

/* Whether the node can stand for what is at the place now. If its file has been replaced, it takes on the new one. */
bool place_adopt(const struct place *place, struct node *node);

/* The node for a place that has a source, with a new reference. */
struct node *place_node(struct place *place);

/* Makes real_fd, upper_fd and verdict valid. They stay so until one of the next two functions is called. */
int directory_open(struct node *directory);
void directory_close(struct node *directory);
void directories_close(void);

/* Between two requests: closes the directories if there are many, or if one of them can change without our knowing. */
void directories_trim(void);

/* The names that either side of a directory has, of which some may stand for nothing. */
int directory_names(struct node *directory, struct strings *names);

/* Returns 1 if the sandbox sees nothing in a directory, and else 0, or -1. */
int directory_is_empty(struct node *directory);
