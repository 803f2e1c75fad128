/* Gives the people of one period after another, from one read of a source. */
#ifndef ENVYFREE_ENVY_PERIOD_ROWS_H
#define ENVYFREE_ENVY_PERIOD_ROWS_H

#include "utils/tuplestore.h"

#include "envy/population_reader.h"

/* A source's rows by period, which can spill to disk. Those without one are only counted. */
typedef struct PeriodRows
{
	const EnvyColumns *columns;
	Tuplestorestate *rows;
	TupleTableSlot *next;
	int64 count;
	int64 untimed;
} PeriodRows;

extern PeriodRows period_rows_read(const Source *source, const EnvyColumns *columns,
                                   const SourceColumn *period);
extern void period_rows_end(PeriodRows *rows);

/* The people of the next period, in the current memory context; NULL after the last. */
extern Population *population_of_next_period(PeriodRows *rows, Timestamp *start);

#endif
