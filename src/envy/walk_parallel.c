/* Shares a walk's people among PostgreSQL's parallel workers. */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "port/atomics.h"
#include "utils/snapmgr.h"

#include "core/envy/person.h"
#include "core/envy/walk.h"
#include "pg/settings.h"

/* Multiply-adds that take a few times as long as starting a worker. */
#define WORK_PER_PROCESS 5e8
#define WORK_PER_CLAIM 1e8

/* Of people, and again of lotteries: containers often allow only 64 MB of shared memory. */
#define SHARED_BYTES (12 * 1024 * 1024)

/* For the workers' histograms and message queues. */
#define WORKERS_BYTES (4 * 1024 * 1024)
#define QUEUE_BYTES (32 * 1024)

/* The key of each piece in shared memory. */
typedef enum Piece
{
	PIECE_PLAN,
	PIECE_PERSONS,
	PIECE_HOLDERS,
	PIECE_PROBABILITIES,
	PIECE_TERM_OUTCOMES,
	PIECE_BY_PERSON,
	PIECE_BY_LOTTERY, /* this and the cells: one set for each worker */
	PIECE_CELLS,
	PIECE_COUNT
} Piece;

typedef struct SharedPlan
{
	Walk walk; /* its pointers are the leader's */
	pg_atomic_uint64 next_person;
} SharedPlan;

/*
 * After an install, a session with the old library starts workers with the new one. The number
 * changes with the layout or meaning of a Walk, so that they fail and do not misread it.
 */
PGDLLEXPORT void envyfree_walk_worker_2(dsm_segment *segment, shm_toc *pieces);

static double
work_per_person(const Walk *walk)
{
	return walk->lotteries.count * (walk->lotteries.terms + 4.0);
}

static void
walk_claimed_people(const Walk *walk, SharedPlan *plan)
{
	int64 claim = ((int64) (WORK_PER_CLAIM / work_per_person(walk)) / WALK_BLOCK + 1) * WALK_BLOCK;
	int64 first;

	while ((first = (int64) pg_atomic_fetch_add_u64(&plan->next_person, claim)) < walk->people)
	{
		Walk part = walk_of_people(walk, first, claim);

		walk_serial(&part);
		walk_show_progress(&part, part.people);
	}
}

void
envyfree_walk_worker_2(dsm_segment *segment, shm_toc *pieces)
{
	SharedPlan *plan = shm_toc_lookup(pieces, PIECE_PLAN, false);
	Walk walk = plan->walk;

	walk.persons = shm_toc_lookup(pieces, PIECE_PERSONS, false);
	walk.lotteries.holders = shm_toc_lookup(pieces, PIECE_HOLDERS, false);
	walk.lotteries.probabilities = shm_toc_lookup(pieces, PIECE_PROBABILITIES, true);
	walk.lotteries.term_outcomes = shm_toc_lookup(pieces, PIECE_TERM_OUTCOMES, true);
	walk.by_person = shm_toc_lookup(pieces, PIECE_BY_PERSON, true);
	if (walk.by_lottery)
		walk.by_lottery = (LotteryEnvy *) shm_toc_lookup(pieces, PIECE_BY_LOTTERY, false) +
		                  (size_t) ParallelWorkerNumber * walk.lotteries.count;
	if (walk.cells)
		walk.cells = (int64_t *) shm_toc_lookup(pieces, PIECE_CELLS, false) +
		             ParallelWorkerNumber * bins_cell_count(&walk.bins);
	walk_claimed_people(&walk, plan);
}

