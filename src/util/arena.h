/*
 * One arena serves the whole process: a command is short, so its memory lives until it exits.
 * Allocation never returns NULL; without memory the process ends. Loops that run long give memory
 * back with a mark.
 */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#include "util/fail.h"

#define arena_new(type) ((type *)arena_alloc(sizeof(type)))

/* The memory is zeroed, and aligned for any type. */
void *arena_alloc(size_t size) __attribute__((malloc, returns_nonnull));

/* The copy is followed by a NUL. */
void *arena_copy(const void *data, size_t size) __attribute__((returns_nonnull));
char *arena_strdup(const char *text) __attribute__((returns_nonnull));
char *arena_printf(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *arena_vprintf(const char *format, va_list args) __attribute__((format(printf, 1, 0), returns_nonnull));

/* Releasing a mark frees all that was allocated after it. */
void *arena_mark(void);
void arena_release(void *mark);
