/* What the firewall lets through. */
#pragma once

#include "linux/firewall_nft.h"

/* Loopback and replies pass. All else that is sent or forwarded is refused at once. */
void firewall_rules(struct nft *nft);
