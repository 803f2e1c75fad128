#include "postgres.h"

#include "core/base/work.h"
#include "core/review/subgroups.h"
#include "core/stats/bands.h"
#include "model/numbers.h"
#include "pg/json.h"
#include "pg/settings.h"
#include "review/factor.h"
#include "review/worst.h"

#define NUMBER_BANDS 8
#define MAX_LEVELS 30

typedef struct WorstColumns
{
	int count;
	Factor *factors;
	Bands *bands;
	CodedColumn *coded;
	int8 *badness; /* of each cell: 0, 1, or -1 if the metric does not count it */
} WorstColumns;

static bool
read_columns(void *context, const Datum *values, const bool *nulls, double *numbers)
{
	WorstColumns *columns = context;

	for (int i = 0; i < columns->count; i++)
		numbers[i] = factor_read(&columns->factors[i], values[i], nulls[i]);
	return true;
}

static bool
is_error_rate(Metric metric)
{
	return metric == METRIC_FPR || metric == METRIC_FNR || metric == METRIC_FDR ||
	       metric == METRIC_FOR;
}

static int8 *
find_badness(const Counting *counting, Metric metric)
{
	int8 *badness = WORK_ALLOC(int8, counting->cells->count);

	for (size_t i = 0; i < counting->cells->count; i++)
	{
		int bit = 1 << counted_cell(counting, &counting->cells->cells[i], metric);

		badness[i] = (int8) (metric_whole(metric) & bit
		                         ? ((metric_part(metric) & bit) != 0) == is_error_rate(metric)
		                         : -1);
	}
	return badness;
}

/* One column's numbers at a time, to hold the memory down. */
static Bands
find_bands(const WorstColumns *columns, GroupRows *rows, int column)
{
	double *numbers = WORK_ALLOC(double, rows->count);
	size_t count = 0;

	for (GroupRow row = rows_rewind(rows); rows_next(rows, &row);)
		if (columns->badness[row.cell] >= 0 && !isnan(row.values[column]))
			numbers[count++] = row.values[column];

	Bands bands = bands_of(numbers, count, NUMBER_BANDS);

	work_free(numbers);
	return bands;
}

static uint8
code_of(WorstColumns *columns, int column, double token)
{
	CodedColumn *coded = &columns->coded[column];
	int code = isnan(token)        ? coded->levels
	           : coded->is_ordered ? band_of(&columns->bands[column], token)
	                               : factor_code(&columns->factors[column], token);

	coded->has_missing |= isnan(token) != 0;
	return code < 0 ? coded->levels + 1 : code;
}

static void
code_rows(WorstColumns *columns, GroupRows *rows, SubgroupSearch *search)
{
	uint8 *codes = work_alloc(rows->count, columns->count);
	uint8 *is_bad = WORK_ALLOC(uint8, rows->count);
	WeightedCount *weights =
	    rows->has_weights || rows->has_persons ? WORK_ALLOC(WeightedCount, rows->count) : NULL;

	for (int i = 0; i < columns->count; i++)
	{
		Factor *factor = &columns->factors[i];

		factor_finish(factor, MAX_LEVELS);
		if (!factor->is_categorical)
			columns->bands[i] = find_bands(columns, rows, i);
		columns->coded[i] = (CodedColumn){codes + i * rows->count,
		                                  factor->is_categorical ? list_length(factor->plain->names)
		                                                         : columns->bands[i].count,
		                                  !factor->is_categorical, .has_rare = factor->is_cut};
	}
	for (GroupRow row = rows_rewind(rows); rows_next(rows, &row);)
	{
		if (columns->badness[row.cell] < 0)
			continue;
		for (int i = 0; i < columns->count; i++)
			codes[i * rows->count + search->rows] = code_of(columns, i, row.values[i]);
		if (weights)
			weights[search->rows] = row.weighted;
		is_bad[search->rows++] = columns->badness[row.cell];
	}
	search->is_bad = is_bad;
	search->weights = weights;
	search->columns = columns->coded;
}

/* NULL for a missing value. */
static const char *
describe_condition(const WorstColumns *columns, const Condition *condition)
{
	const Bands *bands = &columns->bands[condition->column];
	const CodedColumn *coded = &columns->coded[condition->column];

	if (condition->first == coded->levels)
		return NULL;
	if (!coded->is_ordered)
		return list_nth(columns->factors[condition->column].plain->names, condition->first);

	const char *lowest = number_text(bands->lowest[condition->first]);
	const char *highest = number_text(bands->highest[condition->end - 1]);

	if (strcmp(lowest, highest) == 0)
		return lowest;
	if ((condition->first == 0) == (condition->end == bands->count))
		return psprintf("%s to %s", lowest, highest);
	return condition->first == 0 ? psprintf("<= %s", highest) : psprintf(">= %s", lowest);
}

static WorstSubgroup *
describe(const WorstColumns *columns, const Subgroup *subgroup, Rate overall, bool shows_bad)
{
	WorstSubgroup *worst = WORK_ALLOC(WorstSubgroup, 1);
	Range bad = subgroup->interval;
	JsonBuilder json = {};

	json_open_object(&json, NULL);
	for (const Condition *condition = subgroup->conditions;
	     condition < subgroup->conditions + subgroup->depth; condition++)
		json_add_text(&json, columns->factors[condition->column].plain->column->name,
		              describe_condition(columns, condition));
	json_close_object(&json);
	*worst =
	    (WorstSubgroup){json_finish(&json),
	                    (int64) rint(subgroup->rate.rows),
	                    rate_value(shows_bad ? subgroup->rate : rate_complement(subgroup->rate)),
	                    shows_bad ? bad : (Range){1 - bad.high, 1 - bad.low},
	                    rate_value(shows_bad ? overall : rate_complement(overall)),
	                    bad.low > rate_value(overall)};
	return worst;
}

List *
find_worst(const Source *source, WorstRequest *worst, GroupAudit *audit)
{
	GroupRequest *request = &worst->request;
	int count = list_length(worst->columns);
	WorstColumns columns = {count,
	                        factors_new(request->reading, worst->columns, worst->categorical),
	                        WORK_ALLOC(Bands, count), WORK_ALLOC(CodedColumn, count)};
	SubgroupSearch search = {.column_count = count,
	                         .depth = Min(worst->depth, count),
	                         .top = worst->top,
	                         .confidence = request->confidence};
	List *described = NIL;
	Subgroup *found;
	Rate overall;

	request->values = (RowValues){NIL, read_columns, &columns};
	for (int i = 0; i < count; i++)
		request->values.sql = lappend(request->values.sql, (char *) columns.factors[i].plain->sql);
	*audit = group_audit(source, request);
	columns.badness = find_badness(linitial(audit->countings), worst->metric);
	code_rows(&columns, audit->rows, &search);
	rows_end(audit->rows);
	search.min_people = audit->tables ? ((GroupTable *) linitial(audit->tables))->min_people : 1;
	if (subgroup_work(&search) > max_comparisons)
		ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
		        errmsg("the search needs %.2g steps, but envyfree.max_comparisons is %.2g",
		               subgroup_work(&search), max_comparisons),
		        errhint("Lower depth, or name fewer columns."));
	count = find_subgroups(&search, &found, &overall);
	for (int i = 0; i < count; i++)
		described = lappend(described,
		                    describe(&columns, &found[i], overall, is_error_rate(worst->metric)));
	return described;
}
