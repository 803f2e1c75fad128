#include "postgres.h"

#include "core/base/work.h"
#include "envy/period_rows.h"
#include "pg/scan.h"
#include "pg/scratch.h"
#include "pg/settings.h"

static Timestamp
period_of(TupleTableSlot *row)
{
	slot_getallattrs(row);
	return row->tts_isnull[0] ? NO_PERIOD : DatumGetTimestamp(row->tts_values[0]);
}

static void
keep_row(TupleTableSlot *row, void *context)
{
	PeriodRows *rows = context;

	if (!rows->next)
	{
		MemoryContext row_memory = MemoryContextSwitchTo(GetMemoryChunkContext(rows->rows));

		rows->next = MakeSingleTupleTableSlot(CreateTupleDescCopy(row->tts_tupleDescriptor),
		                                      &TTSOpsMinimalTuple);
		MemoryContextSwitchTo(row_memory);
	}
	rows->count++;
	if (period_of(row) == NO_PERIOD)
		rows->untimed++;
	else
		tuplestore_puttupleslot(rows->rows, row);
}

static void
fetch_row(PeriodRows *rows)
{
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(rows->rows));

	work_check_interrupts();
	tuplestore_gettupleslot(rows->rows, true, false, rows->next);
	MemoryContextSwitchTo(caller);
}

/* The pair walk cannot start workers while the query runs, so the rows wait. */
PeriodRows
period_rows_read(const Source *source, const EnvyColumns *columns, const SourceColumn *period)
{
	PeriodRows rows = {columns, tuplestore_begin_heap(false, false, spill_memory_kb())};

	source_scan(source,
	            &(SourceScan){.query = psprintf("%s ORDER BY 1",
	                                            population_query(source, columns, period->sql)),
	                          .handle_row = keep_row,
	                          .context = &rows});
	if (rows.next)
		fetch_row(&rows);
	return rows;
}

void
period_rows_end(PeriodRows *rows)
{
	tuplestore_end(rows->rows);
}

Population *
population_of_next_period(PeriodRows *rows, Timestamp *start)
{
	if (TupIsNull(rows->next))
		return NULL;

	PopulationReader *reader = population_begin_reading(rows->columns);
	MemoryContext caller = begin_scratch();

	for (*start = period_of(rows->next); !TupIsNull(rows->next) && period_of(rows->next) == *start;
	     fetch_row(rows))
	{
		population_read_row(rows->next, reader);
		MemoryContextReset(CurrentMemoryContext);
	}
	drop_scratch(caller);
	return population_end_reading(reader);
}
