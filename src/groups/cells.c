#include "postgres.h"

#include <float.h>

#include "fmgr.h"
#include "miscadmin.h"
#include "utils/float.h"

#include "core/base/work.h"
#include "groups/cells.h"
#include "groups/query.h"
#include "pg/scan.h"
#include "pg/settings.h"

#define ST_SORT sort_by_score
#define ST_ELEMENT_TYPE Cell
#define ST_COMPARE(a, b) (((a)->score > (b)->score) - ((a)->score < (b)->score))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

#define ST_SORT sort_by_person
#define ST_ELEMENT_TYPE PersonCell
#define ST_COMPARE(a, b) (((a)->person > (b)->person) - ((a)->person < (b)->person))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Up to here a double holds every count. */
#define MAX_COUNTED 9e15

typedef struct CellReader
{
	const GroupRequest *request;
	Cells cells;
	size_t capacity;
	int losses; /* in use */
	int loss_capacity;
	int64 unknown_scores;
	int64 unknown_weights;
} CellReader;

/* Numbers are classes only if they are whole, and predictions other than 0 and 1 only on request.
 */
static void
check_not_scores(const GroupRequest *request, const Categories *classes)
{
	const SourceColumn *column = classes->column;
	bool is_label = column == request->label;
	ListCell *cell;

	if (!classes->are_numbers || classes->kind == READ_AS_EXACT_CLASSES)
		return;
	foreach (cell, classes->sorted)
	{
		const char *value = skip_spaces(category_name(lfirst(cell)));
		ClassName name = class_name_of(value);
		bool is_whole = isfinite(name.number) && !class_is_fraction(&name);

		if (is_label && !is_whole)
			ereport(
			    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			    errmsg("label must hold classes, but column \"%s\" has %s", column->name, value),
			    errhint("Pass a SELECT that turns it into a boolean or a class."));
		if (is_label || name.truth != NO_TRUTH ||
		    (is_whole && (request->positive || request->favorable || request->multiclass)))
			continue;
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("prediction column \"%s\" looks like a score, and needs a threshold",
		               column->name),
		        errdetail("It has the value %s.", value),
		        is_whole ? errhint("Pass threshold or above_median for scores, and positive or "
		                           "multiclass for classes.")
		                 : errhint("Pass threshold or above_median."));
	}
}

static void
finish_classes(const GroupRequest *request, Categories *classes)
{
	if (!classes)
		return;
	categories_finish(classes);
	check_not_scores(request, classes);
}

/* The number of the class, or NO_LABEL if it is unknown. */
static int16
read_class(const CellReader *reader, Categories *classes, const TupleTableSlot *row, int position,
           int64 rows)
{
	const Spelling *spelling =
	    categories_add(classes, row->tts_values[position], row->tts_isnull[position], rows);

	if (unlikely(!spelling))
	{
		finish_classes(reader->request, classes);
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("%s column \"%s\" has more than %d classes", classes->column->argument,
		               classes->column->name, MAX_OUTCOMES),
		        errhint("Pass a SELECT that merges classes, or use a threshold for a score."));
	}
	return (int16) (spelling->category ? spelling->category->number : NO_LABEL);
}

/* False if it is unknown. */
static bool
read_prediction(CellReader *reader, Cell *cell, const TupleTableSlot *row, int position, int64 rows)
{
	static const double bucket_scores[] = {
	    [BUCKET_BELOW] = -INFINITY, [BUCKET_SELECTED] = INFINITY, [BUCKET_NAN] = NAN};
	Datum value = row->tts_values[position];

	if (reader->cells.predictions)
	{
		cell->prediction = read_class(reader, reader->cells.predictions, row, position, rows);
		return cell->prediction != NO_LABEL;
	}
	if (row->tts_isnull[position])
		return false;
	cell->score = request_keeps_scores(reader->request) ? DatumGetFloat8(value)
	                                                    : bucket_scores[DatumGetInt32(value)];
	reader->unknown_scores += isnan(cell->score) ? rows : 0;
	return !isnan(cell->score);
}

/* From the weights' sum, the sum of their squares, the lowest and the highest. */
static WeightedCount
read_weights(const CellReader *reader, int64 rows, const Datum *values, const bool *nulls)
{
	const char *name = reader->request->weight->name;
	double lowest = DatumGetFloat8(values[2]);
	double highest = DatumGetFloat8(values[3]);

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

	double weight = DatumGetFloat8(values[0]);
	/* If the squares that were left out could matter, the highest weight errs on the safe side. */
	bool has_squares = !nulls[1] && highest * DBL_EPSILON > MIN_SQUARED_WEIGHT;

	return (WeightedCount){(double) rows, weight,
	                       has_squares ? DatumGetFloat8(values[1]) / weight : highest};
}

