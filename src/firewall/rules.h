/* What the firewall lets through. */
#pragma once

#include "firewall/nft.h"

#define FIREWALL_REDIRECTS "redirects"

/* Makes the table. Loopback, replies to the outside and the gateway's packets pass; all else is refused at once. */
void firewall_rules(struct nft *nft, bool loopback_only);

/* Adds the chain FIREWALL_REDIRECTS, which turns queries and TCP connections to the gateway's ports. */
void firewall_redirects(struct nft *nft, bool loopback_only);
