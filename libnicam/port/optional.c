// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <dlfcn.h>
#include <string.h>

#include "optional.h"

bool nicam_optional_load(const char *soname, const char *const *names, void *calls)
{
	void *library = dlopen(soname, RTLD_NOW | RTLD_LOCAL);

	for (size_t i = 0; library && names[i]; i++) {
		void *call = dlsym(library, names[i]);

		if (!call)
			return false;
		memcpy((char *)calls + i * sizeof(call), &call, sizeof(call));
	}
	return library;
}
