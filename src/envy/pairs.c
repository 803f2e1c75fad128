#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"

#include "core/base/work.h"
#include "envy/pairs.h"
#include "envy/top_pairs.h"
#include "pg/settings.h"

/* The columns of a pair as it is sorted. */
enum
{
	PAIR_RELIEF, /* envy negated, so that every column ascends */
	PAIR_ENVIER,
	PAIR_ENVIED,
	PAIR_COLUMNS
};

static void
check_pair_count(Population *population, double tolerance, int64 top)
{
	if ((top > 0 && (double) top <= max_pairs) ||
	    (double) envy_pair_count(population->people) <= max_pairs)
		return;

	double pairs = (double) population_totals(population, tolerance).envious_pairs;

	if (pairs > max_pairs)
		ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
		        errmsg("there are %.0f envious pairs, but envyfree.max_pairs is %.0f", pairs,
		               max_pairs),
		        errhint("Keep the worst with top => 100, or overlook small envy with tolerance."));
}

static Tuplesortstate *
begin_sort(const Ids *ids, int64 top, TupleDesc *columns)
{
	Oid id_type = ids->are_integers ? INT8OID : TEXTOID;
	Oid id_order = ids->are_integers ? Int8LessOperator : TextLessOperator;
	Oid id_collation = ids->are_integers ? InvalidOid : C_COLLATION_OID;

	*columns = CreateTemplateTupleDesc(PAIR_COLUMNS);
	for (int i = 0; i < PAIR_COLUMNS; i++)
		TupleDescInitEntry(*columns, i + 1, NULL, i == PAIR_RELIEF ? FLOAT8OID : id_type, -1, 0);

	Tuplesortstate *sort = tuplesort_begin_heap(
	    *columns, PAIR_COLUMNS, (AttrNumber[]){1, 2, 3},
	    (Oid[]){Float8LessOperator, id_order, id_order},
	    (Oid[]){InvalidOid, id_collation, id_collation}, (bool[PAIR_COLUMNS]){false},
	    spill_memory_kb(), NULL, top > 0 ? TUPLESORT_ALLOWBOUNDED : TUPLESORT_NONE);

	if (top > 0)
		tuplesort_set_bound(sort, top);
	return sort;
}

/* Pairs each person with every entry against their lottery. */
static void
sort_pairs(Tuplesortstate *sort, TupleDesc columns, Population *population,
           const EnviedLottery *envied, int64 count)
{
	TupleTableSlot *pair = MakeSingleTupleTableSlot(columns, &TTSOpsVirtual);
	/* A chain for each lottery; a link is a entry's place plus 1. */
	int64 *first = WORK_ALLOC(int64, population->table->count);
	int64 *next = WORK_ALLOC(int64, count);

	for (int64 i = 0; i < count; i++)
	{
		next[i] = first[envied[i].lottery];
		first[envied[i].lottery] = i + 1;
	}
	memset(pair->tts_isnull, false, PAIR_COLUMNS);
	population_rewind(population);
	for (const PersonTag *tag; (tag = population_next_tag(population));)
		for (int64 link = first[tag->lottery]; link > 0; link = next[link - 1])
		{
			work_check_interrupts();
			ExecClearTuple(pair);
			pair->tts_values[PAIR_RELIEF] = Float8GetDatum(-envied[link - 1].envy);
			pair->tts_values[PAIR_ENVIER] = envied[link - 1].envier;
			pair->tts_values[PAIR_ENVIED] = tag->id;
			tuplesort_puttupleslot(sort, ExecStoreVirtualTuple(pair));
		}
	tuplesort_performsort(sort);
}

void
write_pairs(ResultBuilder *result, Population *population, double tolerance, int64 top)
{
	check_pair_count(population, tolerance, top);

	int64 count;
	EnviedLottery *envied = find_top_pairs(population, tolerance, top, &count);
	TupleDesc columns;
	Tuplesortstate *sort = begin_sort(population->ids, top, &columns);
	TupleTableSlot *pair = MakeSingleTupleTableSlot(columns, &TTSOpsMinimalTuple);

	sort_pairs(sort, columns, population, envied, count);
	for (int64 written = 0;
	     (top == 0 || written < top) && tuplesort_gettupleslot(sort, true, false, pair, NULL);
	     written++)
	{
		slot_getallattrs(pair);

		text *envier = ids_to_text(population->ids, pair->tts_values[PAIR_ENVIER]);
		text *envied = ids_to_text(population->ids, pair->tts_values[PAIR_ENVIED]);

		result_add_pointer(result, envier);
		result_add_pointer(result, envied);
		result_add_float(result, -DatumGetFloat8(pair->tts_values[PAIR_RELIEF]));
		result_end_row(result);
		pfree(envier);
		pfree(envied);
	}
	tuplesort_end(sort);
}
