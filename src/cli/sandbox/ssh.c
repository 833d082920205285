/*
 * ssh into a running sandbox, with no port: the ProxyCommand runs sshd in inetd mode as one more process in
 * it. The sandbox can subvert that sshd, so sshd gets only a public key, and the ssh config forwards nothing.
 */
#include <fcntl.h>
#include <stdio.h>

#include "cli/sandbox/verbs.h"
#include "policy/host/kept.h"
#include "sandbox/project/keeping.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/program.h"
#include "util/text.h"

enum {
	KEY_SIZE_MAX = 16 << 10,
	ERRORS_SIZE_MAX = 1 << 10,
};

/* ssh reaches this sshd only through our pipe, so a host key would prove nothing. Each connection makes a new one. */
static const char serve_script[] =
	"sshd=$(PATH=$PATH:/usr/sbin; command -v sshd) || "
	"{ echo 'there is no sshd; install openssh-server' >&2; exit 127; }\n"
	"dir=$(mktemp -d) && trap 'rm -r \"$dir\"' EXIT && cd \"$dir\" || exit\n"
	"printf %s \"$SSHD_CONFIG\" >config && printf %s \"$SSHD_CLIENT\" >client &&\n"
	"ssh-keygen -q -t ed25519 -N '' -f host </dev/null >&2 &&\n"
	"\"$sshd\" -i -e -f \"$dir/config\" -h \"$dir/host\" -o \"AuthorizedKeysFile=$dir/client\"";

static const char server_settings[] = "AuthenticationMethods publickey\n"
				      "AllowAgentForwarding no\n"
				      "LogLevel FATAL\n"
				      "PidFile none\n"
				      "PrintLastLog no\n"
				      "StrictModes no\n"
				      "Subsystem sftp internal-sftp\n";

static const char client_settings[] = "  IdentitiesOnly yes\n"
				      "  IdentityAgent none\n"
				      "  PreferredAuthentications publickey\n"
				      "  StrictHostKeyChecking no\n"
				      "  UserKnownHostsFile /dev/null\n"
				      "  ForwardAgent no\n"
				      "  ForwardX11 no\n"
				      "  LogLevel ERROR\n";

/* Returns `text` with `escape` before each character that is in `special`. */
static const char *escaped(const char *text, const char *special, char escape)
{
	char *result = arena_alloc(2 * strlen(text) + 1);

	for (char *at = result; *text; text++) {
		if (strchr(special, *text))
			*at++ = escape;
		*at++ = *text;
	}
	return result;
}

/* Returns the path of the user's private key, and generates the key on first use. */
static const char *client_key(void)
{
	cleanup_fd int directory = kept_open(KEPT_USER, "ssh");
	if (directory < 0)
		return NULL;

	const char *path = path_join(kept_path(KEPT_USER, "ssh"), "id_ed25519");
	const struct program keygen = { "ssh-keygen", .args = strings_of("ssh-keygen", "-q", "-t", "ed25519", "-N", "",
									 "-C", "", "-f", path) };
	if (access(path, F_OK) < 0 && program_run(&keygen, NULL) < 0)
		return NULL;
	return path;
}

/* "id" can use the name service, which this static program cannot. */
static const char *user_name(void)
{
	const struct program id = { "id", .args = strings_of("id", "-un") };
	struct bytes name;

	if (program_run(&id, &name) < 0)
		return NULL;
	return arena_copy(name.data, strcspn(name.data, "\n"));
}

