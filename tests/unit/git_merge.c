#include "git/merge.h"

#include "git/logins.h"
#include "unit.h"

#define PICK(array) ((array)[random_below(array_count(array))])

#define CORE "[core]\n\tbare = false\n"
#define ORIGIN "[remote \"origin\"]\n\turl = https://example.org/a\n\tfetch = +a:b\n"
#define PRIVATE "[remote \"origin\"]\n\turl = https://me:s3cr3t@example.org/a\n\tfetch = +a:b\n"

static struct git_merge merged(struct git_merge merge)
{
	merge.held = merge.held ?: merge.real;
	merge.before = merge.before ?: git_without_logins(merge.held, merge.real);
	assert_int_equal(git_merge(&merge), 0);
	return merge;
}

#define MERGE(...) merged((struct git_merge){ __VA_ARGS__ })

static const char *refused(struct git_merge merge)
{
	return strings_join(merge.refused, " ");
}

static const char *shown(const char *text)
{
	return git_without_logins(text, text);
}

TEST(a_login_is_hidden_wherever_it_is)
{
	static const char *const texts[] = {
		"[remote \"a\"] url = https://me:s3cr3t@h/x",
		"[remote \"a\"] url = HTTPS://s3cr3t@h/x",
		"[remote \"a\"] pushurl = ftp://me:p@s3cr3t@h/x",
		"[remote \"a\"] url = https://me:ab/s3cr3t@h/x",
		"[remote \"a\"] url = git+ssh://me:s3cr3t@h/x",
		"[remote \"a\"] url = me:s3cr3t@h:x",
		"[remote \"a\"] url = hg::https://me:s3\"cr\"3t@h/x",
		"[remote \"a\"] url = https://me:s3\\\ncr3t@h/x",
		"[remote \"a\"] url = https://h/x?a=b&access_token=s3cr3t",
		"[remote \"a\"] proxy = me:s3cr3t@h:8080",
		"[http] proxy = socks5://me:s3cr3t@h",
		"[http \"https://h\"] extraHeader = X-Key: s3cr3t",
		"[http] cookieFile = s3cr3t",
		"[url \"https://s3cr3t@h/\"] insteadOf = h:",
		"[url \"https://s3cr3t@h/\"]",
		"[credential \"https://h\"] helper = !echo s3cr3t",
		"[sendemail] smtpPass = s3cr3t",
		"[imap] pass = s3cr3t",
		"[github] token = s3cr3t",
		"[alias] a = !curl -H 'Authorization: s3cr3t' h",
		"[alias] a = !git push https://a@h/x https://s3cr3t@h/y",
		"[a] b = c # was https://me:s3cr3t@h/x",
		"; extraHeader = s3cr3t",
		"#\tsmtpPass = s3cr3t",
		"# proxy = me:s3cr3t@h",
	};

	array_each (text, texts) {
		const char *without = shown(arena_printf("[user]\nname = A\n%s\n", *text));

		assert_non_null(strstr(without, "name = A"));
		if (strstr(without, "cr3t"))
			assert_string_equal(without, "");
	}
	assert_string_equal(shown(PRIVATE), ORIGIN);
	assert_string_equal(shown("[a]url=ssh://me:x@h/r?sig=y&b=c"), "[a]\n\turl = ssh://me@h/r?b=c\n");
}

TEST(a_text_without_logins_is_returned_itself_and_a_bad_one_not_at_all)
{
	const char *text =
		"# mine\n[remote \"a\"]\nurl = git@h:x\nurl = ssh://git@h:22/x\nurl = https://h:1/@x?id=3\n"
		"[user]\nemail = a@b\n[http]\nsaveCookies = true\n[core]\naskPass = x\n[credential]\nhelper =\n";

	assert_ptr_equal(shown(text), text);
	assert_null(git_without_logins("[", text));
	assert_null(git_without_logins(text, "["));
}

TEST(the_sandbox_sees_the_logins_that_it_set_itself)
{
	const char *own = "[github]\n\ttoken = mine\n[remote \"b\"]\n\turl = https://mine@h/x\n";

	assert_ptr_equal(git_without_logins(own, PRIVATE), own);
	assert_string_equal(git_without_logins(arena_printf(PRIVATE "%s", own), PRIVATE),
			    arena_printf(ORIGIN "%s", own));
}

