/* How a hello is cut into packets never changes the answer, or a client could choose the answer by timing. */
#include <assert.h>
#include <string.h>

#include "net/tls_hello.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct host_name name, early_name;
	const size_t cuts[] = { 1, 5, 6, size / 2, size - 1, size ? data[size - 1] : 0 };

	enum tls_hello whole = tls_hello_parse(data, size, &name);
	assert(size < TLS_HELLO_MAX || whole != TLS_INCOMPLETE);

	for (size_t i = 0; i < sizeof(cuts) / sizeof(*cuts); i++) {
		enum tls_hello early = tls_hello_parse(data, cuts[i] < size ? cuts[i] : size, &early_name);

		assert(early == TLS_INCOMPLETE || early == whole);
		assert(early != TLS_NAMED || strcmp(early_name.text, name.text) == 0);
	}
	return 0;
}
