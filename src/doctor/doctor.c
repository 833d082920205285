#include "doctor/doctor.h"

#include <unistd.h>

#include "doctor/host.h"
#include "doctor/walls.h"
#include "jail/vm/vm.h"
#include "setup/setup.h"
#include "util/arena.h"
#include "util/program.h"

/* Returns whether setup would leave the file as it is. */
static int is_registered_in(const struct engine *engine, const char *path)
{
	struct runtimes runtimes;
	struct setup_plan plan;

	if (setup_find_runtimes(&runtimes) < 0 || setup_plan(&plan, engine, path, runtimes) < 0)
		return -1;
	return setup_plan_is_empty(&plan);
}

static struct finding examine_engine(const struct engine *engine)
{
	const char *own = setup_default_path(engine);
	const char *path = is_registered_in(engine, own) > 0 ? own : engine->file;
	int registered = is_registered_in(engine, path);

	if (registered < 0)
		return (struct finding){ VERDICT_NOTE, engine->name, arena_strdup(fail_message()) };
	if (registered)
		return (struct finding){ VERDICT_OK, engine->name, arena_printf("registered in %s", path) };
	return (struct finding){ VERDICT_NOTE, engine->name,
				 arena_printf("not every profile is registered. Run: %s" PACKAGE_NAME " setup %s",
					      geteuid() == 0 ? "" : "sudo ", engine->name) };
}

/* Returns whether any engine has us registered. */
static bool examine_engines(struct findings *findings)
{
	bool any = false;

	list_each (engine, setup_engines) {
		struct finding finding = examine_engine(engine);

		if (!program_is_installed(engine->program))
			finding = (struct finding){ VERDICT_OK, engine->name, "not installed" };
		else if (finding.verdict == VERDICT_OK)
			any = true;
		list_push(findings, finding);
	}
	return any;
}

static void examine_vm(struct findings *findings)
{
	const struct vm_needs needs = vm_needs(NULL);

	list_each (need, needs)
		list_push(findings,
			  (struct finding){ need->met ? VERDICT_OK : VERDICT_NOTE, need->name, need->detail });
}

int doctor_examine(struct diagnosis *diagnosis, const char *state_root)
{
	struct trial trial;
	int result = trial_begin(&trial, state_root);

	*diagnosis = (struct diagnosis){ 0 };
	if (result == 0) {
		const struct examination examination = {
			.trial = walls_examine(&trial, &diagnosis->walls) ? &trial : NULL,
			.serves_an_engine = examine_engines(&diagnosis->engines),
		};
		host_examine(&examination, &diagnosis->host);
		examine_vm(&diagnosis->vm);
	}
	trial_end(&trial);
	return result;
}
