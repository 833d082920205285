/* The verbs allow and watch, which let a running sandbox reach more hosts. Only the user outside can run them. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <termios.h>

#include "audit/audit.h"
#include "cli/sandbox/running.h"
#include "cli/sandbox/verbs.h"
#include "container/status.h"
#include "container/store.h"
#include "net/gateway_protocol.h"
#include "net/rules.h"
#include "policy/docker_allow.h"
#include "policy/load/egress.h"
#include "policy/load/save.h"
#include "policy/load/trust.h"
#include "sandbox/audit.h"
#include "sandbox/gateway/gateway.h"
#include "sandbox/gateway/summary.h"
#include "sandbox/info.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"

enum {
	/* A sandbox can ask for any number of names, so only this many different refusals are shown. */
	WATCHED_MAX = 1000
};

static int save(const char *root, const char *directory, struct strings patterns)
{
	const char *project = project_check(directory ?: ".", &(struct sensitive){ .state_root = root });
	bool trusted;

	if (!project || project_file_add(project, "allow", patterns, &trusted) < 0)
		return -1;
	printf("Saved in %s.\n", text_printable(path_join(project, PROJECT_FILE)));
	if (!trusted)
		warning("that file was not trusted, and still is not; read it, and run \"agent-runc trust\" there");
	return 0;
}

static int grant(struct container *container, struct strings patterns)
{
	struct oci_egress_rules rules;

	if (egress_rules(patterns, (struct strings){ 0 }, &rules) < 0)
		return -1;

	int result = gateway_allow(container, &rules);
	store_unlock(container);
	return result;
}

static int save_for(const struct container *container, struct strings patterns)
{
	const char *project = container->config->sandbox.info.project;

	if (!project)
		return fail("sandbox %s has no project in which to save a rule", info_name(container));
	return save(container->root, project, patterns);
}

/* A first word that could be either is taken for a name, so that a misspelled name is never allowed as a host. */
static bool starts_with_name(const char *root, const char *first, struct strings rest)
{
	struct running running;

	if (rest.count && !strpbrk(first, ".:@*/"))
		return true;
	return running_find(root, first, &running) > 0 && (streq(running.name, first) || streq(running.id, first));
}

int sandbox_allow(const struct call *call, const char *name, struct strings rest)
{
	const struct sandbox_options *options = call->options;
	const char *root = call->globals.root;
	struct strings words = { 0 }, patterns = { 0 };
	struct oci_egress_rules rules;
	struct container container;
	struct running running;

	if (name && !starts_with_name(root, name, rest)) {
		list_push(&words, name);
		name = NULL;
	}
	list_append(&words, rest);
	if (!words.count)
		return fail("sandbox allow needs a host after the sandbox's name");
	list_each (text, words) {
		struct setting value = { .text = *text };

		if (value_destination(&value) < 0)
			return -1;
		list_push(&patterns, value.text);
	}
	if (egress_rules(patterns, (struct strings){ 0 }, &rules) < 0)
		return -1;

	const int found = running_find(root, name, &running);
	if (!found && access(INFO_DIRECTORY "/" INFO_FILE, F_OK) == 0)
		return fail("a sandbox cannot allow itself anything; ask the user to run this command outside");

	const char *project;
	const int in_docker = found ? 0 : docker_allow_ask(name, patterns, &project);
	if (in_docker < 0)
		return -1;
	if (in_docker)
		return options->save ? save(root, project, patterns) : 0;
	if (!found && options->save && !name)
		return save(root, NULL, patterns);
	if (running_open(root, name, &container) < 0 || grant(&container, patterns) < 0)
		return -1;
	return options->save ? save_for(&container, patterns) : 0;
}

struct refusal {
	const char *line; /* what the user is told */
	const char *rule; /* that would allow it, or NULL if none would */
};

struct watch {
	struct container container;
	FILE *log;
	bool takes_keys;
	struct rules granted; /* since the sandbox started */

	struct LIST(struct refusal) refusals;
	size_t shown; /* how many of them have been printed */
	bool asking;  /* the last one that was printed awaits a key */
};

static void add_refusal(struct watch *watch, const struct audit_event *event)
{
	const char *host = event->host ? event->host : event->address;

	if (!host || !event->reason || watch->refusals.count == WATCHED_MAX)
		return;
	if (event->port)
		host = arena_printf(strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, event->port);

	const bool sealed = watch->container.config->sandbox.gateway->sealed;
	const bool is_private = streq(event->reason, REFUSED_PRIVATE),
		   unlisted = streq(event->reason, REFUSED_UNLISTED);
	struct refusal refusal = { .rule = !sealed && (unlisted || is_private) ? refusal_rule(host) : NULL };

	if (refusal.rule)
		refusal.line = arena_printf("refused %s%s", host, is_private ? ", whose address is private" : "");
	else
		refusal.line = arena_printf("refused %s: %s", host,
					    sealed ? "lockdown allows nothing" : refusal_explain(event->reason));

	list_each (known, watch->refusals)
		if (streq(known->line, refusal.line))
			return;
	list_push(&watch->refusals, refusal);
}

