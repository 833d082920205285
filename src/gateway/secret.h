/*
 * Serves the policy key `secret`. The sandbox speaks plain HTTP to a port on its loopback; we add the secret, and speak
 * TLS to the one server that the port stands for.
 *
 *	client ──> request ──> TLS ──> server
 *	client <────────────── TLS <── server         replies pass as they come, unread
 *
 * Loading OpenSSL doubles the time that it takes to execute a gateway, so the gateway is linked twice:
 * with secret.c, and for sandboxes that have no secret with secret_none.c.
 */
#pragma once

#include "gateway/connection.h"

/* Reads a struct oci_secret_message from `fd`. It also reads the trusted certificates, so call it before confine. */
int secret_add(int fd);

/* Serves a connection to the port of a secret that was added. */
void secret_serve(struct connection *connection, uint16_t port);
