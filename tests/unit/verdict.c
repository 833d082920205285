/* Verdicts on the paths of a real directory, which each test fills with what the verdicts rest on. */
#include "project/verdict.h"

#include <fcntl.h>
#include <unistd.h>

#include "project/git_files.h"
#include "project/scan.h"
#include "unit.h"
#include "util/path.h"

static struct open_directory top;
static struct judge judge;

static int enter_directory(__attribute__((unused)) void **state)
{
	char name[] = "/tmp/verdict.XXXXXX";

	top.path = path_real(mkdtemp(name));
	top.fd = open(top.path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return chdir(top.path) < 0 ? -1 : judge_init(&judge, top, &(struct oci_guard_globs){ 0 });
}

static int remove_directory(__attribute__((unused)) void **state)
{
	close(top.fd);
	return chdir("/") < 0 ? -1 : tree_remove(AT_FDCWD, top.path);
}

static void put(const char *path, const char *text)
{
	assert_int_equal(dir_create(path_parent(path_join(top.path, path)), 0700), 0);
	assert_int_equal(file_replace(AT_FDCWD, path_join(top.path, path), text, strlen(text), 0600), 0);
}

static void scan(void)
{
	assert_int_equal(scan_settings(&judge, (struct strings){ 0 }), 0);
	assert_int_equal(scan_project(&judge, &(struct scan){ 0 }), 0);
}

/* `paths` are separated by spaces. */
static void expect(enum guard guard, mode_t type, const char *paths)
{
	static const char *const words[] = { "ordinary", "protected", "masked" };
	const struct strings list = strings_split(paths, " ");

	list_each (path, list)
		assert_string_equal(arena_printf("%s is %s", *path, words[verdict_of(&judge, *path, type).guard]),
				    arena_printf("%s is %s", *path, words[guard]));
}

static bool agree(const char *first, const char *second)
{
	return verdicts_agree_below(&judge, first, verdict_of(&judge, first, S_IFDIR), second,
				    verdict_of(&judge, second, S_IFDIR));
}

TEST(the_defaults_spare_templates_dependencies_and_agents_worktrees)
{
	expect(GUARD_MASKED, S_IFREG, ".env a/.env.local .ENV .vscode/.env .claude/worktrees/a/.env");
	expect(GUARD_PROTECTED, S_IFREG, ".envrc .VSCode/a/tasks.json a/.github/hooks/x .claude/worktrees/a/.mcp.json");
	expect(GUARD_NONE, S_IFREG, ".env.local.example .env/pyvenv.cfg node_modules/a/.vscode/x node_modules/a/.env");
	expect(GUARD_NONE, S_IFREG, ".claude/worktrees/a/main.c .github/workflows/ci.yml");
	expect(GUARD_PROTECTED, S_IFREG, "node_modules/a/.git/hooks/x node_modules/a/.git/config node_modules/a/HEAD");
}

TEST(the_keys_win_also_for_part_of_a_covered_directory)
{
	const struct oci_guard_globs keys = {
		.mask = strings_of("*.key", "/keys"),
		.unmask = strings_of("keys/public", ".env.test"),
		.protect = strings_of("/Makefile"),
		.unprotect = strings_of("/free", ".vscode/launch.json"),
	};

	assert_int_equal(judge_init(&judge, top, &keys), 0);
	expect(GUARD_MASKED, S_IFREG, "node_modules/a.key keys/one keys/Public a.key~ .a.key.swp #a.key# free/.env");
	expect(GUARD_PROTECTED, S_IFREG, "Makefile .vscode/tasks.json");
	expect(GUARD_NONE, S_IFREG,
	       "keys/public keys/public/a.key .env.test a/Makefile free/.envrc .vscode/launch.json");
	assert_fails(judge_init(&judge, top, &(struct oci_guard_globs){ .unmask = strings_of("*.{a,b}") }), "*.{a,b}");
}

TEST(gits_layout_is_judged_and_branches_may_have_any_name)
{
	expect(GUARD_PROTECTED, S_IFREG,
	       ".git/config .git/config.worktree .git/commondir .git/hooks/pre-commit a/.git");
	expect(GUARD_PROTECTED, S_IFREG,
	       ".git/modules/a/b/hooks/x .git/rebase-merge/git-rebase-todo a.git/config HEAD");
	expect(GUARD_PROTECTED, S_IFLNK, ".git/modules/a .git/hooks .git/hooks/x.sample .git .github");
	expect(GUARD_PROTECTED, S_IFDIR, ".git/hooks/pre-commit .git/commondir .git/config.worktree .git/refs/a/refs");
	expect(GUARD_MASKED, S_IFREG, ".git/config.lock .git/config~ .git/.config.swp");
	expect(GUARD_NONE, S_IFREG, ".git/HEAD .git/index .git/hooks/x.sample config hooks/x");
	expect(GUARD_NONE, S_IFREG, ".git/refs/heads/config .git/refs/heads/hooks/x .git/logs/refs/heads/config");
	expect(GUARD_NONE, S_IFREG, ".git/modules/a/refs/heads/config-fix .git/refs/heads/strategy");
	expect(GUARD_PROTECTED, S_IFREG, ".git/rebase-merge/strategy .git/sequencer/opts .git/rebase-apply/apply-opt");
	expect(GUARD_NONE, S_IFDIR, ".git/hooks .git/modules/config .git/refs/heads/commondir");
}

TEST(a_valid_head_makes_any_directory_a_repository)
{
	put("bare/HEAD", "ref: refs/heads/main\n");
	put("notes/HEAD", "and shoulders\n");
	expect(GUARD_PROTECTED, S_IFREG, "bare/config bare/hooks/x bare/HEAD notes/HEAD");
	expect(GUARD_NONE, S_IFREG, "notes/config notes/hooks/x bare/packed-refs");
}

TEST(the_scan_guards_what_links_and_settings_lead_to)
{
	put(".git/HEAD", "ref: refs/heads/main\n");
	put(".git/config", "[include]\npath = ../shared\n[hook \"lint\"]\ncommand = sh tools/lint --fix src/\n");
	put("shared", "[core]\nhooksPath = tools/hooks\n");
	put("conf/prod", "");
	put("src/main.c", "");
	assert_int_equal(symlink("conf", "via") | symlink("via/prod", ".env") | symlink("absent/rc", ".envrc"), 0);

	expect(GUARD_NONE, S_IFREG, "conf/prod shared tools/lint tools/hooks/x absent/rc");
	scan();
	expect(GUARD_MASKED, S_IFREG, "conf/prod");
	expect(GUARD_PROTECTED, S_IFREG, "shared tools/lint tools/hooks/x absent/rc");
	expect(GUARD_PROTECTED, S_IFLNK, "via tools absent");
	expect(GUARD_NONE, S_IFREG, "conf/other tools/other src/main.c");
}

TEST(a_hard_link_shares_a_guard_only_while_the_guarded_name_leads_to_it)
{
	struct stat status;

	put(".env", "");
	scan();
	assert_int_equal(link(".env", "second"), 0);
	assert_int_equal(link(".env", "third"), 0);
	assert_int_equal(stat("second", &status), 0);
	assert_int_equal(verdict_with_hard_links(&judge, (struct verdict){ 0 }, &status).guard, GUARD_MASKED);
	put(".env", "");
	assert_int_equal(verdict_with_hard_links(&judge, (struct verdict){ 0 }, &status).guard, GUARD_NONE);
}

TEST(a_pointer_is_harmless_only_if_it_leads_to_a_judged_git_directory)
{
	static const char *const harmful[] = { "gitdir: ../plain\n", "gitdir: /tmp\n", "gitdir: ../.git/refs/heads\n",
					       "gitdir: ../link/../.git/modules/a\n", "gitdir: ../.git/absent\n" };

	put(".git/modules/a/HEAD", "ref: refs/heads/main\n");
	put(".git/refs/heads/main", "");
	put("plain/config", "");
	assert_true(
		git_file_is_harmless(&judge, GIT_FILE_POINTER, "a/.git", bytes_from("gitdir: ../.git/modules/a\n")));
	array_each (text, harmful)
		assert_false(git_file_is_harmless(&judge, GIT_FILE_POINTER, "a/.git", bytes_from(*text)));
	assert_true(
		git_file_is_harmless(&judge, GIT_FILE_COMMONDIR, ".git/worktrees/a/commondir", bytes_from("../..\n")));
	assert_false(git_file_is_harmless(&judge, GIT_FILE_COMMONDIR, ".git/commondir", bytes_from("../..\n")));
}

static const char *random_path(size_t most)
{
	static const char *const names[] = { "a",    "b",      ".github", "hooks",   ".git",      "a.git",
					     "refs", "config", ".env",    ".claude", "worktrees", "node_modules",
					     "HEAD", "logs",   "keys",    "bare",    ".config",   "lefthook.yml" };
	struct strings chosen = { 0 };

	for (size_t count = 1 + random_below(most); count > 0; count--)
		list_push(&chosen, names[random_below(array_count(names))]);
	return strings_join(chosen, "/");
}

/* The view renames a real directory in one step only if this holds. */
TEST(directories_that_agree_have_the_same_verdicts_below_them)
{
	static const mode_t types[] = { S_IFREG, S_IFDIR, S_IFLNK };
	const struct oci_guard_globs keys = { .mask = strings_of("a/keys/*"), .unprotect = strings_of("b/**/hooks") };
	int guarded = 0;

	assert_int_equal(judge_init(&judge, top, &keys), 0);
	assert_true(agree("src", "lib/src"));
	assert_false(agree("src", ".github") || agree("src", "a.git") || agree("a", "c") || agree("node_modules", "c"));
	for (int round = 0; round < 20000; round++) {
		void *mark = arena_mark();
		const char *first = random_path(2), *second = random_path(2), *below = random_path(3);
		const mode_t type = types[random_below(array_count(types))];

		if (agree(first, second)) {
			const enum guard guard = verdict_of(&judge, path_join(first, below), type).guard;

			expect(guard, type, path_join(second, below));
			guarded += guard != GUARD_NONE;
		}
		arena_release(mark);
	}
	assert_true(guarded > 500);
}

#define in_directory(test) cmocka_unit_test_setup_teardown(test, enter_directory, remove_directory)

int main(void)
{
	const struct CMUnitTest tests[] = {
		in_directory(the_defaults_spare_templates_dependencies_and_agents_worktrees),
		in_directory(the_keys_win_also_for_part_of_a_covered_directory),
		in_directory(gits_layout_is_judged_and_branches_may_have_any_name),
		in_directory(a_valid_head_makes_any_directory_a_repository),
		in_directory(the_scan_guards_what_links_and_settings_lead_to),
		in_directory(a_hard_link_shares_a_guard_only_while_the_guarded_name_leads_to_it),
		in_directory(a_pointer_is_harmless_only_if_it_leads_to_a_judged_git_directory),
		in_directory(directories_that_agree_have_the_same_verdicts_below_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