/* Reads the audit log's new lines. A partial last line is still being written, and is read again next time. */
static void read_events(struct watch *watch)
{
	char *line = NULL;
	size_t capacity = 0;
	ssize_t size;

	while ((size = getline(&line, &capacity, watch->log)) > 0 && line[size - 1] == '\n') {
		struct audit_event event = { 0 };

		if (json_decode(&audit_event_type, (struct bytes){ line, (size_t)size }, &event) < 0)
			continue;
		if (streq(event.event, "refused"))
			add_refusal(watch, &event);
		else if (streq(event.event, "granted") && event.host)
			(void)rules_add(&watch->granted, RULE_ALLOW, event.host);
	}
	if (size > 0)
		fseek(watch->log, -size, SEEK_CUR);
	clearerr(watch->log);
	free(line);
}

static bool is_granted(const struct watch *watch, const char *rule)
{
	struct pattern pattern;

	return pattern_parse(rule, &pattern) == 0 && rules_judge_host(&watch->granted, &pattern) == VERDICT_ALLOWED;
}

/*
 * One question is open at a time, and keys that were typed before it are dropped. So a key always answers the line
 * that the user can see, however fast the sandbox asks for other hosts.
 */
static void show_refusals(struct watch *watch)
{
	while (!watch->asking && watch->shown < watch->refusals.count) {
		const struct refusal *refusal = &watch->refusals.items[watch->shown++];

		if (refusal->rule && is_granted(watch, refusal->rule))
			continue;
		watch->asking = refusal->rule && watch->takes_keys;
		if (watch->asking)
			tcflush(STDIN_FILENO, TCIFLUSH);
		printf("%s%s", text_printable(refusal->line),
		       watch->asking ? "  [a]llow, allow and [s]ave, [n]o? " : "\n");
		if (watch->shown == WATCHED_MAX)
			warning("no more refusals are shown; see: agent-runc audit %s", watch->container.id);
	}
	fflush(stdout);
}

static void answer(struct watch *watch, char key)
{
	if (!watch->asking || !key || !strchr("aysn", key))
		return;

	const struct strings rule = strings_of(watch->refusals.items[watch->shown - 1].rule);
	watch->asking = false;
	if (key == 'n') {
		puts("no");
	} else if (grant(&watch->container, rule) < 0) {
		puts(text_printable(fail_message()));
	} else {
		printf("allowed %s\n", rule.items[0]);
		if (key == 's' && save_for(&watch->container, rule) < 0)
			warning("%s", fail_message());
	}
}

/* Returns once the sandbox has ended, or the user has had enough. */
static int follow(struct watch *watch, int init, int changes, int signals)
{
	struct pollfd events[] = { { init, POLLIN, 0 },
				   { changes, POLLIN, 0 },
				   { signals, POLLIN, 0 },
				   { watch->takes_keys ? STDIN_FILENO : -1, POLLIN, 0 } };
	char ignored[4096], key;

	while (true) {
		watch->takes_keys &= !events[0].revents;
		read_events(watch);
		show_refusals(watch);
		if (events[0].revents) {
			printf("%sSandbox %s has ended.\n", watch->asking ? "\n" : "", info_name(&watch->container));
			return 0;
		}
		if (TEMP_FAILURE_RETRY(poll(events, array_count(events), -1)) < 0 ||
		    (events[1].revents && read(changes, ignored, sizeof(ignored)) < 0))
			return fail_errno("watch the audit log");
		if (events[2].revents || (events[3].revents && (read(STDIN_FILENO, &key, 1) != 1 || key == 'q'))) {
			printf("%s", watch->asking ? "\n" : "");
			return 0;
		}
		if (events[3].revents)
			answer(watch, key);
	}
}

static int follow_with_keys(struct watch *watch, int init, int changes)
{
	struct termios cooked, keys;

	cleanup_fd int signals = attach_catch_signals(false);
	if (signals < 0)
		return -1;

	watch->takes_keys = isatty(STDOUT_FILENO) && tcgetattr(STDIN_FILENO, &cooked) == 0;
	if (!watch->takes_keys)
		return follow(watch, init, changes, signals);

	keys = cooked;
	keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	keys.c_cc[VMIN] = 1;
	tcsetattr(STDIN_FILENO, TCSANOW, &keys);
	printf("Watching sandbox %s; q quits.\n", info_name(&watch->container));

	int result = follow(watch, init, changes, signals);
	tcsetattr(STDIN_FILENO, TCSAFLUSH, &cooked);
	return result;
}

int sandbox_watch(const struct call *call, const char *name, struct strings rest)
{
	struct watch watch = { 0 };
	cleanup_fd int appended = -1;

	(void)rest;
	if (running_open(call->globals.root, name, &watch.container) < 0 || audit_open(&watch.container, &appended) < 0)
		return -1;
	if (!watch.container.config->sandbox.gateway)
		return fail("the network of %s is open, so it refuses nothing", info_name(&watch.container));

	cleanup_fd int init = status_open_init(&watch.container);
	if (init < 0 || gateway_ensure(&watch.container) < 0)
		return -1;

	const char *log = arena_printf("/proc/self/fd/%d", appended);
	cleanup_fd int changes = inotify_init1(IN_CLOEXEC);
	if (changes < 0 || inotify_add_watch(changes, log, IN_MODIFY) < 0)
		return fail_errno("watch the audit log");
	watch.log = fopen(log, "re");
	if (!watch.log)
		return fail_errno("open the audit log");

	int result = follow_with_keys(&watch, init, changes);
	fclose(watch.log);
	rules_clear(&watch.granted);
	return result;
}
