/* Tells the audit log what was allowed and refused, at a bounded rate, and notes refusals for the jail's summary. */
#pragma once

#include "net/rules.h"

/* What a decision was about. Any member may be missing; a DNS query has a name alone. */
struct subject {
	const struct host_name *name;
	const struct address *address;
	uint16_t port;
	const char *forwarded_by; /* the policy key that forwards this connection, such as "publish" */
};

void report_audit_to(int log);
void report_refusals_to(int file);
void report_learned_to(int file);

/* Under --learn, notes a server that the sandbox has needed. report_allowed does this too. */
void report_used(const struct subject *subject);

void report_allowed(const struct subject *subject);
void report_refused(const struct subject *subject, const char *reason);

/* Writes what is still to be reported as the gateway ends. `failure` is NULL for a normal end. */
void report_end(const char *failure);

/* Returns the reason to report for a verdict that does not allow. */
const char *reason_of(enum verdict verdict);

/* Returns the subject's name, or its address if it has no name, with the port. */
struct pattern subject_pattern(const struct subject *subject);
