#include "postgres.h"

#include <float.h>

#include "fmgr.h"
#include "miscadmin.h"
#include "utils/float.h"

#include "core/base/work.h"
#include "groups/cells.h"
#include "groups/query.h"
#include "pg/compat.h"
#include "pg/dictionary.h"
#include "pg/group_keys.h"
#include "pg/scan.h"
#include "pg/settings.h"

#define ST_SORT sort_by_score
#define ST_ELEMENT_TYPE Cell
#define ST_COMPARE(a, b) (((a)->score > (b)->score) - ((a)->score < (b)->score))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

typedef struct CellReader
{
	const GroupRequest *request;
	int key_columns;
	Cells cells;
	size_t capacity;
	GroupKeys *combinations;
	Dictionary predictions;
	Dictionary labels;
} CellReader;

static void
check_number(const CellReader *reader, const SourceColumn *column, const char *value)
{
	const GroupRequest *request = reader->request;
	double number = strtod(value, NULL);
	bool is_whole = isfinite(number) && number == floor(number);

	if (column == request->label && !is_whole)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("label must hold classes, but column \"%s\" has %s", column->name, value),
		        errhint("Pass a SELECT that turns it into a boolean or a class."));
	if (column == request->label || number == 0 || number == 1 ||
	    (is_whole && (request->positive || request->multiclass)))
		return;
	ereport(
	    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	    errmsg("prediction column \"%s\" looks like a score, and needs a threshold", column->name),
	    errdetail("It has the value %s.", value),
	    is_whole ? errhint("Pass threshold or above_median for scores, and positive or "
	                       "multiclass for classes.")
	             : errhint("Pass threshold or above_median."));
}

static int16
read_class(CellReader *reader, Dictionary *classes, const SourceColumn *column, Datum datum)
{
	text *value = DatumGetTextPP(datum);
	int known = list_length(classes->words);
	int number = dictionary_add(classes, VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value));
	bool is_thresholded = classes == &reader->predictions && request_has_score(reader->request);

	if (number == known && type_is_number(column->type) && !is_thresholded)
		check_number(reader, column, llast(classes->words));
	if (number >= MAX_OUTCOMES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("%s column \"%s\" has more than %d classes", column->argument, column->name,
		               MAX_OUTCOMES),
		        errhint("Pass a SELECT that merges classes, or use a threshold for a score."));
	return (int16) number;
}

static double
read_score(const CellReader *reader, Datum datum)
{
	if (isnan(DatumGetFloat8(datum)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("prediction column \"%s\" has a NaN", reader->request->prediction->name),
		        errhint("Pass a SELECT that has NULL for a missing score."));
	return DatumGetFloat8(datum);
}

/* From the count of weights, their sum, the sum of their squares, the lowest and the highest. */
static WeightedCount
read_weights(const CellReader *reader, const Datum *values, const bool *nulls)
{
	if (DatumGetInt64(values[0]) == 0)
		return (WeightedCount){0};

	const char *name = reader->request->weight->name;
	double lowest = DatumGetFloat8(values[3]);
	double highest = DatumGetFloat8(values[4]);

	if (lowest < 0 || !isfinite(highest))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("weight must be a finite number, 0 or more, but column \"%s\" has %s", name,
		               float8out_internal(lowest < 0 ? lowest : highest)),
		        errhint("A weight says how many people a row stands for."));
	if (highest > MAX_WEIGHT)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
		        errmsg("weight column \"%s\" has %s, but at most %g is supported", name,
		               float8out_internal(highest), MAX_WEIGHT),
		        errhint("Rescale the weights: only their proportions matter."));

	double weight = DatumGetFloat8(values[1]);
	/* If the squares that were left out could matter, the highest weight errs on the safe side. */
	bool has_squares = !nulls[2] && highest * DBL_EPSILON > MIN_SQUARED_WEIGHT;

	return (WeightedCount){(double) DatumGetInt64(values[0]), weight,
	                       has_squares ? DatumGetFloat8(values[2]) / weight : highest};
}

static void
append_cell(CellReader *reader, const Cell *cell)
{
	Cells *cells = &reader->cells;

	if (cells->count == reader->capacity)
	{
		reader->capacity += reader->capacity / 2;
		cells->cells = work_resize(cells->cells, reader->capacity, sizeof(Cell));
	}
	cells->cells[cells->count++] = *cell;
	cells->people += (int64) cell->weighted.rows;
}

void
check_group_count(int groups)
{
	if (groups > max_combinations)
		ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
		        errmsg("groups has more than %d combinations of values", max_combinations),
		        errhint("Band the values, or raise envyfree.max_combinations."));
}

static void
read_cell(TupleTableSlot *row, void *context)
{
	CellReader *reader = context;
	const GroupRequest *request = reader->request;
	const Datum *values = row->tts_values;
	int prediction = reader->key_columns;
	int label = prediction + 1;
	int count = request->label ? label + 1 : label;
	int64 rows = DatumGetInt64(values[count]);
	Cell cell = {.label = NO_LABEL, .weighted = {(double) rows, (double) rows, 1}};

	if (row->tts_isnull[prediction])
		cell.weighted.rows = 0;
	else if (request->weight)
		cell.weighted = read_weights(reader, &values[count + 1], &row->tts_isnull[count + 1]);
	reader->cells.skipped += rows - (int64) cell.weighted.rows;
	if (cell.weighted.rows == 0)
		return;

	if (request_has_score(request))
		cell.score = read_score(
		    reader, values[request_keeps_scores(request) ? prediction : row->tts_nvalid - 1]);
	if (!request_keeps_scores(request))
		cell.prediction =
		    read_class(reader, &reader->predictions, request->prediction, values[prediction]);
	if (request->label && row->tts_isnull[label])
		reader->cells.unlabelled += (int64) cell.weighted.rows;
	else if (request->label)
		cell.label = read_class(reader, &reader->labels, request->label, values[label]);
	cell.combination = group_keys_add(reader->combinations, values, row->tts_isnull);
	if (!request->within)
		check_group_count(cell.combination + 1);
	append_cell(reader, &cell);
}

Cells
cells_read(const Source *source, const GroupRequest *request)
{
	CellReader reader = {.request = request,
	                     .key_columns = list_length(request->within) + list_length(request->groups),
	                     .capacity = 256,
	                     .combinations =
	                         group_keys_new(list_concat_copy(request->within, request->groups)),
	                     .predictions = dictionary_new(),
	                     .labels = dictionary_new()};
	Cells *cells = &reader.cells;

	cells->cells = WORK_ALLOC(Cell, reader.capacity);
	source_scan(source, &(SourceScan){.query = group_query(source, request),
	                                  .handle_row = read_cell,
	                                  .context = &reader});
	cells->combinations = group_keys_values(reader.combinations);
	cells->predictions = reader.predictions.words;
	cells->labels = reader.labels.words;
	if (request_keeps_scores(request))
		sort_by_score(cells->cells, cells->count);
	return *cells;
}