TEST(a_harmless_change_reaches_the_host_byte_for_byte)
{
	const char *after = CORE ORIGIN "# new\n[remote \"b\"]\nurl=h:x\n[Branch \"m\"] remote = b\n";
	const struct git_merge merge = MERGE(.real = CORE ORIGIN, .after = after);

	assert_string_equal(merge.new_real, after);
	assert_string_equal(merge.new_held, after);
	assert_string_equal(refused(merge), "");
}

TEST(what_could_run_a_program_or_divert_a_push_is_held)
{
	static const char *const lines[] = {
		"[core]\nfsmonitor = x",
		"[core]\nbare = true",
		"[core]\nworktree = ..",
		"[user]\nname = x",
		"[include]\npath = x",
		"[remote \"origin\"]\nurl = https://example.org/b",
		"[remote \"origin\"]\npushurl = https://example.org/b",
		"[remote \"origin\"]\nmirror = true",
		"[remote \"b\"]\nurl = ext::sh",
		"[remote \"b\"]\nurl = helper://x",
		"[remote \"b\"]\nurl = ssh://-oProxyCommand=x/y",
		"[remote \"b\"]\nurl = https://token@h/x",
		"[remote \"https://example.org/a\"]\nurl = h:x",
		"[remote \"path\"]\npromisor = true",
		"[branch \"m\"]\nremote = path",
		"[extensions]\npartialClone = path",
		"[submodule \"s\"]\nupdate = !x",
	};

	array_each (line, lines) {
		const char *after = arena_printf(CORE ORIGIN "%s\n", *line);
		const struct git_merge merge = MERGE(.real = CORE ORIGIN, .after = after);

		assert_string_equal(merge.new_real, CORE ORIGIN);
		assert_string_equal(merge.new_held, after);
		assert_int_equal(merge.refused.count, 1);
	}
}

TEST(a_worktrees_own_file_cannot_add_to_a_remote)
{
	assert_string_equal(refused(MERGE(.real = "", .after = ORIGIN)), "");
	assert_string_equal(MERGE(.real = "", .after = ORIGIN, .per_worktree = true).new_real, "");
}

TEST(moving_a_setting_past_an_include_does_not_reach_the_host)
{
	const char *real = "[include]\npath = a\n[core]\nhooksPath = b\n";

	assert_string_equal(MERGE(.real = real, .after = "[core]\nhooksPath = b\n[include]\npath = a\n").new_real,
			    real);
}

TEST(a_header_cannot_hide_in_a_value_until_git_removes_its_section)
{
	const char *padded = arena_printf("[branch \"a\"]\ndescription = \"%1010s[core] pager = x\"\n", "");

	assert_string_equal(
		MERGE(.real = "", .after = "[branch \"a\"]\ndescription = x\\\n[core] pager = x\n").new_real,
		"[branch \"a\"]\n\tdescription = \"x[core] pager = x\"\n");
	assert_string_equal(MERGE(.real = "", .after = padded).new_real, "");
	assert_string_equal(MERGE(.real = "", .after = arena_printf("#%1030s[core] pager = x\n", "")).new_real, "");
}

TEST(the_users_own_changes_comments_and_layout_stay)
{
	const struct git_merge merge =
		MERGE(.before = "[core]\neditor = vi\n" ORIGIN "[branch \"a\"]\nmerge = a\n[branch \"b\"]\nmerge = b\n",
		      .after = "[core]\neditor = vi\n" ORIGIN "fetch = +c:d\n[branch \"a\"]\nmerge = c\n",
		      .real = "# mine\n[core]  editor=ed ; yes\n" ORIGIN "  fetch=+e:f\n[branch \"b\"]\n\tmerge = b\n"
			      "[branch \"a\"]\n\tmerge = a\n# end\n");

	assert_string_equal(merge.new_real, "# mine\n[core]  editor=ed ; yes\n" ORIGIN
					    "  fetch=+e:f\n\tfetch = +c:d\n[branch \"a\"]\n\tmerge = c\n# end\n");
	assert_string_equal(merge.new_held, merge.new_real);
	assert_string_equal(refused(merge), "");
}

TEST(a_held_setting_stays_held_until_it_is_undone)
{
	const char *held = CORE "\tpager = x\n";
	const struct git_merge merge = MERGE(.real = CORE, .held = held, .after = CORE "\tpager = x\n" ORIGIN);

	assert_string_equal(merge.new_real, CORE ORIGIN);
	assert_string_equal(refused(merge), "core.pager");
	assert_string_equal(refused(MERGE(.real = CORE, .held = held, .after = CORE)), "");
}

