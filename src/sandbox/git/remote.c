/*
 * Fetches and pushes go through a mirror: a bare repository that holds only what came from the remote, and is kept as a
 * cache. The objects of a push never enter the mirror from the sandbox. They stay in the session's scratch directory.
 */
#include <fnmatch.h>
#include <sha2.h>
#include <stdio.h>
#include <sys/wait.h>

#include "git/protocol.h"
#include "sandbox/git/session.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/lock.h"
#include "util/look.h"
#include "util/path.h"
#include "util/program.h"
#include "util/text.h"

/* Commands name the two URLs by these aliases, so that no login in them is stored in the mirror. */
#define FETCH_ALIAS "alias:fetch"
#define PUSH_ALIAS "alias:push"

/* Where the mirror keeps the branches of the push URL, which may be another repository than the fetch URL. */
#define PUSH_BRANCHES "refs/push/"

enum {
	OUTPUT_MAX = 64 << 20,
	MESSAGES_MAX = 50,
};

static const struct json_pair fixed_settings[] = {
	{ "core.hooksPath", "/dev/null" },           { "gc.autoDetach", "false" },
	{ "maintenance.autoDetach", "false" },       { "uploadpack.allowFilter", "true" },
	{ "uploadpack.allowAnySHA1InWant", "true" }, { "uploadpack.hideRefs", PUSH_BRANCHES },
};

/* One run of the host's git. */
struct run {
	struct strings args, env;
	bool reads_client, writes_client;
	struct bytes output, errors;
};

/* The mirror is named after its URLs, so that no sandbox is served another repository's objects. */
static const char *mirror_path(const struct git_session *session)
{
	const char *urls = arena_printf("%s\n%s", session->remote->fetch_url, session->remote->push_url);
	char digest[SHA256_DIGEST_STRING_LENGTH];

	return path_join(session->config->directory, SHA256Data((const uint8_t *)urls, strlen(urls), digest));
}

static const char *repository_path(const struct git_session *session)
{
	return path_join(mirror_path(session), "repository.git");
}

static struct strings git_environment(const struct git_session *session)
{
	struct strings env = strings_of("GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null", "GIT_TERMINAL_PROMPT=0",
					"GIT_ALLOW_PROTOCOL=ssh:https:http", "GIT_NO_REPLACE_OBJECTS=1",
					arena_printf("GIT_DIR=%s", repository_path(session)));
	struct json_map settings = { 0 };

	list_append(&settings, session->config->transport);
	array_each (setting, fixed_settings)
		list_push(&settings, *setting);
	list_push(&settings,
		  (struct json_pair){ arena_printf("url.%s.insteadOf", session->remote->fetch_url), FETCH_ALIAS });
	list_push(&settings,
		  (struct json_pair){ arena_printf("url.%s.insteadOf", session->remote->push_url), PUSH_ALIAS });

	list_append(&env, session->config->env);
	list_push(&env, arena_printf("GIT_CONFIG_COUNT=%zu", settings.count));
	for (size_t i = 0; i < settings.count; i++) {
		list_push(&env, arena_printf("GIT_CONFIG_KEY_%zu=%s", i, settings.items[i].key));
		list_push(&env, arena_printf("GIT_CONFIG_VALUE_%zu=%s", i, settings.items[i].value));
	}
	return env;
}

static int read_back(int fd, struct bytes *content)
{
	if (lseek(fd, 0, SEEK_SET) < 0)
		return fail_errno("read the output of git");
	return fd_read_all(fd, "the output of git", OUTPUT_MAX, content);
}

/* Returns git's exit status, or -1. */
static int run_git(const struct git_session *session, struct run *run)
{
	struct program git = { "git", strings_of("git"), git_environment(session), .directory = session->scratch };
	int status;

	list_append(&git.args, run->args);
	list_append(&git.env, run->env);

	cleanup_fd int nothing = memory_file((struct bytes){ 0 });
	cleanup_fd int output = memory_file((struct bytes){ 0 });
	cleanup_fd int errors = memory_file((struct bytes){ 0 });
	if (nothing < 0 || output < 0 || errors < 0)
		return fail_errno("run git");

	pid_t pid = program_start(&git, (int[]){ run->reads_client ? session->client : nothing,
						 run->writes_client ? session->client : output, errors });
	if (pid < 0)
		return -1;
	if (waitpid(pid, &status, 0) < 0)
		return fail_errno("wait for git");
	if (read_back(output, &run->output) < 0 || read_back(errors, &run->errors) < 0)
		return -1;
	return program_exit_code(status);
}

/* `what` completes the sentence "the host could not ...". */
static int require_git(const struct git_session *session, const char *what, struct run *run)
{
	int status = run_git(session, run);

	if (status == 0)
		return 0;
	return git_session_fail(session, what, status < 0 ? fail_message() : run->errors.data);
}

