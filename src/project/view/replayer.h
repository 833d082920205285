/* The process that takes the steps of replay.h. */
#pragma once

/* Serves until the server closes `socket`. `mount` is the view's root. */
_Noreturn void replayer_run(int socket, int mount);