TEST(a_remote_keeps_its_hidden_login)
{
	const char *renamed = "[remote \"up\"]\n\turl = https://example.org/a\n\tfetch = +a:b\n";
	struct git_merge merge = MERGE(.real = PRIVATE, .after = ORIGIN "\ttagopt = --tags\n");

	assert_string_equal(merge.new_real, PRIVATE "\ttagopt = --tags\n");
	assert_string_equal(refused(merge), "");

	for (int nested = 0; nested < 2; nested++) {
		merge = MERGE(.real = PRIVATE, .after = renamed, .nested = nested);
		assert_string_equal(merge.new_real, PRIVATE);
		assert_non_null(strstr(merge.new_held, "[remote \"up\"]\n\turl = https://me:s3cr3t@example.org/a\n"));
		assert_string_equal(git_without_logins(merge.new_held, merge.new_real), renamed);
	}

	merge = MERGE(.real = PRIVATE, .after = "[remote \"origin\"]\nurl = https://other.example/a\n");
	assert_null(strstr(merge.new_held, "s3cr3t"));
	assert_string_equal(refused(MERGE(.real = "[url \"https://s3cr3t@h\"]\ninsteadOf = a\n", .after = "")),
			    "url.https://h.insteadof");
}

static bool is_named(const void *context, const char *value)
{
	return streq(context, value);
}

TEST(a_nested_repository_can_be_changed_and_deleted)
{
	const char *after = "[core]\nbare = true\nworktree = ../a\n[user]\nname = b\n[remote \"origin\"]\nurl = h:x\n";
	struct git_merge merge = { .real = CORE ORIGIN, .after = after, .nested = true, .is_working_tree = is_named };

	merge.context = "../a";
	assert_string_equal(merged(merge).new_real, after);
	merge.context = "../b";
	assert_string_equal(refused(merged(merge)), "core.worktree");

	merge = MERGE(.real = CORE "\tpager = x\n" PRIVATE, .after = "", .nested = true);
	assert_string_equal(merge.new_real, "");
	assert_string_equal(refused(merge), "");
	assert_string_equal(MERGE(.real = CORE "\tfilemode = true\n", .after = "").new_real,
			    CORE "\tfilemode = true\n");
}

TEST(a_text_that_is_not_valid_or_has_too_many_settings_fails)
{
	struct git_merge merge = { .before = "", .after = "[a", .real = "", .held = "" };
	struct buffer text = { 0 };

	assert_fails(git_merge(&merge), "line 1 ");

	buffer_put(&text, arena_printf("[a \"%100000s\"]\n", ""), 100007);
	for (int i = 0; i < 200; i++)
		buffer_put(&text, "b\n", 2);
	merge.after = text.bytes.data;
	assert_fails(git_merge(&merge), "too many settings");
}

static const char *random_text(bool with_logins)
{
	static const char *const headers[] = { "[core]", "[branch \"a\"]", "[remote \"a\"]", "[remote \"b\"]",
					       "[http]" };
	static const char *const lines[] = { "url = h:1",  "url=h:2 # c", "fetch = 1",   "fetch = \"2 \"", "merge",
					     "remote = a", "pager = 1",   "merge = 1\\", "# comment" };
	static const char *const logins[] = { "url = https://s3cr3t@h/", "extraHeader = s3cr3t",
					      "# https://me:s3cr3t@h/" };
	static const char *const breaks[] = { "\n", "\n\t", "\r\n", "\n\n" };
	struct strings text = { 0 };

	for (size_t sections = 1 + random_below(4); sections > 0; sections--) {
		list_push(&text, PICK(headers));
		list_push(&text, random_below(4) ? PICK(breaks) : " ");
		for (size_t count = random_below(4); count > 0; count--) {
			list_push(&text, with_logins && !random_below(4) ? PICK(logins) : PICK(lines));
			list_push(&text, text_ends_with(text.items[text.count - 1], "\\") ? "\n\n" : PICK(breaks));
		}
	}
	text.count -= random_below(2);
	return strings_join(text, "");
}

