#pragma once

#include "net/pattern.h"
#include "why/answer.h"

/* `host` is one name or address. With no port, the answer is for port 443. */
void explain_host(const struct question *question, const struct pattern *host);
