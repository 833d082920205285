/*
 * An emulated guest reads the host's time stamp counter. Left to find its rate on a busy host, it hangs,
 * or its clock runs at twice the speed.
 */
#pragma once

#include <stdint.h>

/* Measures the rate of the time stamp counter, which takes two milliseconds. */
uint64_t tsc_kilohertz(void);
