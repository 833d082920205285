/* Answers the sandbox's queries. An allowed name gets its stand-in address; no other name leaves the gateway. */
#pragma once

/* Serves the queries that wait on a bound UDP socket. It is an event callback. */
void dns_server_on_query(int socket, short what, void *argument);
