#include "doctor/doctor.h"

#include "util/arena.h"
#include "vm/vm.h"

void findings_add(struct findings *findings, enum verdict verdict, const char *subject, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	list_push(findings, (struct finding){ verdict, subject, arena_vprintf(format, args) });
	va_end(args);
}

static void examine_vm(struct findings *findings)
{
	const struct vm_needs needs = vm_needs(NULL);

	list_each (need, needs)
		findings_add(findings, need->met ? VERDICT_OK : VERDICT_NOTE, need->name, "%s", need->detail);
}

int doctor_examine(struct diagnosis *diagnosis, const char *state_root)
{
	struct trial trial;
	int result = trial_begin(&trial, state_root);

	*diagnosis = (struct diagnosis){ 0 };
	if (result == 0) {
		struct examination examination = { 0 };

		if (walls_examine(&trial, &diagnosis->walls))
			examination.trial = &trial;
		examination.serves_an_engine = engines_examine(&diagnosis->engines);
		host_examine(&examination, &diagnosis->host);
		examine_vm(&diagnosis->vm);
	}
	trial_end(&trial);
	return result;
}