int sandbox_ssh_config(const struct call *call, const char *name, struct strings rest)
{
	const char *runtime = executable_beside_self(RUNTIME_NAME);
	struct sandbox sandbox;

	(void)call, (void)rest;
	if (!runtime || sandbox_look_up(&sandbox, name) < 0)
		return -1;
	name = name ?: sandbox.name;

	const char *key = client_key();
	const char *user = key ? user_name() : NULL;
	if (!user)
		return -1;

	/* The config names the state directory, because an editor that runs ssh may lack this shell's variables. */
	const char *store = path_parent(path_parent(path_parent(key)));
	const char *outside_text = arena_printf("%s %s %s", runtime, key, user);
	if (strpbrk(outside_text, "\"'\\$") || !streq(text_printable(outside_text), outside_text))
		return fail("an ssh config cannot name %s or %s; use paths without quotes, \\ or $", runtime, key);

	printf("Host %s.agent-runc\n  User \"%s\"\n", name, user);
	printf("  ProxyCommand env XDG_STATE_HOME='%s' '%s' sandbox ssh-proxy %s\n", escaped(store, "%", '%'),
	       escaped(runtime, "%", '%'), name);
	printf("  IdentityFile \"%s\"\n%s", escaped(key, "%", '%'), client_settings);
	return 0;
}

/* sshd gives each session a fresh environment, so SetEnv passes ours on. It is reversed, as the first value wins. */
static const char *set_env_line(struct strings env)
{
	struct strings words = { 0 };

	for (size_t i = env.count; i-- > 0;)
		if (!strpbrk(env.items[i], "\r\n") && !text_after(env.items[i], "TERM="))
			list_push(&words, arena_printf("\"%s\"", escaped(env.items[i], "\"\\", '\\')));
	return words.count ? arena_printf("SetEnv %s\n", strings_join(words, " ")) : "";
}

static int run_sshd(struct container *container, const char *public_key)
{
	if (!container_config(container))
		return -1;

	if (container->config->sandbox.mirror)
		return fail("ssh cannot lead into a virtual machine; start the sandbox without --isolation vm");

	struct oci_process process = *container->config->process;
	if (process.user.uid == 0)
		return fail("sshd cannot run as root without root's powers; start the sandbox as another user");

	const char *config = arena_printf("SSHD_CONFIG=%s%s", server_settings, set_env_line(process.env));
	process.terminal = false;
	process.args = strings_of("sh", "-c", serve_script, "sshd");
	process.env = strings_from(process.env.items);
	list_push(&process.env, config);
	list_push(&process.env, arena_printf("SSHD_CLIENT=%s", public_key));
	return container_exec(container, &process, &(struct exec_options){ 0 });
}

/* Gives sshd a pipe for its errors. Our standard error is often the user's terminal, which the sandbox could read. */
static int run_sshd_with_error_pipe(struct container *container, const char *public_key)
{
	char errors[ERRORS_SIZE_MAX] = "";
	int ends[2];

	cleanup_fd int ours = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (ours < 0 || pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return fail_errno("make a pipe for sshd's errors");

	cleanup_fd int reader = ends[0];
	cleanup_fd int writer = ends[1];
	if (dup2(writer, STDERR_FILENO) < 0)
		return fail_errno("redirect sshd's errors");

	int code = run_sshd(container, public_key);
	if (dup2(ours, STDERR_FILENO) < 0 || read(reader, errors, sizeof(errors) - 1) <= 0)
		return code;

	struct strings lines = strings_split(errors, "\r\n");
	list_each (line, lines)
		notice("in the sandbox: %s", *line);
	return code;
}

int sandbox_ssh_proxy(const struct call *call, const char *name, struct strings rest)
{
	struct container container;
	struct sandbox sandbox;
	struct bytes public_key;

	(void)rest;
	if (isatty(STDIN_FILENO) || isatty(STDOUT_FILENO))
		return fail("ssh-proxy is for ssh to run; see \"agent-runc sandbox ssh-config %s\"", name ?: "NAME");
	if (container_seal_self(call->argv) < 0 || sandbox_look_up(&sandbox, name) < 0)
		return -1;

	const char *key = client_key();
	if (!key || file_read(AT_FDCWD, arena_printf("%s.pub", key), KEY_SIZE_MAX, &public_key) < 0)
		return -1;
	if (!keeping_find_container(&sandbox, &container))
		return fail("sandbox %s is not running; start it with \"agent-jail --name %s\"", sandbox.name,
			    sandbox.name);

	int code = run_sshd_with_error_pipe(&container, public_key.data);
	container_close(&container);
	return code;
}
