/* Sets or passes on the variables that `env` lists. The list of changes names them, but never gives their values. */
#include <stdlib.h>

#include "policy/rules/rules.h"
#include "util/arena.h"
#include "util/text.h"

int rule_environment(struct plan *plan)
{
	list_each (variable, plan->policy->env) {
		size_t length = strcspn(variable->text, "=");
		const char *name = arena_copy(variable->text, length);
		const char *value = variable->text[length] ? variable->text + length + 1 : getenv(name);

		if (value)
			plan_set_variable(plan, name, value);
		changes_add(plan->changes, "env", variable->layer, "%s %s", name,
			    value ? "is set" : "is not passed on, since agent-runc was not given it");
	}
	return 0;
}
