#include "git/merge.h"

#include <ctype.h>
#include <strings.h>

#include "git/edit.h"
#include "git/harmless.h"
#include "git/logins.h"
#include "util/text.h"

/* One text of the configuration. */
struct version {
	const char *text;
	struct git_settings settings; /* in the order of the text */
	struct git_settings shown;    /* without the real file's logins, and sorted by key and then by position */
};

static int by_key_and_start(const void *a, const void *b)
{
	return git_setting_compare_keys(a, b) ?: git_setting_compare_starts(a, b);
}

static void hide_logins(struct version *version, struct strings logins)
{
	struct git_settings shown = { 0 };

	if (!logins.count) {
		version->shown = git_settings_sorted(version->settings, by_key_and_start);
		return;
	}
	list_each (setting, version->settings) {
		struct git_setting copy = *setting;

		if (git_setting_hide_logins(&copy, logins))
			list_push(&shown, copy);
	}
	version->shown = git_settings_sorted(shown, by_key_and_start);
}

static int read_version(const char *text, struct strings logins, struct version *version)
{
	version->text = text;
	if (git_config_parse(bytes_from(text), &version->settings) < 0)
		return -1;
	hide_logins(version, logins);
	return 0;
}

/* Returns the settings with this key, in the order of the text, as the sandbox sees them. */
static struct git_settings values_of(const struct version *version, const struct git_setting *key)
{
	const struct git_settings all = version->shown;
	const struct git_setting *found = git_settings_find(all, key, git_setting_compare_keys);

	if (!found)
		return (struct git_settings){ 0 };

	size_t first = (size_t)(found - all.items), end = first;
	while (first > 0 && !git_setting_compare_keys(&all.items[first - 1], key))
		first--;
	while (end < all.count && !git_setting_compare_keys(&all.items[end], key))
		end++;
	return (struct git_settings){ all.items + first, end - first, 0 };
}

static bool are_equal(struct git_settings a, struct git_settings b)
{
	for (size_t i = 0; i < a.count && i < b.count; i++)
		if (git_setting_compare(&a.items[i], &b.items[i]))
			return false;
	return a.count == b.count;
}

/* Returns one setting for each key whose values differ, sorted by key. */
static struct git_settings differing_keys(const struct version *a, const struct version *b)
{
	struct git_settings keys = { 0 };

	for (size_t in_a = 0, in_b = 0; in_a < a->shown.count || in_b < b->shown.count;) {
		const struct git_setting *next_a = a->shown.items + in_a, *next_b = b->shown.items + in_b;
		const bool a_is_first = in_b == b->shown.count ||
					(in_a < a->shown.count && git_setting_compare_keys(next_a, next_b) < 0);
		const struct git_setting *key = a_is_first ? next_a : next_b;
		const struct git_settings values_a = values_of(a, key), values_b = values_of(b, key);

		if (!are_equal(values_a, values_b))
			list_push(&keys, *key);
		in_a += values_a.count;
		in_b += values_b.count;
	}
	return keys;
}

static struct git_settings without(struct git_settings settings, struct git_settings unwanted)
{
	struct git_settings left = { 0 };

	unwanted = git_settings_sorted(unwanted, git_setting_compare);
	list_each (setting, settings)
		if (!git_settings_find(unwanted, setting, git_setting_compare))
			list_push(&left, *setting);
	return left;
}

/* The common keys for which git uses every value, and not only the last. */
static bool takes_many_values(const struct git_setting *key)
{
	return git_setting_is_include(key) || git_setting_is(key, "remote.*.fetch") ||
	       git_setting_is(key, "remote.*.push") || git_setting_is(key, "submodule.active") ||
	       text_ends_with(key->name, "insteadof");
}

/* The sandbox changed one key's values from `before` to `after`. Meanwhile the file has come to hold `now`. */
static struct git_settings merge_values(struct git_settings before, struct git_settings after, struct git_settings now)
{
	if (are_equal(before, now))
		return after;
	if (before.count <= 1 && after.count == 1 && now.count == 1 && !takes_many_values(after.items))
		return after;

	struct git_settings merged = without(now, without(before, after));
	list_append(&merged, without(without(after, before), now));
	return merged;
}

/* Returns the setting as it is in the file, with its logins. */
static const struct git_setting *with_logins(const struct version *version, const struct git_setting *shown)
{
	return git_settings_find(version->settings, shown, git_setting_compare_starts);
}

/* The subsection does not count, so that a URL gets its login back after "git remote rename". */
static int by_name_and_value(const void *a, const void *b)
{
	struct git_setting first = *(const struct git_setting *)a, second = *(const struct git_setting *)b;

	first.subsection = second.subsection = NULL;
	return git_setting_compare(&first, &second);
}

/* Returns the settings with these keys from whose values a login was hidden, sorted by_name_and_value. */
static struct git_settings shortened_values(const struct version *version, struct git_settings keys)
{
	struct git_settings shortened = { 0 };

	list_each (shown, version->shown)
		if (shown->value && !streq(shown->value, with_logins(version, shown)->value) &&
		    git_settings_find(keys, shown, git_setting_compare_keys))
			list_push(&shortened, *shown);
	return git_settings_sorted(shortened, by_name_and_value);
}

