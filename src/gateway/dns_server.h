/* Answers the sandbox's queries. An allowed name gets its stand-in address; no other is passed on. */
#pragma once

/* An event callback, for a bound UDP socket. */
void dns_server_on_query(int socket, short what, void *argument);
