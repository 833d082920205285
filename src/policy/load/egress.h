/* The values of allow, deny, publish and host-port. */
#pragma once

#include "libocispec/gateway.h"
#include "policy/settings.h"

/* Parsers for the key table. Each rewrites the value's text in its canonical form. */
int value_destination(struct setting *value); /* a pattern, or @GROUP */
int value_port(struct setting *value);
int value_published_port(struct setting *value); /* as HOSTPORT:PORT */

struct oci_published_port published_port_of(const struct setting *value);

/* Expands groups, and puts each list in order without repeats, so that equal policies give equal rules. */
int egress_rules(struct strings allow, struct strings deny, struct oci_egress_rules *rules);
