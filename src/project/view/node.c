#include "project/view/node.h"

#include <limits.h>
#include <search.h>
#include <stdlib.h>

#include "util/arena.h"

enum {
	/* A verdict looks at files in a directory by their whole paths, which the kernel must accept. */
	VIEW_PATH_MAX = PATH_MAX - sizeof("/commondir"),
	VIEW_DEPTH_MAX = 400,
};

struct node *node_from_id(fuse_ino_t id)
{
	return id == FUSE_ROOT_ID ? view.root : (struct node *)(uintptr_t)id; /* NOLINT(performance-no-int-to-ptr) */
}

fuse_ino_t node_id(const struct node *node)
{
	return node == view.root ? FUSE_ROOT_ID : (uintptr_t)node;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct node *)a)->name, ((const struct node *)b)->name);
}

static void attach(struct node *node, struct node *parent, const char *name)
{
	node->parent = node_hold(parent);
	node->name = lasting_strdup(name);
	if (!tsearch(node, &parent->children, by_name))
		abort();
}

/* Returns the former parent, whose reference the caller now has. */
static struct node *unlink_from_parent(struct node *node)
{
	struct node *parent = node->parent;

	if (parent)
		tdelete(node, &parent->children, by_name);
	free(node->name);
	node->name = NULL;
	node->parent = NULL;
	return parent;
}

struct node *node_new(struct node *parent, const char *name, struct identity identity)
{
	struct node *node = lasting_alloc(sizeof(*node));

	node->references = 1;
	node->identity = identity;
	node->real_watch = (struct watch){ .owner = node };
	node->upper_watch = (struct watch){ .owner = node, .upper = true };
	if (parent)
		attach(node, parent, name);
	return node;
}

struct node *node_hold(struct node *node)
{
	node->references++;
	return node;
}

void node_release(struct node *node, uint64_t references)
{
	while (node && (node->references -= references) == 0) {
		struct node *parent = unlink_from_parent(node);

		watch_clear(&node->real_watch);
		watch_clear(&node->upper_watch);
		free(node->listing);
		free(node->config_at_lock);
		free(node);
		node = parent;
		references = 1;
	}
}

struct node *node_child(const struct node *directory, const char *name)
{
	struct node key;

	key.name = (char *)name;
	struct node **found = tfind(&key, &directory->children, by_name);
	return found ? *found : NULL;
}

static void collect(const void *tree_node, VISIT order, void *nodes)
{
	if (order == postorder || order == leaf)
		list_push((struct nodes *)nodes, node_hold(*(struct node *const *)tree_node));
}

struct nodes node_children(const struct node *directory)
{
	struct nodes children = { 0 };

	twalk_r(directory->children, collect, &children);
	return children;
}

struct nodes node_with_descendants(struct node *node)
{
	struct nodes all = { 0 };

	list_push(&all, node_hold(node));
	for (size_t i = 0; i < all.count; i++)
		twalk_r(all.items[i]->children, collect, &all);
	return all;
}

bool node_is_attached(const struct node *node)
{
	return node->parent || node == view.top;
}

const char *node_path(const struct node *node)
{
	size_t size = 0, depth = 0;

	for (const struct node *step = node; step->parent; step = step->parent, depth++)
		size += strlen(step->name) + 1;
	errno = node_is_attached(node) ? ENAMETOOLONG : ESTALE;
	if (size > VIEW_PATH_MAX || depth > VIEW_DEPTH_MAX || !node_is_attached(node))
		return NULL;

	char *path = arena_alloc(size + 1), *end = path + size;
	for (const struct node *step = node; step->parent; step = step->parent) {
		end -= strlen(step->name);
		memcpy(end, step->name, strlen(step->name));
		*--end = '/';
	}
	return size ? path + 1 : path;
}

void node_detach(struct node *node)
{
	const struct nodes detached = node_with_descendants(node);

	list_each (next, detached) {
		watch_clear(&(*next)->real_watch);
		watch_clear(&(*next)->upper_watch);
		if (!(*next)->removed && (*next)->parent)
			node_invalidate(*next);
		node_release(unlink_from_parent(*next), 1);
	}
	list_each (next, detached)
		node_release(*next, 1);
}

void node_move(struct node *node, struct node *directory, const char *name)
{
	struct node *parent = unlink_from_parent(node);

	attach(node, directory, name);
	node_release(parent, 1);
}

void node_swap(struct node *first, struct node *second)
{
	const char *name = arena_strdup(first->name);
	struct node *parent = unlink_from_parent(first), *other_parent = node_hold(second->parent);
	const char *other_name = arena_strdup(second->name);

	node_move(second, parent, name);
	attach(first, other_parent, other_name); /* NOLINT(clang-analyzer-unix.Malloc): it is held above */
	node_release(parent, 1);
	node_release(other_parent, 1);
}

/*
 * Only attributes are ever invalidated. To drop pages or names, the kernel takes locks that a waiting request may
 * hold, so a server that was killed at that moment could never exit.
 */
void node_invalidate(const struct node *node)
{
	fuse_lowlevel_notify_inval_inode(view.session, node_id(node), -1, 0);
}

void node_invalidate_content(struct node *node)
{
	node_invalidate(node);
	node->changes++;
	node->changes_inside++;
	if (node->parent)
		node->parent->changes_inside++;
	node->time_must_move = true;
}
