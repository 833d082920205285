/* The options of the TCP sockets that the gateway relays. None is worth failing for. */
#pragma once

/* For a socket that is about to connect. */
void tune_socket(int fd);

/* For a socket that is about to listen on loopback. Every connection inherits them, at no cost. */
void tune_listener(int fd);
