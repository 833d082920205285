/* The options of the TCP sockets that the gateway relays. An option that cannot be set is skipped. */
#pragma once

/* Tunes a socket that is about to connect. */
void tune_socket(int fd);

/* Tunes a socket that is about to listen on loopback. Every accepted connection inherits the options. */
void tune_listener(int fd);
