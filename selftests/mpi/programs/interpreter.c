// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Loads ./plugin.so privately, as Python loads an extension. */
#include <dlfcn.h>
#include <err.h>

int main(void)
{
	void *plugin = dlopen("./plugin.so", RTLD_NOW | RTLD_LOCAL);
	int (*run)(void) = plugin ? dlsym(plugin, "plugin_main") : 0;

	if (!run)
		errx(1, "%s", dlerror());
	return run();
}
