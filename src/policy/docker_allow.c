#include "policy/docker_allow.h"

#include "policy/host/engine.h"
#include "policy/host/kept.h"
#include "policy/load/egress.h"
#include "sandbox/gateway/gateway.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/program.h"
#include "util/text.h"

#define REQUESTS "allow"

enum {
	REQUEST_SIZE_MAX = 1 << 20
};

struct found {
	const char *id, *project;
	struct strings names;
};

static int run_docker(struct strings arguments, struct bytes *output)
{
	struct program docker = { "docker", .args = strings_of("docker", "--host", "unix://" DOCKER_SOCKET) };

	list_append(&docker.args, arguments);
	return program_run(&docker, output);
}

/* Each line of the listing is a container's id, its name and the sources of its mounts, with commas between them. */
static struct found find_in(const char *listing, const char *name, const char *here)
{
	const struct strings lines = strings_split(listing, "\n");
	struct found found = { 0 };

	list_each (line, lines) {
		const struct strings fields = strings_split(*line, ",");

		if (fields.count < 2 || (name && !streq(fields.items[1], name) && !text_after(*line, name)))
			continue;
		for (size_t i = 2; i < fields.count; i++) {
			if (*fields.items[i] != '/' || !path_below(here, fields.items[i]))
				continue;
			found.id = fields.items[0];
			found.project = fields.items[i];
			list_push(&found.names, fields.items[1]);
			break;
		}
	}
	return found;
}

static int request(const char *id, struct strings patterns)
{
	const char *text = strings_join(patterns, "\n");

	cleanup_fd int requests = kept_open(KEPT_USER_DEFAULT, REQUESTS);
	if (requests < 0 || file_replace(requests, id, text, strlen(text), 0600) < 0)
		return -1;

	/* The exec fails either way. If the file is still there, Docker's message says why it was not served. */
	(void)run_docker(strings_of("exec", id, DOCKER_ALLOW_COMMAND), NULL);
	if (unlinkat(requests, id, 0) < 0 && errno == ENOENT)
		return 0;
	return fail_within("container %.12s was allowed nothing", id);
}

int docker_allow_ask(const char *name, struct strings patterns, const char **project)
{
	struct bytes listing;

	if (geteuid() == 0 || !engine_admits(DOCKER_SOCKET, geteuid()))
		return 0;

	/* A Docker that is not running has no containers. */
	if (run_docker(strings_of("ps", "--no-trunc", "--format", "{{.ID}},{{.Names}},{{.Mounts}}"), &listing) < 0)
		return 0;

	const char *here = path_real(".");
	if (!here)
		return -1;

	const struct found found = find_in(listing.data, name, here);
	if (!found.names.count)
		return 0;
	if (found.names.count > 1)
		return fail("several containers are running in this project; name one of %s",
			    strings_join(found.names, ", "));
	*project = found.project;
	return request(found.id, patterns) < 0 ? -1 : 1;
}

int docker_allow_serve(struct container *container)
{
	struct strings patterns = { 0 };
	struct oci_egress_rules rules;
	struct bytes text;

	if (!container_config(container))
		return -1;

	const struct oci_engine_user *user = &container->config->sandbox.engine_user;
	if (!user->directory || !engine_admits(DOCKER_SOCKET, user->uid))
		return fail("its project's owner is not in Docker's group; run \"sandbox allow\" with sudo");

	const char *path = path_join(path_join(user->directory, REQUESTS), container->id);
	if (file_read(AT_FDCWD, path, REQUEST_SIZE_MAX, &text) < 0)
		return fail(
			"its project's owner has asked for nothing; run \"sandbox allow\" as that user, or with sudo");

	const struct strings lines = strings_split(text.data, "\n");
	list_each (line, lines) {
		struct setting value = { .text = *line };

		if (value_destination(&value) < 0)
			return -1;
		list_push(&patterns, value.text);
	}
	if (egress_rules(patterns, (struct strings){ 0 }, &rules) < 0 || gateway_allow(container, &rules) < 0)
		return -1;
	if (unlink(path) < 0)
		return fail_errno("remove %s", path);
	return fail("the hosts are allowed, and there is no command to run");
}