/* Copies the walk into shared memory, and fills `shared` with where each piece went. */
static void
share_walk(ParallelContext *context, const Walk *walk, void **shared)
{
	const Lotteries *lotteries = &walk->lotteries;
	size_t terms = (size_t) lotteries->count * lotteries->terms;
	size_t workers = context->nworkers;
	SharedPlan plan = {.walk = *walk};
	const struct
	{
		size_t size;
		const void *contents;
	} pieces[PIECE_COUNT] = {
	    {sizeof(plan), &plan},
	    {walk->people * person_size(lotteries->outcomes) * sizeof(double), walk->persons},
	    {lotteries->count * sizeof(double), lotteries->holders},
	    {terms * sizeof(double), lotteries->probabilities},
	    {lotteries->term_outcomes ? terms * sizeof(int32_t) : 0, lotteries->term_outcomes},
	    {walk->by_person ? walk->people * sizeof(PersonEnvy) : 0, walk->by_person},
	    {walk->by_lottery ? workers * lotteries->count * sizeof(LotteryEnvy) : 0, NULL},
	    {walk->cells ? workers * bins_cell_count(&walk->bins) * sizeof(int64_t) : 0, NULL}};

	for (int i = 0; i < PIECE_COUNT; i++)
		shm_toc_estimate_chunk(&context->estimator, pieces[i].size);
	shm_toc_estimate_keys(&context->estimator, PIECE_COUNT);
	InitializeParallelDSM(context);
	for (int i = 0; i < PIECE_COUNT; i++)
	{
		shared[i] = shm_toc_allocate(context->toc, pieces[i].size);
		if (pieces[i].contents)
			memcpy(shared[i], pieces[i].contents, pieces[i].size);
		else
			memset(shared[i], 0, pieces[i].size);
		if (pieces[i].size > 0)
			shm_toc_insert(context->toc, i, shared[i]);
	}
	pg_atomic_init_u64(&((SharedPlan *) shared[PIECE_PLAN])->next_person, 0);
}

static void
collect_results(const Walk *walk, void *const *shared, int workers)
{
	const LotteryEnvy *by_lottery = shared[PIECE_BY_LOTTERY];
	const int64_t *cells = shared[PIECE_CELLS];

	if (walk->by_person)
		memcpy(walk->by_person, shared[PIECE_BY_PERSON], walk->people * sizeof(PersonEnvy));
	for (int worker = 0; worker < workers; worker++)
	{
		for (int i = 0; walk->by_lottery && i < walk->lotteries.count; i++, by_lottery++)
		{
			walk->by_lottery[i].enviers += by_lottery->enviers;
			walk->by_lottery[i].sum += by_lottery->sum;
		}
		for (size_t i = 0; walk->cells && i < bins_cell_count(&walk->bins); i++)
			walk->cells[i] += *cells++;
	}
}

static int
useful_workers(const Walk *walk)
{
	if (walk->kind == WALK_LIST || IsParallelWorker() || !IsUnderPostmaster || !ActiveSnapshotSet())
		return 0;

	size_t cell_bytes = walk->cells ? bins_cell_count(&walk->bins) * sizeof(int64_t) : 0;
	int most =
	    Min(max_parallel_workers_per_gather, (int) (WORKERS_BYTES / (QUEUE_BYTES + cell_bytes)));

	return (int) Min((double) walk->people * work_per_person(walk) / WORK_PER_PROCESS, most);
}

static void
walk_with_workers(const Walk *walk)
{
	int workers = useful_workers(walk);

	if (workers == 0)
	{
		walk_serial(walk);
		return;
	}
	EnterParallelMode();

	ParallelContext *context =
	    CreateParallelContext("$libdir/envyfree", "envyfree_walk_worker_2", workers);
	void *shared[PIECE_COUNT];
	Walk own = *walk;

	share_walk(context, walk, shared);
	LaunchParallelWorkers(context);
	if (own.by_person)
		own.by_person = shared[PIECE_BY_PERSON];
	walk_claimed_people(&own, shared[PIECE_PLAN]);
	WaitForParallelWorkersToFinish(context);
	collect_results(walk, shared, context->nworkers_launched);
	DestroyParallelContext(context);
	ExitParallelMode();
}

void
walk_run(const Walk *walk)
{
	int workers = useful_workers(walk);

	if (workers == 0)
	{
		walk_serial(walk);
		return;
	}

	size_t bytes = (size_t) Min(SHARED_BYTES, max_memory_bytes() / 8);
	size_t row = person_size(walk->lotteries.outcomes) * sizeof(double) + sizeof(PersonEnvy);
	int64 people = (int64) (bytes / row / WALK_BLOCK + 1) * WALK_BLOCK;
	int lotteries = lotteries_fitting(&walk->lotteries, bytes,
	                                  walk->by_lottery ? workers * sizeof(LotteryEnvy) : 0);

	for (int64 person = 0; person < walk->people; person += people)
	{
		Walk part = walk_of_people(walk, person, people);

		for (int lottery = 0; lottery < walk->lotteries.count; lottery += lotteries)
		{
			Walk piece = walk_of_lotteries(&part, lottery, lotteries);

			walk_with_workers(&piece);
		}
	}
}
