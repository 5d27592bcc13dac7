// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "suite.h"

struct nicam_group children;

static void join_children(void)
{
	nicam_join(&children);
}

int main(int argc, char **argv)
{
	suite_list_if_asked(argc, argv);
	suite_run(argc, argv, 0, 1, join_children);
	return 0;
}
