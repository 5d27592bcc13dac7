// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "communicator.h"
#include "lifetime.h"

/*
 * A new communicator gets its team at once, so that a nonblocking collective finds it there. The
 * other half of the teams is kept for communicators that show a need, by a blocking collective.
 */
#define TEAMS_IN_ADVANCE 32

static struct nicam_mpi_team world;
static int team_key;

static int copy_nothing(MPI_Comm comm, int key, void *extra, void *value, void *copy, int *copied)
{
	*copied = 0;
	return MPI_SUCCESS;
}

int nicam_mpi_new_key(MPI_Comm_delete_attr_function *deleted)
{
	int key = MPI_KEYVAL_INVALID;

	PMPI(Comm_create_keyval)(copy_nothing, deleted, &key, NULL);
	return key;
}

static int forget(MPI_Comm comm, int key, void *team, void *extra)
{
	if (team && nicam_mpi.port)
		nicam_mpi_team_retire(team);
	return MPI_SUCCESS;
}

void nicam_mpi_communicators_start(void)
{
	world.team = nicam_world(nicam_mpi.port);
	team_key = nicam_mpi_new_key(forget);
}

/* If the members are of several worlds, each sees a stranger. So they agree without a word. */
static bool can_have_team(MPI_Comm comm)
{
	MPI_Group members, everybody, strangers;
	int inter, size, count;

	PMPI(Comm_test_inter)(comm, &inter);
	PMPI(Comm_size)(comm, &size);
	if (inter || size == 1)
		return false;
	PMPI(Comm_group)(comm, &members);
	PMPI(Comm_group)(MPI_COMM_WORLD, &everybody);
	PMPI(Group_difference)(members, everybody, &strangers);
	PMPI(Group_size)(strangers, &count);
	PMPI(Group_free)(&strangers);
	PMPI(Group_free)(&everybody);
	PMPI(Group_free)(&members);
	return !count;
}

static struct nicam_mpi_team *try_to_form(MPI_Comm comm, int limit)
{
	return can_have_team(comm) ? nicam_mpi_team_form(comm, limit) : NULL;
}

struct nicam_mpi_team *nicam_mpi_team_of(MPI_Comm comm, bool may_block)
{
	struct nicam_mpi_team *team = NULL;
	int settled = 0;

	if (!nicam_mpi.port || !comm || comm == MPI_COMM_NULL)
		return NULL;
	if (comm == MPI_COMM_WORLD)
		return &world;
	if (PMPI(Comm_get_attr)(comm, team_key, &team, &settled) || settled || !may_block)
		return team;
	team = try_to_form(comm, NICAM_MPI_TEAMS);
	PMPI(Comm_set_attr)(comm, team_key, team);
	return team;
}

int nicam_mpi_adopt(int error, const MPI_Comm *made)
{
	struct nicam_mpi_team *team;

	if (error || !nicam_mpi.port || *made == MPI_COMM_NULL)
		return error;
	team = try_to_form(*made, TEAMS_IN_ADVANCE);
	return team ? PMPI(Comm_set_attr)(*made, team_key, team) : MPI_SUCCESS;
}

#define CONSTRUCTOR(name, fortran, inputs, parameters, arguments)                      \
	int MPI_##name(MPI_Comm comm, UNWRAP parameters MPI_Comm *made)                \
	{                                                                              \
		return nicam_mpi_adopt(PMPI(name)(comm, UNWRAP arguments made), made); \
	}

NICAM_MPI_CONSTRUCTORS(CONSTRUCTOR)
