/*
 * Undo. Each server of the project view writes a journal of what its sandbox does to the real files, and keeps the
 * states that the sandbox destroys. runs.h finds the journals, effect.h sums them up, and revert.h takes that back. An
 * undo writes a journal too, so it can be resumed after a crash, and can itself be undone.
 *
 *	STATE/runs/NAME/journal   a header, and then records
 *	STATE/runs/NAME/N         an old state: a hard link to a deleted file, or a copy of an overwritten one
 *	STATE/runs/NAME/N.link    beside the copy of a file that had other names: a hard link to that file
 *
 * A record is written before its change, and completed after it. The journal is a shared mapping, so a record costs no
 * system call and survives a kill. Nothing is synced. A file that the run itself has made needs no old state, and a
 * rename is one record whatever it moves.
 *
 * Threats. The sandbox chooses every name, size and mtime, so a record says outright what it changed. The user edits
 * the same files meanwhile, which shows as a state that no record accounts for. A reader trusts neither the journal nor
 * the project: it works as the project's owner, and follows no link.
 *
 * Functions here return -1 and set errno. If a change cannot be recorded, it is not made.
 */
#pragma once

#include "project/path_map.h"
#include "project/review/ledger.h"

#define JOURNAL_RUNS "runs"
#define JOURNAL_FILE "journal"
#define JOURNAL_MAGIC "agent-runc undo1"

enum {
	JOURNAL_SIZE_MAX = 1 << 30
};

/* Headers and records are stored byte for byte, so their layouts must not change. */
struct journal_header {
	char magic[16];
	uint32_t run;
	uint32_t undoes; /* the run that this one takes back, or 0 for a sandbox's run */
	int64_t started;
	uint64_t kept_bytes; /* the room that the old states take */
	char command[88];
};

enum record_kind {
	RECORD_MAKE = 1,
	RECORD_EDIT, /* of content, mode or times; later edits of the same file go into the same record */
	RECORD_REMOVE,
	RECORD_MOVE,
	RECORD_EXCHANGE,
	RECORD_HOLD, /* a change in the upper directory, of which `before` is the earlier held file */
};

enum record_state {
	RECORD_BEGUN,   /* the change may or may not have been made */
	RECORD_WRITING, /* the file is there, but `after` may be out of date */
	RECORD_DONE,
	RECORD_FAILED,
};

struct record {
	uint32_t size; /* with the paths and their padding; 0 ends the journal */
	uint8_t kind, state;
	uint8_t is_new;        /* the run has made this inode */
	uint8_t was_ours;      /* for a removal or a move: the run was the last to change this inode */
	uint64_t kept;         /* the number of the old state, or 0 */
	int64_t time, touched; /* when the first change began, and when the last did */
	struct stamp before;   /* the state to go back to */
	struct stamp after;    /* the last state that the run has seen, which for a removal is the removed one */
	char paths[];          /* the path, and then the second path of a move or else "" */
};

/* Starts zeroed, but for `header` and `state`. Its files are made at the first record. */
struct journal {
	struct journal_header header;
	int state;
	int directory, file;
	char *map;
	size_t size, used;
	size_t open; /* the offset of the record whose change is under way */
	uint64_t kept_count;
	struct path_map inodes; /* the files that the run has made or edited */
};

/* A name in a real directory. */
struct journal_name {
	int directory;
	const char *name;
	const char *path; /* relative to the project's top */
	bool is_open;     /* the sandbox could go on writing to the file after its name is gone */
	bool is_package;  /* it is part of an installed package, which is not worth a copy if a link can be had */
};

/* The number of the run that a container is. */
uint32_t journal_run_of(const char *id, const char *created);

/* The names of an old state in the journal's directory. */
const char *journal_kept_name(uint64_t kept, bool link);

/* What an old state counts towards the store's cap. */
static inline uint64_t journal_room_for(const struct stamp *kept)
{
	return (kept->size + 4095) / 4096 * 4096;
}

/* Stamps a name, with the digest if it is git's index. */
int journal_stamp(int directory, const char *name, struct stamp *stamp);

/* Copies between open files, and shares their blocks where the file system can. */
int journal_copy(int from, int to);

/* Call these around the making of a name. The second takes the result of that, and returns it. */
int journal_begin_making(struct journal *journal, const char *path);
int journal_end_making(struct journal *journal, struct journal_name made, int result);

/*
 * Call these around a change to the file behind `fd`, which may have been opened with O_PATH. `path_of` is asked only
 * when a new record is needed. It returns NULL for a file that has no name in the project.
 */
typedef const char *journal_path_finder(const void *context, int fd);
int journal_begin_edit(struct journal *journal, int fd, bool of_content, journal_path_finder *path_of,
		       const void *context);
void journal_end_edit(struct journal *journal, int fd);

/* Like unlinkat and renameat2. A source with no path is a draft that the journal has not heard of. */
int journal_remove(struct journal *journal, struct journal_name name, int flags);
int journal_rename(struct journal *journal, struct journal_name from, struct journal_name to, unsigned flags);

int journal_note_held(struct journal *journal, const char *path, const struct stat *held_before);