/* Cloning sets HEAD and the object format. The clone is renamed into place, so that no mirror is ever half made. */
static int create_mirror(const struct git_session *session, const char *what)
{
	const char *clone = path_join(session->scratch, "clone");
	struct run run = { .args = strings_of("clone", "--quiet", "--bare", "--template=", FETCH_ALIAS, clone) };

	if (require_git(session, what, &run) < 0)
		return -1;
	if (rename(clone, repository_path(session)) < 0)
		return fail_errno("store the mirror of the remote");
	return 0;
}

/* `source` is an alias and its refspecs. */
static int update_mirror(const struct git_session *session, struct strings source)
{
	const char *what = arena_printf("reach %s", session->remote->name);
	struct run fetch = { .args = strings_of("fetch", "--quiet", "--prune", "--no-tags", "--no-write-fetch-head") };

	if (dir_create(mirror_path(session), 0700) < 0)
		return -1;
	cleanup_fd int lock = lock_directory(mirror_path(session));
	if (lock < 0)
		return -1;

	int exists = look_status(AT_FDCWD, repository_path(session), NULL, 0);
	if (exists < 0 || (!exists && create_mirror(session, what) < 0))
		return -1;
	list_append(&fetch.args, source);
	return require_git(session, what, &fetch);
}

int git_serve_fetch(const struct git_session *session)
{
	const struct audit_event event = { .event = "allowed", .action = "git-fetch", .host = session->remote->name };
	struct run upload = { strings_of("upload-pack", "--strict", repository_path(session)), .reads_client = true,
			      .writes_client = true };

	(void)audit_record(session->container, AUDIT_ROOM_ALLOWED, event);
	if (update_mirror(session, strings_of(FETCH_ALIAS, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")) <
	    0)
		return -1;

	/* upload-pack reports its own failures to the client. */
	if (run_git(session, &upload) < 0)
		return -1;
	return 0;
}

/* One push, from the list of the remote's branches to the report. */
struct push {
	const struct git_session *session;
	size_t id_length;
	struct strings refs; /* the remote's branches and tags, each as "ID REF" */
	struct git_push request;
	struct strings results;  /* the lines of "git push --porcelain" */
	struct strings messages; /* what the remote said */
};

static void put_line(struct buffer *packets, const char *line)
{
	git_packet_put(packets, line, strlen(line));
}

static int send_packets(const struct push *push, struct buffer *packets)
{
	git_packet_put_flush(packets);
	if (fd_write_all(push->session->client, packets->bytes.data, packets->bytes.size) < 0)
		return fail_errno("answer the sandbox");
	return 0;
}

static int advertise(struct push *push)
{
	struct run format = { .args = strings_of("rev-parse", "--show-object-format") };
	struct run list = { .args = strings_of("for-each-ref", "--format=%(objectname) %(refname)", PUSH_BRANCHES,
					       "refs/tags/") };
	struct buffer packets = { 0 }, first = { 0 };

	if (require_git(push->session, "read its mirror", &format) < 0 ||
	    require_git(push->session, "read its mirror", &list) < 0)
		return -1;
	push->id_length = text_after(format.output.data, "sha256") ? 64 : 40;

	const struct strings lines = strings_split(list.output.data, "\n");
	list_each (line, lines) {
		const char *branch = text_after(*line + push->id_length, " " PUSH_BRANCHES);

		list_push(&push->refs,
			  branch ? arena_printf("%.*s " GIT_BRANCHES "%s", (int)push->id_length, *line, branch)
				 : *line);
	}

	/* The first line carries the capabilities after a NUL. It is a placeholder if there are no refs. */
	const char *head =
		push->refs.count ? push->refs.items[0] : arena_printf("%0*d capabilities^{}", (int)push->id_length, 0);
	const char *capabilities = arena_printf(GIT_PUSH_CAPABILITIES " object-format=%s", format.output.data);
	buffer_put(&first, head, strlen(head) + 1);
	buffer_put(&first, capabilities, strlen(capabilities));
	git_packet_put(&packets, first.bytes.data, first.bytes.size);
	for (size_t i = 1; i < push->refs.count; i++)
		put_line(&packets, push->refs.items[i]);
	return send_packets(push, &packets);
}

static int check_update(const struct push *push, const struct git_update *update)
{
	const struct oci_git_remote *remote = push->session->remote;
	const char *branch = text_after(update->ref, GIT_BRANCHES), *longer = arena_printf("/%s", update->ref);
	bool permitted = false;

	list_each (glob, remote->branches)
		permitted |= branch && fnmatch(*glob, branch, 0) == 0;
	if (!permitted)
		return fail("the sandbox may not change %s: git-push permits only branches that match %s", update->ref,
			    strings_join(remote->branches, " or "));

	/* Git takes a destination for an abbreviation, so refs/heads/x could move a tag that is called refs/heads/x. */
	list_each (line, push->refs)
		if (text_ends_with(*line, longer))
			return fail("%s is ambiguous on the remote; use another name", update->ref);
	return 0;
}

/* Makes git keep new objects in the scratch directory, and find the others in the mirror. */
static struct strings quarantine(const struct git_session *session)
{
	const char *objects = arena_printf("../%s/repository.git/objects", path_name(mirror_path(session)));

	return strings_of("GIT_OBJECT_DIRECTORY=.", arena_printf("GIT_ALTERNATE_OBJECT_DIRECTORIES=%s", objects));
}

/* --strict refuses malformed objects, and any link to an object that is in neither the pack nor the mirror. */
static int receive_pack(const struct push *push)
{
	struct run index = { strings_of("index-pack", "--stdin", "--strict", "--fix-thin",
					"--max-input-size=2147483648"),
			     quarantine(push->session), .reads_client = true };
	bool has_pack = false;

	list_each (update, push->request.updates)
		has_pack |= update->new != NULL;
	if (!has_pack)
		return 0;

	/* A small pack can hold a delta that expands to any size. */
	list_push(&index.env, "GIT_ALLOC_LIMIT=1g");
	int status = run_git(push->session, &index);
	if (status > 0)
		return fail("the pack was not accepted: %.300s", index.errors.data);
	return status;
}

/* The lease makes the remote's ref change only if it still has the value that the sandbox saw. */
static int push_to_remote(struct push *push)
{
	const struct git_session *session = push->session;
	struct run run = { strings_of("push", "--porcelain", PUSH_ALIAS), .env = quarantine(session) };

	list_each (update, push->request.updates) {
		const struct audit_event event = { .event = "push",
						   .host = session->remote->name,
						   .address = session->remote->shown,
						   .path = update->ref,
						   .old = update->old,
						   .new = update->new };

		if (git_session_record(session, event) < 0)
			return -1;
		list_push(&run.args, arena_printf("--force-with-lease=%s:%s", update->ref, update->old ?: ""));
		list_push(&run.args, arena_printf("%s:%s", update->new ?: "", update->ref));
	}

	int status = run_git(session, &run);
	if (status < 0)
		return -1;
	push->results = strings_split(run.output.data, "\n");

	const struct strings printed = strings_split(run.errors.data, "\r\n");
	list_each (line, printed)
		if (text_after(*line, "remote: ") && push->messages.count < MESSAGES_MAX)
			list_push(&push->messages, text_after(*line, "remote: "));
	if (status != 0)
		return git_session_fail(session, "push", arena_printf("%s%s", run.errors.data, run.output.data));
	return 0;
}

/* A line of results is "FLAG\tFROM:TO\tSUMMARY", and its flag is "!" if the ref was rejected. */
static const char *status_line(const struct push *push, const struct git_update *update, const char *failure)
{
	const char *marker = arena_printf(":%s\t", update->ref);

	list_each (line, push->results) {
		const char *found = strstr(*line, marker);

		if (found && **line != '!')
			return arena_printf("ok %s\n", update->ref);
		if (found)
			failure = found + strlen(marker);
	}
	return arena_printf("ng %s %.500s\n", update->ref, text_printable(failure ?: "the remote gave no answer"));
}

static void put_on_band(struct buffer *packets, char band, struct bytes data)
{
	struct buffer packet = { 0 };

	buffer_put(&packet, &band, 1);
	buffer_put(&packet, data.data, data.size);
	git_packet_put(packets, packet.bytes.data, packet.bytes.size);
}

/* With a side band, the report's packets travel inside those of band 1, and messages on band 2. */
static int report(const struct push *push, const char *failure)
{
	struct strings lines = strings_of("unpack ok\n");
	struct buffer packets = { 0 };

	list_each (update, push->request.updates)
		list_push(&lines, status_line(push, update, failure));
	if (!push->request.side_band) {
		list_each (line, lines)
			put_line(&packets, *line);
		return send_packets(push, &packets);
	}

	list_each (message, push->messages)
		put_on_band(&packets, 2, bytes_from(arena_printf("%.900s\n", *message)));
	list_each (line, lines) {
		struct buffer inner = { 0 };

		put_line(&inner, *line);
		put_on_band(&packets, 1, inner.bytes);
	}
	put_on_band(&packets, 1, bytes_from("0000"));
	return send_packets(push, &packets);
}

/* If one update is refused, none is made. */
int git_serve_push(const struct git_session *session)
{
	struct push push = { .session = session };

	if (update_mirror(session, strings_of(PUSH_ALIAS, "+refs/heads/*:" PUSH_BRANCHES "*")) < 0 ||
	    advertise(&push) < 0 || git_push_read(session->client, push.id_length, &push.request) < 0)
		return -1;
	if (!push.request.updates.count)
		return 0;

	list_each (update, push.request.updates) {
		if (check_update(&push, update) == 0)
			continue;
		git_session_refuse(session, update->ref);
		return report(&push, fail_message());
	}
	if (receive_pack(&push) < 0) {
		git_session_refuse(session, NULL);
		return report(&push, fail_message());
	}
	if (push_to_remote(&push) < 0)
		return report(&push, fail_message());
	return report(&push, NULL);
}
