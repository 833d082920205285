/* Explains the denials that hosts commonly put in the way of a jail. */
#pragma once

/* After the kernel has denied a step: replaces the recorded failure if the cause is a known one. Returns -1. */
int diagnose_denial(void);
