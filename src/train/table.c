#include "postgres.h"

#include <math.h>

#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "core/base/limits.h"
#include "core/boost/bins.h"
#include "core/base/random.h"
#include "core/train/split.h"
#include "model/numbers.h"
#include "pg/arguments.h"
#include "pg/json.h"
#include "pg/scan.h"
#include "train/table.h"

typedef struct TableScan
{
	FitTable *table;
	MemoryContext memory;
	Sample *sample;
	double *row;
	int64 skipped;
} TableScan;

Options
table_options(FunctionCallInfo fcinfo, const char *const *keys)
{
	Datum options = argument_required(fcinfo, argument_position(fcinfo, "options"), "options");

	return options_open(&DatumGetJsonbP(options)->root, "options", keys);
}

FitTable *
table_begin(FunctionCallInfo fcinfo, const Options *options)
{
	int weight = argument_position(fcinfo, "weight");
	FitTable *table = WORK_ALLOC(FitTable, 1);
	const Source *source = source_open(argument_text(fcinfo, 0, "source"));
	List *features = source_columns(
	    source, argument_names(fcinfo, argument_position(fcinfo, "features"), "features", true),
	    "features");
	ListCell *cell;

	*table = (FitTable){source,
	                    reading_begin(fcinfo, argument_position(fcinfo, "unknown")),
	                    .weight = argument_optional_column(fcinfo, weight, "weight", source),
	                    .person = argument_optional_column(fcinfo, weight + 1, "person", source),
	                    .categorical = source_columns(source, options_names(options, "categorical"),
	                                                  "options.categorical"),
	                    .seed = options_integer(options, "seed", 0, PG_INT64_MIN, PG_INT64_MAX),
	                    .max_rows = (int) options_integer(options, "max_rows", DEFAULT_MAX_ROWS, 1,
	                                                      SAMPLE_MAX_ROWS),
	                    .keeps_copies = true};
	model_check_shape(MODEL_FOREST, 1, 1, list_length(features));
	foreach (cell, features)
		table->features = lappend(table->features, plain_column_new(table->reading, lfirst(cell)));
	foreach (cell, table->categorical)
		if (column_position(features, ((SourceColumn *) lfirst(cell))->name) < 0)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			        errmsg("options.categorical has \"%s\", which is not among features",
			               ((SourceColumn *) lfirst(cell))->name));
	if (table->weight)
		table->weight = reading_numbers(table->reading, table->weight, "a number");
	return table;
}

TableField *
table_add_attribute(FitTable *table, const SourceColumn *column)
{
	TableField *field = WORK_ALLOC(TableField, 1);

	*field = (TableField){column, plain_column_new(table->reading, column)};
	table->fields = lappend(table->fields, field);
	return field;
}

TableField *
table_add_field(FitTable *table, const SourceColumn *column)
{
	for (int i = 0; i < list_length(table->features); i++)
		if (((PlainColumn *) list_nth(table->features, i))->column->position == column->position)
			ereport(
			    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			    errmsg("%s column \"%s\" is also among features", column->argument, column->name),
			    errhint("Leave it out of them."));
	if (!type_is_array(column->type))
		return table_add_attribute(table, column);
	table->fields = lappend(table->fields, WORK_ALLOC(TableField, 1));
	((TableField *) llast(table->fields))->column = column;
	return llast(table->fields);
}

static char *
table_query(const FitTable *table)
{
	StringInfoData query;
	ListCell *cell;

	initStringInfo(&query);
	appendStringInfo(&query, "SELECT %s, %s",
	                 table->weight ? column_as_float(table->weight) : "1::pg_catalog.float8",
	                 !table->person ? "NULL::pg_catalog.text" : column_as_text(table->person));
	foreach (cell, table->fields)
	{
		const TableField *field = lfirst(cell);

		appendStringInfo(&query, ", %s",
		                 field->plain ? field->plain->sql : column_as_vector(field->column));
	}
	foreach (cell, table->features)
		appendStringInfo(&query, ", %s", ((PlainColumn *) lfirst(cell))->sql);
	appendStringInfo(&query, " FROM %s", table->source->sql);
	return query.data;
}

