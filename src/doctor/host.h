/* What the kernel and the installation offer. Wherever it can, a check uses the thing itself. */
#pragma once

#include "doctor/doctor.h"
#include "doctor/trial.h"

struct examination {
	const struct trial *trial; /* NULL if no jail starts */
	bool serves_an_engine;
};

void host_examine(const struct examination *examination, struct findings *findings);