/* Gives each new value the login that was hidden from it: that of its own key if it can, or else another key's. */
static void restore_logins(const struct version *file, struct git_settings shortened, struct git_change *change)
{
	const struct git_settings own = git_settings_sorted(values_of(file, change->key), git_setting_compare);
	struct git_settings restored = { 0 };

	list_each (setting, change->new) {
		const struct git_setting *source = git_settings_find(own, setting, git_setting_compare)
							   ?: git_settings_find(shortened, setting, by_name_and_value);
		struct git_setting copy = *setting;

		if (source)
			copy.value = with_logins(file, source)->value;
		list_push(&restored, copy);
	}
	change->new = restored;
}

/* Returns what the sandbox's changes to `keys` mean for one file. */
static struct git_changes changes_to(const struct version *file, struct git_settings keys, const struct version *before,
				     const struct version *after)
{
	const struct git_settings shortened = shortened_values(file, keys);
	struct git_changes changes = { 0 };

	list_each (key, keys) {
		const struct git_settings now = values_of(file, key);
		struct git_change change = { .key = key };

		change.new = merge_values(values_of(before, key), values_of(after, key), now);
		if (are_equal(change.new, now))
			continue;
		list_each (shown, now)
			list_push(&change.old, *with_logins(file, shown));
		restore_logins(file, shortened, &change);
		list_push(&changes, change);
	}
	return changes;
}

/* The new values of a key take the places of the old ones in turn, so their order is kept. */
static void add_to_edit(struct git_edit *edit, const struct git_change *change)
{
	for (size_t i = change->new.count; i < change->old.count; i++)
		list_push(&edit->removals, change->old.items[i]);

	for (size_t i = 0; i < change->new.count; i++) {
		struct git_setting setting = change->new.items[i];

		if (i >= change->old.count) {
			list_push(&edit->additions, setting);
		} else if (git_setting_compare(&setting, &change->old.items[i])) {
			setting.start = change->old.items[i].start;
			list_push(&edit->replacements, setting);
		}
	}
}

static const char *apply(const struct version *file, struct git_changes changes)
{
	struct git_edit edit = { .text = file->text, .settings = file->settings };

	list_each (change, changes)
		add_to_edit(&edit, change);
	return git_edit_apply(&edit);
}

static struct git_settings without_keys(struct git_settings settings, struct git_settings keys)
{
	struct git_settings left = { 0 };

	list_each (setting, settings)
		if (!git_settings_find(keys, setting, git_setting_compare_keys))
			list_push(&left, *setting);
	return left;
}

static const char *merge_real(const struct git_merge *merge, const struct version *real, struct git_settings keys,
			      const struct version *before, const struct version *after)
{
	const struct git_repository repository = { real->settings, merge->nested, merge->per_worktree,
						   merge->is_working_tree, merge->context };
	const struct git_changes changes = changes_to(real, keys, before, after);
	struct git_changes harmless = { 0 };

	git_judge_changes(&repository, changes);
	list_each (change, changes)
		if (change->is_harmless)
			list_push(&harmless, *change);

	/* A deletion is held as a whole, since git could not use what would be left of the file. */
	if (harmless.count < changes.count)
		return *after->text ? apply(real, harmless) : real->text;

	/* The order of different keys matters too: a setting overrides an include only if it comes later. */
	if (streq(before->text, real->text) && git_layout_is_harmless(after->text) &&
	    are_equal(without_keys(before->settings, keys), without_keys(after->settings, keys)))
		return after->text;
	return apply(real, harmless);
}

static int list_refused(struct git_merge *merge)
{
	const struct strings no_logins = { 0 };
	struct version real, held;

	if (read_version(merge->new_real, no_logins, &real) < 0 || read_version(merge->new_held, no_logins, &held) < 0)
		return -1;

	/* The keys are printed, and a subsection may have a login in it. */
	const struct git_settings keys = differing_keys(&real, &held);
	const struct strings logins = git_logins_of("", keys);
	list_each (key, keys) {
		git_setting_hide_logins(key, logins);
		list_push(&merge->refused, git_setting_key(key));
	}
	strings_sort_unique(&merge->refused);
	return 0;
}

int git_merge(struct git_merge *merge)
{
	const struct strings no_logins = { 0 };
	struct version before, after, held, real = { .text = merge->real };

	merge->refused = (struct strings){ 0 };
	if (git_config_parse(bytes_from(real.text), &real.settings) < 0)
		return -1;

	const struct strings logins = git_logins_of(real.text, real.settings);
	hide_logins(&real, logins);
	if (read_version(merge->held, logins, &held) < 0 || read_version(merge->before, no_logins, &before) < 0 ||
	    read_version(merge->after, no_logins, &after) < 0)
		return -1;

	if (merge->nested && !*after.text) {
		merge->new_real = merge->new_held = "";
		return 0;
	}

	const struct git_settings keys = differing_keys(&before, &after);
	merge->new_real = merge_real(merge, &real, keys, &before, &after);
	if (streq(before.text, held.text))
		merge->new_held = after.text;
	else
		merge->new_held = apply(&held, changes_to(&held, keys, &before, &after));
	return list_refused(merge);
}

/* Of git's commands only "exec", or "x" for short, starts with these letters. Any line break or blank may precede it.
 */
bool git_todo_is_harmless(struct bytes todo)
{
	bool starts_line = true;

	for (size_t at = 0; at < todo.size; at++) {
		const char *byte = todo.data + at;
		const bool is_exec = todo.size - at >= strlen("exec") && strncasecmp(byte, "exec", strlen("exec")) == 0;

		if (!*byte || (starts_line && (is_exec || tolower((unsigned char)*byte) == 'x')))
			return false;
		starts_line = *byte == '\n' || *byte == '\r' || (starts_line && isspace((unsigned char)*byte));
	}
	return true;
}
