/* Checks that each engine's files register every installed name of the runtime. No engine is started. */
#include <unistd.h>

#include "doctor/doctor.h"
#include "policy/load/profiles.h"
#include "setup/setup.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/program.h"
#include "util/text.h"

#define UNCONFINED PACKAGE_NAME "-" PROFILE_OFF

struct inspection {
	const struct engine *engine;
	struct runtimes installed;
	struct engine_config config;
	struct registration registration;
	bool needs_sudo;
};

static int inspect_file(struct inspection *found, const char *path)
{
	found->config = (struct engine_config){ 0 };
	found->needs_sudo = geteuid() != 0 && streq(path, found->engine->file);
	if (found->engine->read(&found->config, path) < 0)
		return -1;
	return setup_check(&found->registration, found->engine, &found->config, found->installed);
}

/* The user's own file is judged if it has any of our names. Otherwise the system-wide file is. */
static int inspect(struct inspection *found)
{
	if (runtimes_installed(&found->installed) < 0 || inspect_file(found, setup_default_path(found->engine)) < 0)
		return -1;
	if (found->registration.missing.count < found->installed.count)
		return 0;
	return inspect_file(found, found->engine->file);
}

/* Only these programs are known to apply no policy. Any other may be a wrapper around ours, or a copy of it. */
static bool surely_lacks_policy(const struct runtime *entry)
{
	return !streq(entry->name, UNCONFINED) &&
	       strings_contain(strings_of("runc", "crun", UNCONFINED), path_name(entry->path));
}

static bool is_out_of_date(struct inspection *found)
{
	return found->config.ours->saved && found->engine->edit(&found->config, found->installed) == 0 &&
	       engine_config_is_changed(&found->config);
}

static void judge(struct inspection *found, struct findings *findings)
{
	const char *name = found->engine->name;
	const char *setup = arena_printf("%s" PACKAGE_NAME " setup %s", found->needs_sudo ? "sudo " : "", name);
	const struct strings missing = found->registration.missing, links = runtimes_missing_links(found->installed);
	const size_t before = findings->count;

	list_each (entry, found->registration.foreign)
		findings_add(findings, surely_lacks_policy(entry) ? VERDICT_FAILED : VERDICT_NOTE, name,
			     "its entry %s runs %s, and not this program. Remove the entry, and run: %s", entry->name,
			     entry->path, setup);
	if (missing.count)
		findings_add(findings, VERDICT_NOTE, name, "it lacks %s. Run: %s", strings_join(missing, ", "), setup);
	list_each (link, links)
		findings_add(findings, VERDICT_NOTE, name, "it lacks a profile. Run: %s, and then: %s", *link, setup);

	if (findings->count > before)
		return;
	if (is_out_of_date(found))
		findings_add(findings, VERDICT_NOTE, name, "its entries are out of date. Run: %s", setup);
	else
		findings_add(findings, VERDICT_OK, name, "every profile is registered");
}

/* walls.c reports a broken default profile. It is not repeated here for every profile that extends it. */
static void examine_linked_profiles(struct findings *findings)
{
	struct runtimes installed;
	struct profile profile;

	if (runtimes_installed(&installed) < 0 || profile_load(&profile, PROFILE_DEFAULT) < 0)
		return;
	list_each (runtime, installed) {
		const char *name = text_after(runtime->name, PACKAGE_NAME "-");

		if (name && !streq(name, PROFILE_OFF) && profile_load(&profile, name) < 0)
			findings_add(findings, VERDICT_NOTE, "profile", "%s starts nothing: %s", runtime->name,
				     fail_message());
	}
}

bool engines_examine(struct findings *findings)
{
	bool any = false;

	examine_linked_profiles(findings);
	list_each (engine, setup_engines) {
		struct inspection found = { .engine = *engine };

		if (!program_is_installed(found.engine->program))
			findings_add(findings, VERDICT_OK, found.engine->name, "not installed");
		else if (inspect(&found) < 0)
			findings_add(findings, VERDICT_NOTE, found.engine->name, "%s", fail_message());
		else
			judge(&found, findings);
		list_each (name, found.registration.correct)
			any |= !streq(*name, UNCONFINED);
	}
	return any;
}
