#include "guard/walk_memory.h"

#include <stdalign.h>
#include <string.h>
#include <sys/param.h>

#include "guard/walk.h"
#include "util/arena.h"

static size_t own_size(size_t name_length)
{
	return roundup(offsetof(struct walk_node, name) + name_length + 1, alignof(struct walk_node));
}

static const struct walk_node *node_at(const void *base, size_t offset)
{
	return (const void *)((const char *)base + offset);
}

static bool is_sound(const struct walk_node *node, size_t room, unsigned depth)
{
	if (depth > WALK_DEPTH_MAX + 1 || room < own_size(0) || node->size > room)
		return false;

	size_t length = strnlen(node->name, room - offsetof(struct walk_node, name));
	size_t offset = own_size(length) + node->keys * sizeof(uint64_t);
	if (length > NAME_MAX || (length == 0) != (depth == 0))
		return false;

	while (offset < node->size && is_sound(node_at(node, offset), node->size - offset, depth + 1))
		offset += node_at(node, offset)->size;
	return offset == node->size;
}

const struct walk_node *walk_node_root(struct bytes memory)
{
	const struct walk_node *root = (const void *)memory.data;

	return is_sound(root, memory.size, 0) && root->size == memory.size ? root : NULL;
}

const struct walk_node *walk_node_next(const struct walk_node *parent, const struct walk_node *child)
{
	if (!parent)
		return NULL;

	const struct bytes keys = child ? (struct bytes){ 0 } : walk_node_keys(parent);
	const struct walk_node *next = child ? node_at(child, child->size) : node_at(keys.data, keys.size);
	return next < node_at(parent, parent->size) ? next : NULL;
}

struct bytes walk_node_keys(const struct walk_node *node)
{
	return (struct bytes){ (char *)node + own_size(strlen(node->name)), node->keys * sizeof(uint64_t) };
}

static void collect_keys(const struct walk_node *node, struct buffer *keys)
{
	const struct bytes own = walk_node_keys(node);

	buffer_put(keys, own.data, own.size);
	for (const struct walk_node *child = NULL; (child = walk_node_next(node, child));)
		collect_keys(child, keys);
}

void walk_memory_collect_keys(struct bytes memory, struct buffer *keys)
{
	buffer_reserve(keys, memory.size);
	collect_keys(node_at(memory.data, 0), keys);
}

size_t walk_writer_begin(struct buffer *writer, const char *name, uint8_t type, bool notable)
{
	const size_t offset = writer->bytes.size, length = strlen(name);

	buffer_reserve(writer, own_size(length));
	writer->bytes.size += own_size(length);

	struct walk_node *node = (void *)(writer->bytes.data + offset);
	node->type = type;
	node->notable = notable;
	memcpy(node->name, name, length + 1);
	return offset;
}

void walk_writer_add_keys(struct buffer *writer, size_t node, struct bytes keys)
{
	((struct walk_node *)(void *)(writer->bytes.data + node))->keys = (uint32_t)(keys.size / sizeof(uint64_t));
	buffer_put(writer, keys.data, keys.size);
}

void walk_writer_end(struct buffer *writer, size_t node, struct walk_stamp stamp)
{
	struct walk_node *ended = (void *)(writer->bytes.data + node);

	ended->stamp = stamp;
	ended->size = writer->bytes.size - node;
}
