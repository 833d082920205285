#include "util/arena.h"

#include <obstack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The obstack macros align a pointer by counting from NULL, which clang's sanitizer takes for a fault. */
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

/* The address sanitizer sees a chunk as one allocation, so a poisoned gap follows each allocation in the chunk. */
#ifndef __has_feature
#define __has_feature(feature) 0 /* NOLINT(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
#endif
#if __has_feature(address_sanitizer) || defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#define GAP_SIZE 16
#else
#define ASAN_POISON_MEMORY_REGION(start, size)
#define ASAN_UNPOISON_MEMORY_REGION(start, size)
#define GAP_SIZE 0
#endif

enum {
	CHUNK_SIZE = 64 * 1024,
	/* obstack counts in int. */
	ALLOCATION_MAX = 1 << 30,
};

static struct obstack *arena(void)
{
	static struct obstack stack;

	if (!stack.chunk)
		obstack_begin(&stack, CHUNK_SIZE);
	return &stack;
}

void *arena_alloc(size_t size)
{
	if (size > ALLOCATION_MAX)
		obstack_alloc_failed_handler();

	char *memory = obstack_alloc(arena(), (int)size + GAP_SIZE);
	ASAN_POISON_MEMORY_REGION(memory + size, GAP_SIZE);
	return memset(memory, 0, size);
}

void *arena_copy(const void *data, size_t size)
{
	void *copy = arena_alloc(size + 1);

	return size ? memcpy(copy, data, size) : copy;
}

char *arena_strdup(const char *text)
{
	return arena_copy(text, strlen(text));
}

char *arena_vprintf(const char *format, va_list args)
{
	obstack_vprintf(arena(), format, args);
	obstack_1grow(arena(), '\0');
	return obstack_finish(arena());
}

char *arena_printf(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = arena_vprintf(format, args);
	va_end(args);
	return text;
}

void *arena_mark(void)
{
	return arena_alloc(0);
}

void arena_release(void *mark)
{
	obstack_free(arena(), mark);
	ASAN_UNPOISON_MEMORY_REGION(mark, (size_t)obstack_room(arena()));
}

#ifdef __clang__
#pragma clang attribute pop
#endif
