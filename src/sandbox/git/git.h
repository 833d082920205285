/*
 * The keys git-push and sign: git in the sandbox uses the host's credentials, which never enter.
 *
 *	git fetch, push ──> /run/git/bridge ──> git.sock ──> git server ──> a private mirror ──> git ──> the remote
 *	git commit, tag ──> /run/git/sign ────> git.sock ──> git server ──> ssh-keygen or gpg
 *
 * Inside, each remote's URL is rewritten to a git:// URL for which the bridge is the proxy. So a connection starts with
 * the request line of git's daemon protocol, which names a service and a remote. Signing is one more service.
 *
 * The sandbox is hostile. It never talks to the remote: it fetches from the mirror, and of a push the server keeps only
 * a checked pack and a list of permitted branches, which it then pushes itself. The host's programs never see the
 * project. They run in a private directory, with the settings and URLs that the policy read at the start, and with no
 * configuration file of git's. What they print may hold a login, so the sandbox gets only the remote's own messages.
 */
#pragma once

#define GIT_STATE "git" /* see sandbox/bridge.h */
#define GIT_DIRECTORY "/run/" GIT_STATE
#define GIT_SOCKET_NAME "git.sock"
#define GIT_BRIDGE GIT_DIRECTORY "/bridge"
#define GIT_SIGN_BRIDGE GIT_DIRECTORY "/sign"
#define GIT_BRIDGE_NAMES strings_of("bridge", "sign")
#define GIT_BRIDGE_HOST "outside.invalid"

/* After this request line comes the object. The answer is a signature, or an "ERR" pkt-line. */
#define GIT_SIGN_REQUEST "sign"
#define GIT_SIGNATURE_START "-----BEGIN "
