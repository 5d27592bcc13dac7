// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <pthread.h>
#include <stdlib.h>

#include "team.h"

static struct nicam_shmem_team world, shared;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, nicam_shmem_team) made_teams;

static struct nicam_shmem_team *resolve(shmem_team_t team)
{
	the_port();
	if (team == SHMEM_TEAM_WORLD)
		return &world;
	return team == SHMEM_TEAM_SHARED ? &shared : team;
}

struct nicam_team *nicam_shmem_core_team(shmem_team_t team)
{
	if (team == SHMEM_TEAM_INVALID)
		nicam_shmem_fatal("a collective was called on SHMEM_TEAM_INVALID");
	return resolve(team)->core;
}

int nicam_shmem_teams_start(void)
{
	struct nicam_port *port = the_port();

	world.core = nicam_world(port);
	return nicam_team_split(world.core, nicam_node_of(port, nicam_rank(port)), 0, &shared.core);
}

static void free_contexts(struct nicam_shmem_team *team)
{
	shmem_ctx_t ctx, next;

	for (ctx = LIST_FIRST(&team->contexts); ctx; ctx = next) {
		next = LIST_NEXT(ctx, link);
		free(ctx);
	}
	LIST_INIT(&team->contexts);
}

void nicam_shmem_teams_stop(void)
{
	struct nicam_shmem_team *team, *next;

	for (team = LIST_FIRST(&made_teams); team; team = next) {
		next = LIST_NEXT(team, link);
		free_contexts(team);
		free(team);
	}
	free_contexts(&world);
	free_contexts(&shared);
}

CALL(int, shmem_team_my_pe, shmem_team_t team)
{
	return team ? nicam_team_rank(resolve(team)->core) : -1;
}

CALL(int, shmem_team_n_pes, shmem_team_t team)
{
	return team ? nicam_team_size(resolve(team)->core) : -1;
}

CALL(int, shmem_team_get_config, shmem_team_t team, long mask, shmem_team_config_t *config)
{
	if (!team || (mask & ~SHMEM_TEAM_NUM_CONTEXTS) || (mask && !config))
		return -1;
	if (mask)
		config->num_contexts = resolve(team)->config.num_contexts;
	return 0;
}

/* Every team lists its members in the world's order, or in the reverse. */
CALL(int, shmem_team_translate_pe, shmem_team_t from, int pe, shmem_team_t to)
{
	int low = 0, high = pshmem_team_n_pes(to) - 1, rank;
	const struct nicam_team *members;
	bool rising;

	if (!to || pe < 0 || pe >= pshmem_team_n_pes(from))
		return -1;
	rank = nicam_team_member(resolve(from)->core, pe);
	members = resolve(to)->core;
	rising = nicam_team_member(members, low) <= nicam_team_member(members, high);
	while (low <= high) {
		int middle = (low + high) / 2, found = nicam_team_member(members, middle);

		if (found == rank)
			return middle;
		if ((found < rank) == rising)
			low = middle + 1;
		else
			high = middle - 1;
	}
	return -1;
}

static int split(shmem_team_t parent, int color, int key, const shmem_team_config_t *config,
		 long mask, shmem_team_t *made)
{
	struct nicam_team *core;

	if (nicam_team_split(resolve(parent)->core, color, key, &core))
		return -1;
	if (!core)
		return 0;
	*made = nicam_shmem_scratch(1, sizeof(**made));
	(*made)->core = core;
	if (config && (mask & SHMEM_TEAM_NUM_CONTEXTS))
		(*made)->config.num_contexts = config->num_contexts;
	pthread_mutex_lock(&lock);
	LIST_INSERT_HEAD(&made_teams, *made, link);
	pthread_mutex_unlock(&lock);
	return 0;
}

CALL(int, shmem_team_split_strided, shmem_team_t parent, int start, int stride, int size,
     const shmem_team_config_t *config, long mask, shmem_team_t *made)
{
	long pes = pshmem_team_n_pes(parent), last = start + (long)stride * (size - 1L);
	int distance = pshmem_team_my_pe(parent) - start, index;

	*made = SHMEM_TEAM_INVALID;
	if (size < 1 || start < 0 || start >= pes || last < 0 || last >= pes ||
	    (!stride && size > 1))
		return -1;
	stride = size > 1 ? stride : 1;
	index = distance % stride ? -1 : distance / stride;
	return split(parent, index >= 0 && index < size ? 0 : -1, index, config, mask, made);
}

CALL(int, shmem_team_split_2d, shmem_team_t parent, int xrange, const shmem_team_config_t *x_config,
     long x_mask, shmem_team_t *x_team, const shmem_team_config_t *y_config, long y_mask,
     shmem_team_t *y_team)
{
	int pe = pshmem_team_my_pe(parent);

	*x_team = SHMEM_TEAM_INVALID;
	*y_team = SHMEM_TEAM_INVALID;
	if (!parent || xrange < 1 || split(parent, pe / xrange, pe, x_config, x_mask, x_team))
		return -1;
	if (!split(parent, pe % xrange, pe, y_config, y_mask, y_team))
		return 0;
	pshmem_team_destroy(*x_team);
	*x_team = SHMEM_TEAM_INVALID;
	return -1;
}

CALL(void, shmem_team_destroy, shmem_team_t team)
{
	if (!team)
		return;
	if (team == SHMEM_TEAM_WORLD || team == SHMEM_TEAM_SHARED)
		nicam_shmem_fatal("SHMEM_TEAM_WORLD and SHMEM_TEAM_SHARED cannot be destroyed");
	must(nicam_quiet(the_port()) ?: nicam_team_free(team->core));
	pthread_mutex_lock(&lock);
	LIST_REMOVE(team, link);
	pthread_mutex_unlock(&lock);
	free_contexts(team);
	free(team);
}

CALL(int, shmem_team_create_ctx, shmem_team_t team, long options, shmem_ctx_t *ctx)
{
	*ctx = team ? malloc(sizeof(**ctx)) : SHMEM_CTX_INVALID;
	if (!*ctx)
		return -1;
	(*ctx)->team = team;
	pthread_mutex_lock(&lock);
	LIST_INSERT_HEAD(&resolve(team)->contexts, *ctx, link);
	pthread_mutex_unlock(&lock);
	return 0;
}

CALL(int, shmem_ctx_create, long options, shmem_ctx_t *ctx)
{
	return pshmem_team_create_ctx(SHMEM_TEAM_WORLD, options, ctx);
}

CALL(void, shmem_ctx_destroy, shmem_ctx_t ctx)
{
	if (!ctx)
		return;
	if (ctx == SHMEM_CTX_DEFAULT)
		nicam_shmem_fatal("SHMEM_CTX_DEFAULT cannot be destroyed");
	must(nicam_quiet(the_port()));
	pthread_mutex_lock(&lock);
	LIST_REMOVE(ctx, link);
	pthread_mutex_unlock(&lock);
	free(ctx);
}

CALL(int, shmem_ctx_get_team, shmem_ctx_t ctx, shmem_team_t *team)
{
	if (ctx == SHMEM_CTX_DEFAULT)
		*team = SHMEM_TEAM_WORLD;
	else
		*team = ctx ? ctx->team : SHMEM_TEAM_INVALID;
	return ctx ? 0 : -1;
}

int nicam_shmem_context_rank(shmem_ctx_t ctx, int pe)
{
	int rank;

	if (!ctx)
		nicam_shmem_fatal("an operation was issued on SHMEM_CTX_INVALID");
	rank = nicam_team_member(resolve(ctx->team)->core, pe);
	must(rank);
	return rank;
}
