/* envyfree_number(), with which our own queries read a text column as numbers. */
#include "postgres.h"

#include "utils/builtins.h"

#include "pg/arguments.h"
#include "pg/hints.h"
#include "reading/class_reader.h"

enum
{
	ARG_VALUE,
	ARG_UNKNOWN,
	ARG_NAME
};

/* It gives NaN for an unknown value, so that those can be counted apart from NULLs. */
PG_FUNCTION_INFO_V1(envyfree_number);
Datum
envyfree_number(PG_FUNCTION_ARGS)
{
	const UnknownWords *unknown = &class_reader_of_call(fcinfo, ARG_UNKNOWN)->unknown;
	const char *value = argument_optional_text(fcinfo, ARG_VALUE);
	double number;

	if (!value)
		PG_RETURN_NULL();

	bool is_number = parse_number(value, &number);

	if ((!is_number || unknown->has_numbers) && is_unknown_class(unknown, value))
		PG_RETURN_FLOAT8(NAN);
	if (!is_number)
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
		        errmsg("%s must hold numbers, but has %s", argument_text(fcinfo, ARG_NAME, "name"),
		               quoted_name(value)),
		        errhint("If that stands for a missing value, make it NULL or list it in unknown."));
	PG_RETURN_FLOAT8(number);
}
