#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "core/base/limits.h"
#include "pg/eligible.h"
#include "pg/vector.h"

const bool *
eligible_read(Datum datum, int outcomes, const char *other)
{
	ArrayType *array = DatumGetArrayTypeP(datum);

	if (ARR_NDIM(array) > 1)
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
		        errmsg("eligible must be a one-dimensional array"));
	vector_check_length(&(Vector){.length = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array))},
	                    "eligible", outcomes, other);
	if (array_contains_nulls(array))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
		        errmsg("eligible has a NULL element"),
		        errhint("Say what an unknown answer means, as in (age >= 18) IS TRUE."));
	return memchr(ARR_DATA_PTR(array), true, outcomes) ? (const bool *) ARR_DATA_PTR(array) : NULL;
}

/* Of the arguments (values, eligible). A barred outcome's value may be NULL. */
static Datum
replace_barred(FunctionCallInfo fcinfo, const char *name, bool by_worst)
{
	double replaced[MAX_OUTCOMES];
	double worst = NAN;
	Vector vector;

	if (array_is_all_null(PG_GETARG_ARRAYTYPE_P(0)))
		PG_RETURN_NULL();
	vector_read_with_gaps(&vector, PG_GETARG_DATUM(0), name);
	vector_check_max_length(&vector, name, MAX_OUTCOMES);

	const bool *eligible =
	    eligible_read(PG_GETARG_DATUM(1), vector.length, by_worst ? "utility has" : "loss has");

	if (!eligible)
		PG_RETURN_NULL();
	for (int y = 0; y < vector.length; y++)
		if (eligible[y] && isnan(vector.values[y]))
			reject_null_element(name);
		else if (eligible[y] && by_worst)
			worst = fmin(worst, vector.values[y]);
	for (int y = 0; y < vector.length; y++)
		replaced[y] = eligible[y] ? vector.values[y] : worst;
	PG_RETURN_POINTER(vector_to_array_with_gaps(replaced, vector.length));
}

PG_FUNCTION_INFO_V1(eligible_utility);
Datum
eligible_utility(PG_FUNCTION_ARGS)
{
	return replace_barred(fcinfo, "utility", true);
}

PG_FUNCTION_INFO_V1(envyfree_eligible_loss);
Datum
envyfree_eligible_loss(PG_FUNCTION_ARGS)
{
	return replace_barred(fcinfo, "loss", false);
}

char *
eligible_sql(const SourceColumn *eligible)
{
	Oid element = get_element_type(eligible->type);

	if (element != BOOLOID && element != TEXTOID && !type_is_integer(element))
		reject_column_type(eligible, "an array of booleans");
	return psprintf("%s%s::pg_catalog.bool[]", eligible->sql,
	                type_is_integer(element) ? "::pg_catalog.int4[]" : "");
}

static SourceColumn *
through(const char *function, SourceColumn *values, const SourceColumn *eligible,
        const char *schema)
{
	if (!eligible)
		return values;

	SourceColumn *column = memcpy(palloc(sizeof(SourceColumn)), values, sizeof(SourceColumn));

	column->sql = psprintf("%s.%s(%s, %s)", schema, function, column_as_vector(values),
	                       eligible_sql(eligible));
	column->type = FLOAT8ARRAYOID;
	return column;
}

SourceColumn *
eligible_utility_column(SourceColumn *utility, const SourceColumn *eligible, const char *schema)
{
	return through("eligible_utility", utility, eligible, schema);
}

SourceColumn *
eligible_loss_column(SourceColumn *loss, const SourceColumn *eligible, const char *schema)
{
	return through("envyfree_eligible_loss", loss, eligible, schema);
}
