/* The one table of policy keys. Flags, --help, files, annotations and the JSON schema all come from it. */
#pragma once

#include "policy/settings.h"

/* A key's kind gives the shape of its value, and which values are tighter and which looser. */
enum key_kind {
	KEY_CHOICE,       /* one of the words in `syntax`; an earlier one is tighter */
	KEY_SWITCH,       /* false, or the looser true; as a flag, a bare --KEY means "true" */
	KEY_LIMIT,        /* a smaller one is tighter */
	KEY_TEXT,         /* any new value loosens */
	KEY_GRANTS,       /* a list that every layer adds to; a new entry loosens */
	KEY_RESTRICTIONS, /* the same, but a new entry tightens */
	KEY_BASE,         /* "extends", which stands for other layers and holds no value */
};

enum key_trait {
	KEY_FILES_ONLY = 1 << 0,  /* no flag and no annotation */
	KEY_NOT_PROJECT = 1 << 1, /* not in the project's file, even a trusted one */
	KEY_JAIL_ONLY = 1 << 2,
	KEY_HOST_PATH = 1 << 3, /* made absolute, with a leading ~ for the user's home */
	KEY_LOCKED = 1 << 4,    /* fixed under lockdown, so that no layer can loosen it */
};

struct policy_key {
	const char *name;
	enum key_kind kind;
	unsigned traits;
	size_t member; /* where struct policy holds it */

	const char *syntax; /* for --help; words with | between them are all that the key takes */
	const char *help;

	/* Checks value->text, and may respell it or set value->number. NULL accepts any text. */
	int (*parse)(struct setting *value);
};

struct policy_keys {
	const struct policy_key *items;
	size_t count;
};

extern const struct policy_keys policy_keys;

/* Returns the key of that name, or NULL without recording a failure. */
const struct policy_key *policy_key_find(const char *name);

/* The same, but an unknown name is a failure, whose message suggests the nearest key. */
const struct policy_key *policy_key_require(const char *name);

bool policy_key_is_list(const struct policy_key *key);

/* The words that the key takes, or an empty list if it takes other values. */
struct strings policy_key_choices(const struct policy_key *key);

/* Whether `text` is one of the key's choices. This tells `--root ephemeral` from runc's `--root DIR`. */
bool policy_key_has_choice(const struct policy_key *key, const char *text);

/* Checks value->text and completes `value`. A failure names the key, the value and what was expected. */
int policy_key_parse(const struct policy_key *key, struct setting *value);

/* Whether a parsed value would give a sandbox anything that `policy` does not. */
bool policy_key_loosens(const struct policy_key *key, const struct policy *policy, const struct setting *value);

/* Replaces the key's value, or adds to its list. */
void policy_key_set(const struct policy_key *key, struct policy *policy, const struct setting *value);

/* Empties a list of grants, or goes back to the tightest choice. */
void policy_key_tighten(const struct policy_key *key, struct policy *policy, const char *layer);
