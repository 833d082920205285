#include "gateway/dns_server.h"

#include <stdlib.h>

#include "gateway/gateway.h"
#include "gateway/names.h"
#include "gateway/report.h"
#include "util/arena.h"
#include "util/text.h"

enum {
	PACKET_MAX = 512,
	WAITING_MAX = 1024,
	QUERIES_PER_TURN = 64,
};

struct question {
	struct name_waiter waiter;
	struct dns_query query;
	int socket;
	union socket_address client;
	socklen_t client_size;
};

static unsigned waiting;

static void reply(const struct question *question, enum dns_code code, const struct address *address)
{
	uint8_t packet[DNS_REPLY_MAX];
	size_t size = dns_write_reply(&question->query, code, address, packet);

	sendto(question->socket, packet, size, 0, &question->client.any, question->client_size);
}

static void on_resolved(struct name_waiter *waiter, const struct name *name)
{
	struct question *question = container_of(waiter, struct question, waiter);

	if (name_has_stand_in(name))
		reply(question, DNS_OK, &name->stand_in);
	else
		reply(question, name->resolution.code, NULL);
	waiting--;
	free(question);
}

/* Whether the name is an allowed one with a search domain appended. Resolvers try those first, so they go unreported.
 */
static bool is_search_attempt(const struct host_name *name, struct strings domains)
{
	struct host_name domain, stem;

	list_each (text, domains) {
		if (!host_name_parse(*text, strlen(*text), &domain) ||
		    !text_ends_with(name->text, arena_printf(".%s", domain.text)))
			continue;
		if (host_name_parse(name->text, strlen(name->text) - strlen(domain.text), &stem) &&
		    verdict_allows(rules_judge_name(&gateway.rules, &stem, PORT_ANY)))
			return true;
	}
	return false;
}

/* Returns DNS_OK if the name is to be looked up, and otherwise the code to reply with. */
static enum dns_code admit(const struct question *question)
{
	const struct resolver_settings settings = resolver_settings();
	const struct host_name *name = &question->query.name;
	enum verdict verdict = rules_judge_name(&gateway.rules, name, PORT_ANY);

	/* This is our own query, passed on by Docker's resolver. A refusal makes our lookup try the next server at
	 * once. */
	if (settings.through_docker && !address_is_loopback(address_of_socket(&question->client.any)))
		return DNS_REFUSED;

	if (!verdict_allows(verdict)) {
		bool is_reverse = question->query.type == DNS_TYPE_PTR && text_ends_with(name->text, ".arpa");

		if (!is_reverse && !is_search_attempt(name, settings.search))
			report_refused(&(struct subject){ .name = name }, reason_of(verdict));
		return DNS_NO_SUCH_NAME;
	}
	return waiting < WAITING_MAX ? DNS_OK : DNS_SERVER_FAILURE;
}

static void answer(struct question *question, const uint8_t *packet, size_t size)
{
	enum dns_code code = dns_parse_query(packet, size, &question->query);
	void *mark = arena_mark();

	if (code == DNS_OK)
		code = admit(question);
	arena_release(mark);

	if (code == DNS_OK) {
		struct question *kept = allocate(sizeof(*kept));

		*kept = *question;
		kept->waiter.done = on_resolved;
		waiting++;
		report_allowed(&(struct subject){ .name = &question->query.name });
		names_resolve(&kept->query.name, &kept->waiter);
	} else if (code != DNS_NO_REPLY) {
		reply(question, code, NULL);
	}
}

void dns_server_on_query(int socket, short what, void *argument)
{
	(void)what, (void)argument;
	for (int i = 0; i < QUERIES_PER_TURN; i++) {
		struct question question = { .socket = socket, .client_size = sizeof(question.client) };
		uint8_t packet[PACKET_MAX];

		ssize_t size = recvfrom(socket, packet, sizeof(packet), 0, &question.client.any, &question.client_size);
		if (size < 0)
			return;
		answer(&question, packet, (size_t)size);
	}
}