/* Every value of one key, in order. */
static const char *values(const char *text, const char *key)
{
	struct git_settings settings;
	struct strings found = strings_of(key);

	assert_int_equal(git_config_parse(bytes_from(text), &settings), 0);
	list_each (setting, settings)
		if (streq(git_setting_key(setting), key))
			list_push(&found, setting->value ?: "(none)");
	return strings_join(found, "|");
}

static void check_key(const struct git_merge *merge, const char *key)
{
	const char *real = values(merge->real, key), *new_real = values(merge->new_real, key);
	const char *after = values(merge->after, key);
	const bool is_untouched = streq(values(merge->before, key), after);
	const bool is_own_url = !merge->nested && text_ends_with(key, ".url") && strchr(real, '|');

	if (is_untouched || is_own_url || text_ends_with(key, ".pager") || strstr(real, "s3cr3t"))
		assert_string_equal(new_real, real);
	if (is_untouched)
		assert_string_equal(values(merge->new_held, key), values(merge->held, key));
	if (streq(merge->before, git_without_logins(merge->held, merge->real)))
		assert_string_equal(values(git_without_logins(merge->new_held, merge->new_real), key), after);
	assert_int_equal(strings_contain(merge->refused, key), !streq(new_real, values(merge->new_held, key)));
}

TEST(a_random_merge_loses_no_change_reverts_nothing_and_shows_no_login)
{
	static const char *const sections[] = { "core", "branch.a", "remote.a", "remote.b", "http" };
	static const char *const names[] = { "url", "fetch", "merge", "remote", "pager", "extraheader" };
	int reached_host = 0;

	for (int round = 0; round < 1500; round++) {
		void *mark = arena_mark();
		const char *real = random_text(true), *held = real;

		if (random_below(2)) {
			const struct git_merge first = MERGE(.real = real, .after = random_text(false));

			real = first.new_real;
			held = first.new_held;
		}

		const struct git_merge merge =
			MERGE(.real = real, .held = held, .after = random_text(false),
			      .before = random_below(3) ? NULL : random_text(false), .nested = random_below(2));
		assert_null(strstr(git_without_logins(merge.new_held, merge.new_real), "s3cr3t"));
		array_each (section, sections)
			array_each (name, names)
				check_key(&merge, arena_printf("%s.%s", *section, *name));
		reached_host += !streq(merge.new_real, real);
		arena_release(mark);
	}
	assert_in_range(reached_host, 300, 1200);
}

TEST(a_todo_list_is_harmless_unless_it_runs_a_command)
{
	static const char *const running[] = { "exec a", "x a", "pick 1\n \tx\ta", "pick 1\r\nexec a", "\n\nx" };

	assert_true(git_todo_is_harmless(bytes_from("")));
	assert_true(git_todo_is_harmless(bytes_from("pick 1 exec x\nedit 2\n# x, exec <command>\ne 3\nbreak\n")));
	array_each (todo, running)
		assert_false(git_todo_is_harmless(bytes_from(*todo)));
	assert_false(git_todo_is_harmless((struct bytes){ "noop\0", 5 }));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_login_is_hidden_wherever_it_is),
		cmocka_unit_test(a_text_without_logins_is_returned_itself_and_a_bad_one_not_at_all),
		cmocka_unit_test(the_sandbox_sees_the_logins_that_it_set_itself),
		cmocka_unit_test(a_harmless_change_reaches_the_host_byte_for_byte),
		cmocka_unit_test(what_could_run_a_program_or_divert_a_push_is_held),
		cmocka_unit_test(a_worktrees_own_file_cannot_add_to_a_remote),
		cmocka_unit_test(moving_a_setting_past_an_include_does_not_reach_the_host),
		cmocka_unit_test(a_header_cannot_hide_in_a_value_until_git_removes_its_section),
		cmocka_unit_test(the_users_own_changes_comments_and_layout_stay),
		cmocka_unit_test(a_held_setting_stays_held_until_it_is_undone),
		cmocka_unit_test(a_remote_keeps_its_hidden_login),
		cmocka_unit_test(a_nested_repository_can_be_changed_and_deleted),
		cmocka_unit_test(a_text_that_is_not_valid_or_has_too_many_settings_fails),
		cmocka_unit_test(a_random_merge_loses_no_change_reverts_nothing_and_shows_no_login),
		cmocka_unit_test(a_todo_list_is_harmless_unless_it_runs_a_command),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
