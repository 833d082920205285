/*
 * agent-runc-systemd SOCKET start|set|stop|forget UNIT [PROPERTY TYPE VALUE]...
 *
 * The runtime talks to systemd through this program. It is separate because sd-bus is a shared library, which the
 * static runtime cannot load. TYPE is a D-Bus signature; the value of an array is its words. A
 * PROPERTY that starts with "?" is dropped if this systemd refuses it.
 */
#include <systemd/sd-bus.h>

#include "util/common.h"

#define SERVICE "org.freedesktop.systemd1"
#define OBJECT "/org/freedesktop/systemd1"
#define MANAGER SERVICE ".Manager"

struct session {
	sd_bus *bus;
	sd_bus_error error;
	const char *unit;
	char **properties;
	bool skip_optional;
	const char *job, *result;
};

/* Like sd-bus, the functions here return a negative errno. */

static int append_basic(sd_bus_message *message, char type, const char *text)
{
	uint64_t number = type == 's' ? 0 : strtoull(text, NULL, 10);

	if (type == 's')
		return sd_bus_message_append(message, "s", text);
	if (type == 't')
		return sd_bus_message_append(message, "t", number);
	return sd_bus_message_append(message, (char[]){ type, '\0' }, (unsigned)number);
}

static int append_array(sd_bus_message *message, const char *item, struct strings words)
{
	int r = sd_bus_message_open_container(message, 'a', item);

	if (r >= 0 && streq(item, "(ss)") && words.count == 2)
		r = sd_bus_message_append(message, item, words.items[0], words.items[1]);
	else if (r >= 0 && streq(item, "(st)") && words.count == 2)
		r = sd_bus_message_append(message, item, words.items[0], (uint64_t)strtoull(words.items[1], NULL, 10));
	else
		for (size_t i = 0; i < words.count && r >= 0; i++)
			r = append_basic(message, *item, words.items[i]);
	if (r < 0)
		return r;
	return sd_bus_message_close_container(message);
}

static int append_property(sd_bus_message *message, const char *name, const char *type, const char *value)
{
	int r = sd_bus_message_open_container(message, 'r', "sv");

	if (r >= 0)
		r = sd_bus_message_append(message, "s", name);
	if (r >= 0)
		r = sd_bus_message_open_container(message, 'v', type);
	if (r >= 0)
		r = *type == 'a' ? append_array(message, type + 1, strings_split(value, " "))
				 : append_basic(message, *type, value);
	if (r >= 0)
		r = sd_bus_message_close_container(message);
	if (r < 0)
		return r;
	return sd_bus_message_close_container(message);
}

static int append_properties(const struct session *session, sd_bus_message *message)
{
	int r = sd_bus_message_open_container(message, 'a', "(sv)");

	for (char **property = session->properties; *property && r >= 0; property += 3) {
		bool optional = **property == '?';

		if (!optional || !session->skip_optional)
			r = append_property(message, property[0] + optional, property[1], property[2]);
	}
	if (r < 0)
		return r;
	return sd_bus_message_close_container(message);
}

static int new_call(struct session *session, const char *method, sd_bus_message **call)
{
	int r = sd_bus_message_new_method_call(session->bus, call, SERVICE, OBJECT, MANAGER, method);

	sd_bus_error_free(&session->error);
	if (r < 0)
		return r;
	return sd_bus_message_append(*call, "s", session->unit);
}

static int on_job_removed(sd_bus_message *message, void *context, sd_bus_error *error)
{
	struct session *session = context;
	const char *job, *result;

	(void)error;
	if (sd_bus_message_read(message, "uoss", NULL, &job, NULL, &result) >= 0 && streq(job, session->job))
		session->result = arena_strdup(result);
	return 0;
}

