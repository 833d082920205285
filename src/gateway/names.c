#include "gateway/names.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "gateway/gateway.h"
#include "gateway/report.h"
#include "net/gateway_protocol.h"

enum {
	/* The first and last address of the stand-in network are not given out. */
	NAMES_MAX = (1 << (32 - STAND_IN_BITS)) - 2,
	LOOKUPS_MAX = 128,

	KEEP_SECONDS_MIN = 1,
	KEEP_SECONDS_MAX = 60,
};

struct record {
	struct name name; /* must come first, so that a bare host name can serve as the search key */
	int64_t expires;
	struct name_waiter *waiters; /* NULL unless a lookup is running */
};

static void *by_host;
static struct record *by_number[NAMES_MAX];
static uint32_t numbered;
static unsigned lookups;

static int compare_hosts(const void *a, const void *b)
{
	return strcmp(((const struct host_name *)a)->text, ((const struct host_name *)b)->text);
}

bool name_has_stand_in(const struct name *name)
{
	return address_family(name->stand_in) == AF_INET;
}

const struct name *names_find(struct address stand_in)
{
	uint32_t number = address_ipv4(stand_in) - STAND_IN_NETWORK - 1;

	return address_family(stand_in) == AF_INET && number < numbered ? &by_number[number]->name : NULL;
}

/* An address is never reused: a program that remembered it would send one host's data to another. */
static void give_stand_in(struct record *record)
{
	if (numbered == NAMES_MAX) {
		report_refused(&(struct subject){ .name = &record->name.host }, "too-many-names");
		record->name.resolution.code = DNS_SERVER_FAILURE;
		return;
	}
	by_number[numbered++] = record;
	record->name.stand_in = address_from_ipv4(STAND_IN_NETWORK + numbered);
}

static void on_resolved(void *context, const struct resolution *resolution)
{
	struct record *record = context;
	struct name_waiter *waiter = record->waiters;

	/* Behind a proxy, outside names often do not resolve here. Such a name gets a stand-in, and the proxy resolves
	 * it. */
	bool left_to_proxy = gateway.proxy && resolution->code != DNS_OK;
	int seconds = left_to_proxy ? KEEP_SECONDS_MAX : resolution->seconds;

	lookups--;
	record->waiters = NULL;
	record->name.resolution = *resolution;
	record->expires = milliseconds_now() + 1000L * MIN(MAX(seconds, KEEP_SECONDS_MIN), KEEP_SECONDS_MAX);
	if (!name_has_stand_in(&record->name) && (resolution->code == DNS_OK || left_to_proxy))
		give_stand_in(record);

	bool kept = name_has_stand_in(&record->name);
	if (!kept)
		tdelete(record, &by_host, compare_hosts);
	for (struct name_waiter *next; waiter; waiter = next) {
		next = waiter->next;
		waiter->done(waiter, &record->name);
	}
	if (!kept)
		free(record);
}

static struct record *add_record(const struct host_name *host)
{
	struct record *record = allocate(sizeof(*record));

	record->name.host = *host;
	if (!tsearch(record, &by_host, compare_hosts))
		abort();
	return record;
}

void names_resolve(const struct host_name *host, struct name_waiter *waiter)
{
	struct record **found = tfind(host, &by_host, compare_hosts);
	struct record *record = found ? *found : NULL;

	if (record && record->waiters) {
		waiter->next = record->waiters;
		record->waiters = waiter;
	} else if (record && (lookups == LOOKUPS_MAX || milliseconds_now() < record->expires)) {
		waiter->done(waiter, &record->name);
	} else if (lookups == LOOKUPS_MAX) {
		report_refused(&(struct subject){ .name = host }, "too-many-lookups");
		waiter->done(waiter, &(struct name){ .host = *host, .resolution.code = DNS_SERVER_FAILURE });
	} else {
		record = record ? record : add_record(host);
		waiter->next = NULL;
		record->waiters = waiter;
		lookups++;

		/* Search domains apply only to a name that a rule lists in full, never to one that a wildcard or group
		 * allows. */
		bool search = rules_judge_name(&gateway.rules, host, PORT_ANY) != VERDICT_PUBLIC_ONLY;
		resolver_look_up(host, search, on_resolved, record);
	}
}
