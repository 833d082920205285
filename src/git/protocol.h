/*
 * What a sandbox's git sends when it pushes or wants a signature: see gitprotocol-pack(5) and gitformat-signature(5).
 * All of it is hostile. Every size is bounded, and whatever is not known to be harmless is refused.
 */
#pragma once

#include "util/bytes.h"
#include "util/list.h"

#define GIT_BRANCHES "refs/heads/"

/* All that a push may ask for. Push options, push certificates and atomic pushes are not offered. */
#define GIT_PUSH_CAPABILITIES "report-status delete-refs side-band-64k ofs-delta"

enum {
	GIT_PACKET_MAX = 1024, /* with the four digits of its length */
	GIT_REF_MAX = 255,
	GIT_UPDATES_MAX = 256,
	GIT_SHALLOW_LINES_MAX = 4096,
	GIT_SIGNED_SIZE_MAX = 1 << 20,
};

/* One command of a push. `old` is NULL if it creates the ref, and `new` is NULL if it deletes the ref. */
struct git_update {
	const char *old, *new, *ref;
};

struct git_push {
	struct LIST(struct git_update) updates; /* no ref occurs twice */
	bool side_band;
};

/* Reads one pkt-line, and not a byte more. Returns 1, or 0 for a flush packet, or -1. */
int git_packet_read(int fd, struct bytes *packet);

void git_packet_put(struct buffer *packets, const void *data, size_t size);
void git_packet_put_flush(struct buffer *packets);

/* Reads a push's commands, and leaves its pack unread. An object's id has `id_length` hexadecimal digits. */
int git_push_read(int fd, size_t id_length, struct git_push *push);

/* Whether git-check-ref-format(1) accepts this full name, and the name is short and safe to print. */
bool git_ref_is_valid(const char *ref);

/* Returns "commit" or "tag" if `object` is a well-formed and unsigned object of that type, and otherwise NULL. */
const char *git_signable_type(struct bytes object);
