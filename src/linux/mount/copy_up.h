/* The tmpcopyup mount option. */
#pragma once

/* Copies what the directory `from` holds into `to`, with owners and modes. It follows no link. */
int copy_up(int from, int to);
