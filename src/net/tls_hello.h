/* Finds the server name in the first bytes that a client sends (RFC 8446 and 6066). It decrypts nothing. */
#pragma once

#include "net/host_name.h"

enum {
	/* Given this many bytes, the answer is never TLS_INCOMPLETE. */
	TLS_HELLO_MAX = 20 * 1024
};

enum tls_hello {
	TLS_INCOMPLETE,
	TLS_OTHER_PROTOCOL,
	TLS_MALFORMED, /* also a hello that is too long, follows another record, or could be read in two ways */
	TLS_NAMELESS,
	TLS_NAMED,
};

/* The hello may be split over any number of records. More bytes change no answer but TLS_INCOMPLETE. */
enum tls_hello tls_hello_parse(const uint8_t *data, size_t size, struct host_name *name);
