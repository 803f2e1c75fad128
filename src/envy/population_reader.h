/* Checks a source's rows, and makes a population of them. */
#ifndef ENVYFREE_ENVY_POPULATION_READER_H
#define ENVYFREE_ENVY_POPULATION_READER_H

#include "executor/tuptable.h"

#include "envy/population.h"

/* The result has a row for each ordered pair of groups. */
#define MAX_ENVY_GROUPS 1000

typedef struct EnvyColumns
{
	Reading *reading;
	SourceColumn *utility;
	SourceColumn *allocation;
	SourceColumn *id;       /* or NULL */
	List *groups;           /* of SourceColumns, or NIL */
	double tolerance;       /* only for Population.could_envy */
	SourceColumn *eligible; /* only for Population.barred; or NULL */
} EnvyColumns;

/* Call it within a job. */
extern Population *population_read(const Source *source, const EnvyColumns *columns);

/* The same in steps, for rows that were kept. */
typedef struct PopulationReader PopulationReader;

/* The query whose rows a reader takes. `first` is the SQL of its first column, which is read only
 * as an id. */
extern char *population_query(const Source *source, const EnvyColumns *columns, const char *first);
extern PopulationReader *population_begin_reading(const EnvyColumns *columns);
extern void population_read_row(TupleTableSlot *row, void *context);
extern Population *population_end_reading(const PopulationReader *reader);

#endif
