#include "doctor/walls.h"

#include <unistd.h>

#include "doctor/attempts.h"
#include "policy/load/profiles.h"
#include "util/text.h"

#define OPERATORS_PROFILE PROFILES_SYSTEM_PATH "/profiles/" PROFILE_DEFAULT ".json"

static bool holds(const struct wall *wall, struct strings passed)
{
	return strings_contain(passed, wall->name) == streq(wall->name, WALL_PROJECT);
}

/* What the operator has chosen is no fault of the machine's. Returns what got through, or else `bare`. */
static struct strings try_operators_profile(const struct trial *trial, struct strings bare, struct findings *findings)
{
	struct strings passed = bare;
	struct profile profile;

	if (profile_load(&profile, PROFILE_DEFAULT) < 0)
		findings_add(findings, VERDICT_FAILED, "profile", "%s", fail_message());
	else if (access(OPERATORS_PROFILE, F_OK) == 0 && trial_in_jail(trial, PROFILE_DEFAULT, NULL, &passed) < 0)
		findings_add(findings, VERDICT_NOTE, "profile",
			     OPERATORS_PROFILE
			     " is not tried, since without your home and variables it does not start: %s",
			     fail_message());
	return passed;
}

bool walls_examine(const struct trial *trial, struct findings *findings)
{
	struct strings in_the_open, bare;

	if (trial_in_the_open(trial, &in_the_open) < 0 || trial_in_jail(trial, PROFILE_BARE, NULL, &bare) < 0) {
		findings_add(findings, VERDICT_FAILED, "start", "%s", fail_message());
		return false;
	}

	const struct strings configured = try_operators_profile(trial, bare, findings);
	list_each (wall, walls) {
		if (!holds(wall, bare))
			findings_add(findings, VERDICT_FAILED, wall->name,
				     "it is not true that %s; please report it as SECURITY.md says", wall->promise);
		else if (!holds(wall, configured))
			findings_add(findings, VERDICT_NOTE, wall->name,
				     "under " OPERATORS_PROFILE " it is not true that %s", wall->promise);
		else if (!strings_contain(in_the_open, wall->name))
			findings_add(findings, VERDICT_NOTE, wall->name, "%s, but that is so outside the sandbox too",
				     wall->promise);
		else
			findings_add(findings, VERDICT_OK, wall->name, "%s", wall->promise);
	}
	return true;
}
