#include "libocispec/gateway.h"

#include "libocispec/table.h"

static const struct json_field rules_fields[] = {
	JSON_FIELD(oci_egress_rules, allow, "allow"),
	JSON_FIELD(oci_egress_rules, allow_public, "allowPublic"),
	JSON_FIELD(oci_egress_rules, deny, "deny"),
	JSON_FIELD(oci_egress_rules, any_public, "anyPublic"),
};
const struct json_type oci_egress_rules_type = JSON_OBJECT(oci_egress_rules, rules_fields);

static const struct json_field published_port_fields[] = {
	JSON_FIELD(oci_published_port, host_port, "hostPort", .required = true),
	JSON_FIELD(oci_published_port, port, "port", .required = true),
	JSON_FIELD(oci_published_port, optional, "optional"),
	JSON_FIELD(oci_published_port, movable, "movable"),
};
static const struct json_type published_port_type = JSON_OBJECT(oci_published_port, published_port_fields);

static const struct json_field secret_fields[] = {
	JSON_FIELD(oci_secret, variable, "variable"), JSON_FIELD(oci_secret, url, "url", .required = true),
	JSON_FIELD(oci_secret, header, "header"),     JSON_FIELD(oci_secret, scheme, "scheme"),
	JSON_FIELD(oci_secret, file, "file"),         JSON_FIELD(oci_secret, port, "port", .required = true),
};
static const struct json_type secret_type = JSON_OBJECT(oci_secret, secret_fields);

static const struct json_field secret_message_fields[] = {
	JSON_FIELD(oci_secret_message, port, "port", .required = true),
	JSON_FIELD(oci_secret_message, url, "url", .required = true),
	JSON_FIELD(oci_secret_message, header, "header"),
	JSON_FIELD(oci_secret_message, credential, "credential"),
};
const struct json_type oci_secret_message_type = JSON_OBJECT(oci_secret_message, secret_message_fields);

static const struct json_field gateway_fields[] = {
	JSON_FIELD(oci_gateway, dials_from_host, "dialsFromHost", .always = true),
	JSON_FIELD(oci_gateway, loopback_only, "loopbackOnly"),
	JSON_FIELD(oci_gateway, reports_refusals, "reportsRefusals"),
	JSON_FIELD(oci_gateway, sealed, "sealed"),
	JSON_FIELD_AS(oci_gateway, rules, "rules", &oci_egress_rules_type),
	JSON_FIELD_AS(oci_gateway, publish, "publish", JSON_LIST_OF(&published_port_type)),
	JSON_FIELD_AS(oci_gateway, host_ports, "hostPorts", JSON_LIST_OF(&json_u16)),
	JSON_FIELD_AS(oci_gateway, secrets, "secrets", JSON_LIST_OF(&secret_type)),
	JSON_FIELD(oci_gateway, resolv_conf, "resolvConf"),
	JSON_FIELD(oci_gateway, hosts, "hosts"),
};
const struct json_type oci_gateway_type = JSON_OBJECT(oci_gateway, gateway_fields);
