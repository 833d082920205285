/* FNV-1a, to name a file after some text. Collisions can be made, so none may do harm. */
#pragma once

#include <stdint.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

/* Adds `text`, with its NUL, to a hash. */
static inline uint64_t hash_text(uint64_t hash, const char *text)
{
	do
		hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
	while (*text++);
	return hash;
}