static void
append_cell(CellReader *reader, const Cell *cell, int64 person)
{
	Cells *cells = &reader->cells;

	if (cells->count == reader->capacity)
	{
		reader->capacity += reader->capacity / 2;
		cells->cells = work_resize(cells->cells, reader->capacity, sizeof(Cell));
		if (cells->by_person)
			cells->by_person = work_resize(cells->by_person, reader->capacity, sizeof(PersonCell));
	}
	if (cells->by_person)
		cells->by_person[cells->count] = (PersonCell){*cell, person};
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

static int64
read_rows(const CellReader *reader, Datum value, bool is_null)
{
	const SourceColumn *column = reader->request->count;

	if (!column)
		return DatumGetInt64(value);
	if (is_null || !isfinite(DatumGetFloat8(value)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("count must be a whole number, 0 or more, in every row of column \"%s\"",
		               column->name),
		        errhint("Use coalesce() where a missing count means 0, and weight for fractions."));
	if (DatumGetFloat8(value) + (double) (reader->cells.people + reader->cells.skipped) >
	    MAX_COUNTED)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
		        errmsg("count column \"%s\" adds up to more than %g", column->name, MAX_COUNTED));
	return (int64) DatumGetFloat8(value);
}

static int
read_combination(CellReader *reader, const TupleTableSlot *row, int64 rows)
{
	Cells *cells = &reader->cells;
	int combination = grouping_add(cells->combinations, row->tts_values, row->tts_isnull, rows);

	if (combination < reader->losses)
		return combination;
	if (!reader->request->within && !reader->request->period)
		check_group_count(combination + 1);
	if (reader->losses == reader->loss_capacity)
	{
		reader->loss_capacity += reader->loss_capacity / 2;
		cells->losses = work_resize(cells->losses, reader->loss_capacity, sizeof(Loss));
	}
	cells->losses[reader->losses++] = (Loss){0};
	return combination;
}

static void
read_cell(TupleTableSlot *row, void *context)
{
	CellReader *reader = context;
	const GroupRequest *request = reader->request;
	Cells *cells = &reader->cells;
	const Datum *values = row->tts_values;
	const bool *nulls = row->tts_isnull;
	int prediction = cells->combinations->width;
	int label = prediction + 1;
	int person = label + (request->label != NULL);
	int has_weight = person + (request->person != NULL);
	int count = has_weight + (request->weight != NULL);
	int64 rows = read_rows(reader, values[count], nulls[count]);

	if (rows == 0)
		return;

	Cell cell = {.combination = read_combination(reader, row, rows),
	             .label = NO_LABEL,
	             .weighted = {(double) rows, (double) rows, 1}};
	Loss *loss = &cells->losses[cell.combination];
	bool is_weighted = request->weight && !nulls[has_weight] && DatumGetBool(values[has_weight]);

	if (request->weight && !is_weighted && !nulls[has_weight])
		reader->unknown_weights += rows;
	if ((request->weight && !is_weighted) || (request->person && nulls[person]) ||
	    !read_prediction(reader, &cell, row, prediction, rows))
	{
		loss->skipped += (double) rows;
		loss->skipped_weight += is_weighted ? fmax(0, DatumGetFloat8(values[count + 1])) : 0;
		cells->skipped += rows;
		return;
	}
	if (is_weighted)
	{
		cell.weighted = read_weights(reader, rows, &values[count + 1], &nulls[count + 1]);
		loss->weightless += cell.weighted.weight == 0 ? (double) rows
		                    : nulls[count + 5]        ? 0
		                                              : DatumGetFloat8(values[count + 5]);
	}
	if (request->label)
		cell.label = read_class(reader, cells->labels, row, label, rows);
	if (request->label && cell.label == NO_LABEL)
		cells->unlabelled += rows;
	append_cell(reader, &cell, request->person ? DatumGetInt64(values[person]) : 0);
}

/* Beside predictions that are numbers or booleans, even multiclass has no spellings to keep apart.
 */
static Categories *
classes_new(const GroupRequest *request, const SourceColumn *column)
{
	bool is_exact =
	    request->multiclass && column_has_words(request->prediction) && column_has_words(column);

	return categories_new(request->reading, column,
	                      is_exact ? READ_AS_EXACT_CLASSES : READ_AS_CLASSES, MAX_OUTCOMES);
}

Cells
cells_read(const Source *source, const GroupRequest *request)
{
	CellReader reader = {.request = request, .capacity = 256, .loss_capacity = 256};
	Cells *cells = &reader.cells;

	cells->cells = WORK_ALLOC(Cell, reader.capacity);
	cells->losses = WORK_ALLOC(Loss, reader.loss_capacity);
	if (request->person)
		cells->by_person = WORK_ALLOC(PersonCell, reader.capacity);
	cells->combinations =
	    grouping_new(request->reading, list_concat_copy(request_strata(request), request->groups));
	if (!request_has_score(request))
		cells->predictions = classes_new(request, request->prediction);
	if (request->label)
		cells->labels = classes_new(request, request->label);
	source_scan(source, &(SourceScan){.query = group_query(source, request, sizeof(Cell)),
	                                  .handle_row = read_cell,
	                                  .context = &reader});
	grouping_finish(cells->combinations);
	finish_classes(request, cells->predictions);
	finish_classes(request, cells->labels);
	reading_note_unknown(request->reading, request->prediction->name, reader.unknown_scores, NULL);
	if (request->weight)
		reading_note_unknown(request->reading, request->weight->name, reader.unknown_weights, NULL);
	if (request_keeps_scores(request))
		sort_by_score(cells->cells, cells->count);
	if (request->person)
		sort_by_person(cells->by_person, cells->count);
	return *cells;
}
