#include "project/view/bases.h"

#include "git/staged.h"
#include "project/review/ledger.h"
#include "project/view/view.h"
#include "util/path.h"
#include "util/text.h"

static int ledger = -1;
static off_t ledger_read;
static struct path_map bases;

int bases_open(void)
{
	ledger = ledger_open_shared(view.layer);
	return ledger < 0 ? -1 : 0;
}

int bases_record(const char *path, const struct stat *real, bool was_read)
{
	struct stamp base = stamp_from(real);
	const bool is_index = S_ISREG(base.mode) && streq(path_name(path), "index");

	if (view.reviewed && is_index)
		base.staged = staged_digest(view.judge.top.fd, path);

	/*
	 * The sandbox may have read the file before the user changed it, so that is a conflict. Git reads its index
	 * anew before each write, and even "git status" on the host replaces that file.
	 */
	if (view.reviewed && base.mode && !S_ISDIR(base.mode) && base.changed > view.started && !(is_index && was_read))
		base = (struct stamp){ .mode = STAMP_DISPUTED };
	return ledger_append(ledger, (struct ledger_line){ path, base });
}

bool bases_real_has_changed(const char *path, const struct stat *real)
{
	const struct ledger added = ledger_read_from(ledger, &ledger_read);
	const struct stamp now = stamp_from(real), absent = { 0 };

	list_each (line, added)
		*(struct stamp *)path_map_add(&bases, line->path, sizeof(line->stamp)) = line->stamp;

	const struct stamp *base = path_map_find(&bases, path);
	if (!base)
		base = &absent;
	/* A directory that the sandbox has deleted comes back when the user adds to it. */
	return !stamps_agree(base, &now) || (S_ISDIR(now.mode) && base->modified != now.modified);
}
