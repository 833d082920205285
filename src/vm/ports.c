#include "vm/ports.h"

#include "policy/load/egress.h"

static bool has_port(struct vm_ports ports, uint16_t port)
{
	list_each (known, ports)
		if (*known == port)
			return true;
	return false;
}

static void add_port(struct vm_ports *ports, uint16_t port)
{
	if (!has_port(*ports, port))
		list_push(ports, port);
}

static void find_ports(const struct jail *jail, struct vm_order *order)
{
	const struct oci_gateway *gateway = jail->config.sandbox.gateway;

	if (gateway && gateway->sealed)
		return;
	list_each (value, jail->policy.host_port)
		add_port(&order->host_ports, (uint16_t)value->number);
	list_each (value, jail->policy.publish)
		add_port(&order->published, published_port_of(value).port);
	if (!gateway)
		return;

	list_each (secret, gateway->secrets)
		add_port(&order->host_ports, secret->port);

	/* A preset adds one for its login. */
	list_each (published, gateway->publish)
		if (!has_port(order->host_ports, published->port))
			add_port(&order->published, published->port);
}

/* Root in the guest may listen on any port, and for a published one QEMU must do so too. */
static void allow_low_ports(struct jail *jail, const struct vm_order *order)
{
	if (order->published.count && jail->policy.network.number == NETWORK_NONE)
		list_push(&jail->config.linux.sysctl, (struct json_pair){ "net.ipv4.ip_unprivileged_port_start", "0" });
}

void vm_forward_ports(struct jail *jail, struct vm_order *order)
{
	find_ports(jail, order);
	allow_low_ports(jail, order);
}