/* Signals wait in the queue while the call is under way, so the job's end cannot be missed. */
static int run_job(struct session *session, sd_bus_message *call)
{
	sd_bus_message *reply = NULL;
	int r = sd_bus_call(session->bus, call, 0, &session->error, &reply);

	if (r >= 0)
		r = sd_bus_message_read(reply, "o", &session->job);
	while (r >= 0 && !session->result) {
		r = sd_bus_process(session->bus, NULL);
		if (r == 0)
			r = sd_bus_wait(session->bus, UINT64_MAX);
	}
	if (r >= 0 && !streq(session->result, "done"))
		return sd_bus_error_setf(&session->error, SD_BUS_ERROR_FAILED, "the job's result is \"%s\"",
					 session->result);
	return r;
}

static int unless_unit_is_gone(struct session *session, int r)
{
	return sd_bus_error_has_name(&session->error, SERVICE ".NoSuchUnit") ? 0 : r;
}

static int forget(struct session *session)
{
	sd_bus_error_free(&session->error);

	int r = sd_bus_call_method(session->bus, SERVICE, OBJECT, MANAGER, "ResetFailedUnit", &session->error, NULL,
				   "s", session->unit);
	return unless_unit_is_gone(session, r);
}

static int start_once(struct session *session)
{
	sd_bus_message *call = NULL;
	int r = new_call(session, "StartTransientUnit", &call);

	if (r >= 0)
		r = sd_bus_message_append(call, "s", "fail");
	if (r >= 0)
		r = append_properties(session, call);
	if (r >= 0)
		r = sd_bus_message_append(call, "a(sa(sv))", 0);
	if (r < 0)
		return r;
	return run_job(session, call);
}

/* The name may be held by an earlier unit that failed. */
static int start(struct session *session)
{
	int r = start_once(session);

	if (sd_bus_error_has_name(&session->error, SERVICE ".UnitExists") && forget(session) >= 0)
		r = start_once(session);
	return r;
}

static int set(struct session *session)
{
	const int until_reboot = true;
	sd_bus_message *call = NULL;
	int r = new_call(session, "SetUnitProperties", &call);

	if (r >= 0)
		r = sd_bus_message_append(call, "b", until_reboot);
	if (r >= 0)
		r = append_properties(session, call);
	if (r < 0)
		return r;
	return sd_bus_call(session->bus, call, 0, &session->error, NULL);
}

static int stop(struct session *session)
{
	sd_bus_message *call = NULL;
	int r = new_call(session, "StopUnit", &call);

	if (r >= 0)
		r = sd_bus_message_append(call, "s", "replace");
	if (r >= 0)
		r = unless_unit_is_gone(session, run_job(session, call));
	if (r < 0)
		return r;
	return forget(session);
}

static int connect_to(struct session *session, const char *socket)
{
	int r = sd_bus_new(&session->bus);

	if (r >= 0)
		r = sd_bus_set_address(session->bus, arena_printf("unix:path=%s", socket));
	if (r >= 0)
		r = sd_bus_start(session->bus);
	if (r >= 0)
		r = sd_bus_match_signal(session->bus, NULL, NULL, OBJECT, MANAGER, "JobRemoved", on_job_removed,
					session);
	return r;
}

static const struct verb {
	const char *name;
	int (*run)(struct session *);
} verbs[] = { { "start", start }, { "set", set }, { "stop", stop }, { "forget", forget } };

static int perform(struct session *session, const struct verb *verb, const char *socket)
{
	int r = connect_to(session, socket);

	if (r >= 0)
		r = verb->run(session);
	if (sd_bus_error_has_name(&session->error, SD_BUS_ERROR_PROPERTY_READ_ONLY) ||
	    sd_bus_error_has_name(&session->error, SD_BUS_ERROR_INVALID_ARGS)) {
		session->skip_optional = true;
		r = verb->run(session);
	}
	if (r < 0)
		fprintf(stderr, "%s %s: %s\n", verb->name, session->unit,
			session->error.message ? session->error.message : strerror(-r));
	return r < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	array_each (verb, verbs)
		if (argc >= 4 && (argc - 4) % 3 == 0 && streq(argv[2], verb->name))
			return perform(&(struct session){ .unit = argv[3], .properties = argv + 4 }, verb, argv[1]);

	fputs("usage: agent-runc-systemd SOCKET start|set|stop|forget UNIT [PROPERTY TYPE VALUE]...\n", stderr);
	return 2;
}
