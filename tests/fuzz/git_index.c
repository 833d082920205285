/* Any bytes can be read as an index without leaving them. */
#include "git/index.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "git/staged.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* Not in the arena, where reading too far would go unnoticed. */
	struct bytes content = { malloc(size), size };
	struct git_index index;

	if (!content.data)
		return 0;
	memcpy(content.data, data, size);

	git_index_begin(&index, content, size % 2 ? GIT_SHA256_SIZE : GIT_SHA1_SIZE);
	while (git_index_next(&index))
		assert(strlen(index.path) == index.length);
	staged_digest_of(content);
	free(content.data);
	return 0;
}
