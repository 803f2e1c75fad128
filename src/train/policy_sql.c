/* fit_ef_policy and ef_frontier: the trainer's door for a source with plain columns. */
#include "postgres.h"

#include <math.h>

#include "utils/lsyscache.h"

#include "pg/arguments.h"
#include "pg/eligible.h"
#include "pg/job.h"
#include "train/frontier.h"
#include "train/table.h"

enum
{
	ARG_UTILITY = 2,
	ARG_LOSS,
	ARG_ELIGIBLE
};

static TableField *
add_vector(FitTable *table, const SourceColumn *column)
{
	if (!type_is_array(column->type))
		reject_column_type(column, "an array of numbers");
	return table_add_field(table, column);
}

static FitData
read_table(FunctionCallInfo fcinfo, const char *const *keys, FitOptions *options)
{
	Options given = table_options(fcinfo, keys);
	FitTable *table = table_begin(fcinfo, &given);
	const Source *source = table->source;
	const char *schema = table->reading->schema;
	SourceColumn *eligible = argument_optional_column(fcinfo, ARG_ELIGIBLE, "eligible", source);
	TableField *utility = add_vector(
	    table, eligible_utility_column(argument_column(fcinfo, ARG_UTILITY, "utility", source),
	                                   eligible, schema));
	TableField *loss =
	    add_vector(table, eligible_loss_column(argument_column(fcinfo, ARG_LOSS, "loss", source),
	                                           eligible, schema));

	*options = fit_options_read(&given, eligible != NULL);
	loss->allows_gaps = eligible != NULL;
	table->keeps_copies = options->copies_are_people;
	table->samples_persons = true;
	table_read(table);
	vector_check_length(&(Vector){.length = loss->width}, "loss", utility->width, "utility has");
	fit_options_take_shape(options, &given, table->people.features, utility->width);

	FitData data = {table->people,     {table->weight_at, table->person_at},
	                table->categories, eligible != NULL,
	                table->counts,     table_details(table)};

	data.people.outcomes = utility->width;
	data.details.outcomes = options->names.outcomes;
	return data;
}

PG_FUNCTION_INFO_V1(fit_ef_policy);
Datum
fit_ef_policy(PG_FUNCTION_ARGS)
{
	static const char *const keys[] = {FIT_KEYS, GOAL_KEYS, TABLE_KEYS, NULL};
	Job job = job_begin();
	FitOptions options;
	FitData data = read_table(fcinfo, keys, &options);

	return job_end_with(&job, fit_model(&data, &options));
}

PG_FUNCTION_INFO_V1(ef_frontier);
Datum
ef_frontier(PG_FUNCTION_ARGS)
{
	static const char *const keys[] = {FIT_KEYS, TABLE_KEYS, NULL};
	ResultBuilder result;

	result_begin_set(&result, fcinfo);

	Job job = job_begin();
	FitOptions options;
	FitData data = read_table(fcinfo, keys, &options);

	options.goal.lambda = NAN;
	write_frontier(&result, &data, &options);
	job_end(&job);
	return (Datum) 0;
}
