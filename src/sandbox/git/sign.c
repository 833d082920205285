/* Signs one commit or tag, with the same commands as git would use. */
#include <sys/param.h>

#include "git/protocol.h"
#include "sandbox/git/session.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/program.h"
#include "util/text.h"

enum {
	SUBJECT_MAX = 100,
	TIMEOUT_SECONDS = 120, /* long enough for someone to touch a hardware key */
};

/* A key that is spelled out is a public key, whose private half is in ssh-agent. */
static int sign_with_ssh(const struct git_session *session, struct program *program, struct bytes *signature)
{
	const char *key = session->config->signer.key, *object = path_join(session->scratch, "object");
	const char *spelled = text_after(key, "ssh-") ? key : text_after(key, "key::");

	if (spelled) {
		key = path_join(session->scratch, "key.pub");
		if (file_replace(AT_FDCWD, key, spelled, strlen(spelled), 0600) < 0)
			return -1;
	}
	program->args = strings_of(program->path, "-Y", "sign", "-n", "git", "-f", key, object);
	if (file_replace(AT_FDCWD, object, program->input.data, program->input.size, 0600) < 0 ||
	    program_run(program, NULL) < 0)
		return -1;
	return file_read(AT_FDCWD, arena_printf("%s.sig", object), GIT_SIGNED_SIZE_MAX, signature);
}

static int sign_with_gpg(const struct git_session *session, struct program *program, struct bytes *signature)
{
	program->args = strings_of(program->path, "--no-tty", "-bsau", session->config->signer.key);
	return program_run(program, signature);
}

int git_serve_sign(const struct git_session *session)
{
	const struct oci_git_signer *signer = &session->config->signer;
	struct program program = { signer->program, .env = program_environment(session->config->env),
				   .directory = session->scratch, .timeout = TIMEOUT_SECONDS };
	struct bytes signature;

	if (!signer->program)
		return fail("the sandbox may not sign; start it with --sign");
	if (fd_read_all(session->client, "the object to sign", GIT_SIGNED_SIZE_MAX, &program.input) < 0)
		return -1;

	const char *type = git_signable_type(program.input);
	if (!type)
		return fail("only git commits and tags are signed, and this is neither");

	const char *subject = strstr(program.input.data, "\n\n") + strlen("\n\n");
	const struct audit_event event = { .event = "sign",
					   .action = type,
					   .reason = arena_copy(subject, MIN(strcspn(subject, "\n"), SUBJECT_MAX)) };
	if (git_session_record(session, event) < 0)
		return -1;
	if ((signer->is_ssh ? sign_with_ssh : sign_with_gpg)(session, &program, &signature) < 0)
		return git_session_fail(session, "sign", fail_message());
	return fd_write_all(session->client, signature.data, signature.size);
}
