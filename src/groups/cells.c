#include "postgres.h"

#include <float.h>

#include "fmgr.h"
#include "miscadmin.h"
#include "utils/float.h"

#include "core/base/work.h"
#include "groups/cells.h"
#include "groups/chances.h"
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

	/* If rows are kept. */
	Dictionary cell_numbers;
	double *numbers;    /* of the latest row */
	Datum *memberships; /* the names of the groups */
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

	if (!reader->request->prediction)
		return true;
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
}

/* The same for cells that differ at most in their people. `side` tells scores apart. */
static inline int
cell_number(Dictionary *numbers, const Cell *cell, int side)
{
	uint64 key = (uint64) cell->combination << 32 | (uint32) (cell->prediction + side) << 16 |
	             (uint16) cell->label;

	return dictionary_add(numbers, (const char *) &key, sizeof(key));
}

static inline int
merge_cell(CellReader *reader, const Cell *cell)
{
	int number = cell_number(&reader->cell_numbers, cell, cell->score > 0);

	if (number == (int) reader->cells.count)
		append_cell(reader, cell, 0);
	else
		weighted_add(&reader->cells.cells[number].weighted, &cell->weighted);
	return number;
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
read_combination(CellReader *reader, const Datum *values, const bool *nulls, int64 rows)
{
	Cells *cells = &reader->cells;
	int combination = grouping_add(cells->combinations, values, nulls, rows);

	if (combination < reader->losses)
		return combination;
	if (!reader->request->within && !reader->request->period)
		check_group_count(combination + 1);
	if (reader->losses == reader->loss_capacity)
	{
		reader->loss_capacity += reader->loss_capacity / 2;
		cells->losses = work_resize(cells->losses, reader->loss_capacity, sizeof(Loss));
	}
	cells->losses[reader->losses++] = (Loss){};
	return combination;
}

/* One row of the query. It is lost if `loss` has skipped rows. */
typedef struct ReadCell
{
	Cell cell;
	Loss loss;
	int64 person;
} ReadCell;

/* Gives a share of the row to its combination. Returns its cell's number, if rows are kept. */
static inline int
place_cell(CellReader *reader, const ReadCell *read, int combination, double share)
{
	Loss *loss = &reader->cells.losses[combination];
	Cell cell = read->cell;

	loss->skipped += share * read->loss.skipped;
	loss->skipped_weight += share * read->loss.skipped_weight;
	loss->weightless += share * read->loss.weightless;
	if (read->loss.skipped > 0)
		return -1;
	cell.combination = combination;
	cell.weighted.rows *= share;
	cell.weighted.weight *= share;
	if (reader->cells.rows)
		return merge_cell(reader, &cell);
	append_cell(reader, &cell, read->person);
	return -1;
}

/* Any of the row's cells tells its stratum and its classes, so this returns the last. */
static int
place_memberships(CellReader *reader, const ReadCell *read, TupleTableSlot *row, int first,
                  int64 rows)
{
	const GroupRequest *request = reader->request;
	int attribute = reader->cells.combinations->width - 1;
	double *chances = reader->numbers + list_length(request->values.sql);
	Datum *values =
	    memcpy(palloc((attribute + 1) * sizeof(Datum)), row->tts_values, attribute * sizeof(Datum));
	bool *nulls = memcpy(palloc0(attribute + 1), row->tts_isnull, attribute);
	int cell = -1;

	if (!chances_read(request, row->tts_values + first, row->tts_isnull + first, chances))
		return place_cell(reader, read,
		                  read_combination(reader, row->tts_values, row->tts_isnull, rows), 1);
	for (int i = 0; i < chance_count(request); i++)
		if (chances[i] > 0)
		{
			values[attribute] = reader->memberships[i];
			cell =
			    place_cell(reader, read, read_combination(reader, values, nulls, rows), chances[i]);
			rows = 0;
		}
	return cell;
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
	int label = prediction + (request->prediction != NULL);
	int person = label + (request->label != NULL);
	int has_weight = person + (request->person != NULL);
	int count = has_weight + (request->weight != NULL);
	int more = count + (request->weight ? 6 : 1);
	int64 rows = read_rows(reader, values[count], nulls[count]);

	if (rows == 0)
		return;

	ReadCell read = {{.label = NO_LABEL, .weighted = {(double) rows, (double) rows, 1}},
	                 .person = request->person ? DatumGetInt64(values[person]) : 0};
	bool is_weighted = request->weight && !nulls[has_weight] && DatumGetBool(values[has_weight]);

	if (request->weight && !is_weighted && !nulls[has_weight])
		reader->unknown_weights += rows;
	if ((request->weight && !is_weighted) || (request->person && nulls[person]) ||
	    !read_prediction(reader, &read.cell, row, prediction, rows) ||
	    (request->values.read && !request->values.read(request->values.context, values + more,
	                                                   nulls + more, reader->numbers)))
	{
		read.loss =
		    (Loss){(double) rows, is_weighted ? fmax(0, DatumGetFloat8(values[count + 1])) : 0};
		cells->skipped += rows;
	}
	else
	{
		if (is_weighted)
		{
			read.cell.weighted = read_weights(reader, rows, &values[count + 1], &nulls[count + 1]);
			read.loss.weightless = read.cell.weighted.weight == 0 ? (double) rows
			                       : nulls[count + 5] ? 0
			                                          : DatumGetFloat8(values[count + 5]);
		}
		if (request->label)
			read.cell.label = read_class(reader, cells->labels, row, label, rows);
		if (request->label && read.cell.label == NO_LABEL)
			cells->unlabelled += rows;
		cells->people += rows;
	}

	int cell =
	    request->membership
	        ? place_memberships(reader, &read, row, more + list_length(request->values.sql), rows)
	        : place_cell(reader, &read, read_combination(reader, values, nulls, rows), 1);

	if (cell >= 0)
		rows_add(cells->rows, cell, &read.cell.weighted, read.person, reader->numbers);
}

/* Beside predictions that are numbers or booleans, even multiclass has no spellings to keep apart.
 */
static Categories *
classes_new(const GroupRequest *request, const SourceColumn *column)
{
	bool is_exact = request->multiclass && request->prediction &&
	                column_has_words(request->prediction) && column_has_words(column);

	return categories_new(request->reading, column,
	                      is_exact ? READ_AS_EXACT_CLASSES : READ_AS_CLASSES, MAX_OUTCOMES);
}

static void
begin_rows(CellReader *reader)
{
	const GroupRequest *request = reader->request;
	const Grouping *combinations = reader->cells.combinations;
	int width = list_length(request->values.sql) + chance_count(request);

	reader->cells.rows =
	    rows_begin(width, request->weight || request->count, request->person != NULL);
	reader->cell_numbers = dictionary_new();
	reader->numbers = WORK_ALLOC(double, width);
	if (request->membership)
		reader->memberships = chances_list(request, combinations->columns[combinations->width - 1]);
}

Cells
cells_read(const Source *source, const GroupRequest *request)
{
	CellReader reader = {.request = request, .capacity = 256, .loss_capacity = 256};
	Cells *cells = &reader.cells;

	cells->cells = WORK_ALLOC(Cell, reader.capacity);
	cells->losses = WORK_ALLOC(Loss, reader.loss_capacity);
	if (request->person && !request_keeps_rows(request))
		cells->by_person = WORK_ALLOC(PersonCell, reader.capacity);
	cells->combinations =
	    grouping_new(request->reading, list_concat_copy(request_strata(request), request->groups));
	if (request_keeps_rows(request))
		begin_rows(&reader);
	if (request->prediction && !request_has_score(request))
		cells->predictions = classes_new(request, request->prediction);
	if (request->label)
		cells->labels = classes_new(request, request->label);
	source_scan(source, &(SourceScan){.query = group_query(source, request, sizeof(Cell)),
	                                  .handle_row = read_cell,
	                                  .context = &reader});
	grouping_finish(cells->combinations);
	finish_classes(request, cells->predictions);
	finish_classes(request, cells->labels);
	if (request->prediction)
		reading_note_unknown(request->reading, request->prediction->name, reader.unknown_scores,
		                     NULL);
	if (request->weight)
		reading_note_unknown(request->reading, request->weight->name, reader.unknown_weights, NULL);
	if (request_keeps_scores(request))
		sort_by_score(cells->cells, cells->count);
	if (cells->by_person)
		sort_by_person(cells->by_person, cells->count);
	return *cells;
}

void
cells_coarsen(Cells *cells, const double *cutoffs, int count)
{
	Dictionary numbers = dictionary_new();
	size_t kept = 0;
	int side = 0;

	if (cells->by_person)
		return;
	for (size_t i = 0; i < cells->count; i++)
	{
		Cell cell = cells->cells[i];

		while (side < count && cell.score >= cutoffs[side])
			side++;

		size_t number = cell_number(&numbers, &cell, side);

		work_check_interrupts();
		if (number == kept)
			cells->cells[kept++] = cell;
		else
			weighted_add(&cells->cells[number].weighted, &cell.weighted);
	}
	cells->count = kept;
}
