// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "network.h"
#include "tools/nif/route.h"

/* One byte over the limit is enough to refuse a file, even one that never ends. */
static char *read_file(const char *path, size_t *length)
{
	FILE *file = fopen(path, "re");
	char *text = file ? malloc(NIF_BYTES_MAX + 1) : NULL;

	if (text)
		*length = fread(text, 1, NIF_BYTES_MAX + 1, file);
	if (!text || ferror(file)) {
		warn("cannot read %s", path);
		free(text);
		text = NULL;
	}
	if (file)
		fclose(file);
	return text;
}

const struct nif *network_load(const char *path, bool routed)
{
	static struct nif nif;
	struct nif_error error;
	size_t length;
	char *text = read_file(path, &length);
	int result;

	if (!text)
		return NULL;
	result = nif_read(&nif, text, length, &error);
	free(text);
	if (!result && !(routed && nif_routes_check(&nif, &error)))
		return &nif;
	if (error.place.line)
		warnx("%s:%d:%d: %s", path, error.place.line, error.place.column, error.text);
	else
		warnx("%s: %s", path, error.text);
	return NULL;
}