/* The first usable row says how long the arrays are. */
static void
start_sample(TableScan *scan, TupleTableSlot *row)
{
	FitTable *table = scan->table;
	int features = list_length(table->features);
	int length = features;
	ListCell *cell;

	foreach (cell, table->fields)
	{
		TableField *field = lfirst(cell);
		Vector vector = {.length = 1};

		if (!field->plain)
			vector_read_with_gaps(&vector, row->tts_values[2 + foreach_current_index(cell)],
			                      field->column->argument);
		vector_check_max_length(&vector, field->column->argument, MAX_OUTCOMES);
		field->first = length;
		field->width = vector.length;
		length += field->width;
	}
	table->weight_at = length;
	table->person_at = length + 1;

	MemoryContext caller = MemoryContextSwitchTo(scan->memory);

	scan->row = WORK_ALLOC(double, length + 2);
	scan->sample = sample_start(&(Sample){}, (FitShape){features, 0, "", length + 2 - features},
	                            table->max_rows, table->seed);
	MemoryContextSwitchTo(caller);
}

/* False if it is missing. */
static bool
read_field(const TableField *field, Datum value, double *row)
{
	const char *name = field->column->argument;
	Vector vector;
	int gaps = 0;

	if (field->plain)
		return !isnan(row[field->first] = plain_column_token(field->plain, value, false));
	vector_read_with_gaps(&vector, value, name);
	vector_check_length(&vector, name, field->width, "earlier rows have");
	for (int i = 0; i < field->width; i++)
	{
		row[field->first + i] = vector.values[i];
		gaps += isnan(vector.values[i]) != 0;
		if (unlikely(fabs(vector.values[i]) > MAX_FIT_NUMBER))
			ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			        errmsg("%s has %s, but a fit takes numbers up to 1e100", name,
			               number_text(vector.values[i])));
	}
	if (gaps > 0 && gaps < field->width && !field->allows_gaps)
		reject_null_element(name);
	return gaps < field->width;
}

/* A person without a name is one of a kind. */
static double
person_token(Datum name, bool is_null)
{
	const char *folded = is_null ? "" : fold_spelling(TextDatumGetCString(name));

	return is_unknown(&(UnknownWords){}, folded)
	           ? NAN
	           : hash_to_unit(hash_key(folded, strlen(folded), 0));
}

static bool
read_row(TableScan *scan, TupleTableSlot *row)
{
	FitTable *table = scan->table;
	int first_feature = 2 + list_length(table->fields);
	double weight = row->tts_isnull[0] ? NAN : DatumGetFloat8(row->tts_values[0]);

	if (unlikely(weight < 0 || weight > MAX_FIT_NUMBER))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("weight must be from 0 to 1e100, but column \"%s\" has %s",
		               table->weight->name, number_text(weight)));
	if (!(weight > 0) || memchr(row->tts_isnull + 2, true, list_length(table->fields)))
		return false;
	if (unlikely(!scan->sample))
		start_sample(scan, row);
	for (int i = 0; i < list_length(table->fields); i++)
		if (!read_field(list_nth(table->fields, i), row->tts_values[2 + i], scan->row))
			return false;
	for (int i = 0; i < list_length(table->features); i++)
		scan->row[i] =
		    plain_column_token(list_nth(table->features, i), row->tts_values[first_feature + i],
		                       row->tts_isnull[first_feature + i]);
	scan->row[table->weight_at] = weight;
	scan->row[table->person_at] =
	    table->person ? person_token(row->tts_values[1], row->tts_isnull[1]) : NAN;
	return true;
}

static void
add_row(TupleTableSlot *row, void *context)
{
	TableScan *scan = context;

	if (!read_row(scan, row))
	{
		scan->skipped++;
		return;
	}
	MemoryContextSwitchTo(scan->memory);
	scan->sample =
	    sample_add(scan->sample, scan->row,
	               scan->table->samples_persons ? scan->row[scan->table->person_at] : NAN);
}

