/* Draws the sample of a fit from a source with plain columns: numbers, text categories and NULLs.
 */
#ifndef ENVYFREE_TRAIN_TABLE_H
#define ENVYFREE_TRAIN_TABLE_H

#include "core/groups/rates.h"
#include "model/model.h"
#include "pg/options.h"
#include "train/plain_column.h"
#include "train/sample_draw.h"

/* The options that every such fit takes. */
#define TABLE_KEYS "categorical", "seed", "max_rows"

/* A column beside the features. A row in which it is missing is skipped. */
typedef struct TableField
{
	const SourceColumn *column;
	PlainColumn *plain; /* NULL for an array */
	bool allows_gaps;   /* in an array, as NaN */
	int first;          /* its place in a row */
	int width;
} TableField;

typedef struct FitTable
{
	const Source *source;
	Reading *reading;
	List *features;             /* PlainColumns */
	List *fields;               /* TableFields */
	const SourceColumn *weight; /* or NULL */
	const SourceColumn *person; /* or NULL */
	List *categorical;          /* the SourceColumns of numbers that are codes */
	int64 seed;
	int max_rows;
	bool keeps_copies;    /* of a row */
	bool samples_persons; /* whole, and not rows one by one */

	/* table_read() sets these. Each row has the features, the fields, a weight and a person. */
	People people;
	int weight_at;
	int person_at;
	int *categories; /* of each feature; 0 for one of numbers */
	SampleCounts counts;
} FitTable;

/* The argument `options`, with these keys. */
extern Options table_options(FunctionCallInfo fcinfo, const char *const *keys);

/* From the arguments `source`, `features`, `weight`, `person` and any `unknown`. */
extern FitTable *table_begin(FunctionCallInfo fcinfo, const Options *options);

/* Refuses a column that is also a feature. */
extern TableField *table_add_field(FitTable *table, const SourceColumn *column);

/* The same for a column of categories, which may be a feature too. */
extern TableField *table_add_attribute(FitTable *table, const SourceColumn *column);

/* Leaves the people in random order, with each person's rows together. Refuses a source with none.
 */
extern void table_read(FitTable *table);

/* Turns a field's values into codes, as plain_column_encode() does. It refuses more than `most`. */
extern List *table_encode(FitTable *table, const TableField *field, int most, List *listed);

/* How many of the first rows are whole persons, and about so many. It refuses to take all. */
extern int table_hold_out(const FitTable *table, int wanted);

/* Of each row, with a mean weight of 1. Its typical weight is that of all its person's rows. */
extern WeightedCount *table_weights(const FitTable *table);

/* The names of the features, and of their categories. */
extern ModelDetails table_details(const FitTable *table);

#endif