/* Copies of a row share its numbers in the sample, but each must be encoded just once. */
static People
own_rows(FitTable *table, const Sample *sample)
{
	People people = sample_draw(sample, table->keeps_copies, &table->counts);
	size_t length = sample_row_length(sample);
	double *rows = work_alloc(people.count, length * sizeof(double));

	for (int i = 0; i < people.count; i++)
	{
		work_check_interrupts();
		people.rows[i] = memcpy(rows + i * length, people.rows[i], length * sizeof(double));
	}
	return people;
}

static void
encode_features(FitTable *table)
{
	ListCell *cell;

	table->categories = WORK_ALLOC(int, list_length(table->features));
	foreach (cell, table->features)
	{
		PlainColumn *plain = lfirst(cell);

		plain_column_finish(plain);
		if (!plain->has_words && column_position(table->categorical, plain->column->name) < 0)
			continue;
		if (!plain_column_encode(plain, &table->people, foreach_current_index(cell),
		                         MAX_BINNED_CATEGORIES, NIL))
			ereport(
			    NOTICE,
			    errmsg("\"%s\" keeps its %d commonest categories, and the others count as missing",
			           plain->column->name, MAX_BINNED_CATEGORIES));
		table->categories[foreach_current_index(cell)] = list_length(plain->names);
	}
}

void
table_read(FitTable *table)
{
	TableScan scan = {table, AllocSetContextCreate(CurrentMemoryContext, "envyfree sample",
	                                               ALLOCSET_DEFAULT_SIZES)};
	ListCell *cell;

	source_scan(
	    table->source,
	    &(SourceScan){.query = table_query(table), .handle_row = add_row, .context = &scan});
	notice_skipped(scan.skipped);
	if (!scan.sample || scan.sample->used == 0)
		ereport(ERROR, errcode(ERRCODE_NO_DATA_FOUND),
		        errmsg("source has no usable rows to fit to"));
	scan.sample->skipped = scan.skipped;
	table->people = own_rows(table, scan.sample);
	notice_copies(table->counts.copies);
	MemoryContextDelete(scan.memory);
	if (table->person)
		group_by_person(&table->people, table->person_at, table->seed);
	encode_features(table);
	foreach (cell, table->fields)
		if (((TableField *) lfirst(cell))->plain)
			plain_column_finish(((TableField *) lfirst(cell))->plain);
	reading_notify(table->reading);
}

List *
table_encode(FitTable *table, const TableField *field, int most, List *listed)
{
	if (!plain_column_encode(field->plain, &table->people, field->first, most, listed))
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("%s column \"%s\" has more than %d different values",
		               field->column->argument, field->column->name, most));
	return field->plain->names;
}

int
table_hold_out(const FitTable *table, int wanted)
{
	int held = person_boundary(&table->people, table->person_at, wanted);

	if (held == table->people.count)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("person has too few different values to hold any out"));
	return held;
}

WeightedCount *
table_weights(const FitTable *table)
{
	const People *people = &table->people;
	WeightedCount *weights = WORK_ALLOC(WeightedCount, people->count);
	double mean = 0;

	for (int i = 0; i < people->count; i++)
		mean += people->rows[i][table->weight_at];
	mean /= people->count;
	for (int first = 0, end; first < people->count; first = end)
	{
		double own = 0;

		end = person_boundary(people, table->person_at, first + 1);
		for (int i = first; i < end; i++)
			own += people->rows[i][table->weight_at] / mean;
		for (int i = first; i < end; i++)
			weights[i] = (WeightedCount){1, people->rows[i][table->weight_at] / mean, own};
	}
	return weights;
}

ModelDetails
table_details(const FitTable *table)
{
	ModelDetails details = {};
	JsonBuilder json = {};
	ListCell *cell;

	json_open_object(&json, NULL);
	foreach (cell, table->features)
	{
		const PlainColumn *plain = lfirst(cell);

		details.feature_names = lappend(details.feature_names, (char *) plain->column->name);
		if (plain->names == NIL)
			continue;
		json_open_array(&json, plain->column->name);
		for (int code = 0; code < list_length(plain->names); code++)
			json_add_text(&json, NULL, list_nth(plain->names, code));
		json_close_array(&json);
	}
	json_close_object(&json);
	details.categories = json_finish(&json);
	return details;
}
