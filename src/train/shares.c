#include "postgres.h"

#include "utils/builtins.h"

#include "pg/arguments.h"
#include "pg/hints.h"
#include "train/shares.h"

static double
read_share(const JsonbValue *value, const char *key, double fallback)
{
	if (value->type == jbvNull)
		return fallback;
	if (value->type != jbvNumeric)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("options.%s must be a number, or an array or object of numbers", key));
	return check_range(DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow,
	                                                      PointerGetDatum(value->val.numeric))),
	                   psprintf("options.%s", key), 0, 1);
}

/* An object's keys are the outcomes' names, or else their numbers. */
static void
read_named(const Options *options, const char *key, List *names, int outcomes, double *bounds)
{
	const char **known = palloc0((outcomes + 1) * sizeof(char *));
	Options section;

	for (int y = 0; y < outcomes; y++)
		known[y] = names ? list_nth(names, y) : psprintf("%d", y + 1);
	options_section(options, key, known, &section);
	for (int y = 0; y < outcomes; y++)
		bounds[y] = options_number(&section, known[y], bounds[y], 0, 1);
}

static void
read_bounds(const Options *options, const char *key, List *names, int outcomes, double *bounds)
{
	JsonbValue *value = options_find(options, key);
	JsonbContainer *list = value && value->type == jbvBinary ? value->val.binary.data : NULL;

	if (list && JsonContainerIsObject(list))
	{
		read_named(options, key, names, outcomes, bounds);
		return;
	}
	if (list && (int) JsonContainerSize(list) != outcomes)
		ereport(
		    ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
		    errmsg("options.%s must have an element for each of the %d outcomes", key, outcomes),
		    errhint("Write null for no bound."));
	for (int y = 0; value && y < outcomes; y++)
		bounds[y] =
		    read_share(list ? getIthJsonbValueFromContainer(list, y) : value, key, bounds[y]);
}

static const char *
outcome_name(List *names, int outcome)
{
	return names ? quoted_name(list_nth(names, outcome)) : psprintf("%d", outcome + 1);
}

ShareBounds *
shares_read(const Options *options, int outcomes, List *names)
{
	if (!options_find(options, "min_share") && !options_find(options, "max_share"))
		return NULL;
	if (outcomes > MAX_BOUNDED_OUTCOMES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("shares can be bounded for at most %d outcomes", MAX_BOUNDED_OUTCOMES));

	ShareBounds *bounds = palloc0(sizeof(ShareBounds));

	bounds->outcomes = outcomes;
	for (int y = 0; y < outcomes; y++)
		bounds->most[y] = 1;
	read_bounds(options, "min_share", names, outcomes, bounds->least);
	read_bounds(options, "max_share", names, outcomes, bounds->most);
	for (int y = 0; y < outcomes; y++)
		if (bounds->least[y] > bounds->most[y])
			ereport(
			    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			    errmsg("outcome %s has a min_share above its max_share", outcome_name(names, y)));
	return bounds;
}

void
shares_write(JsonBuilder *json, const ShareBounds *bounds)
{
	if (!bounds)
		return;
	json_add_numbers(json, "min_share", bounds->least, bounds->outcomes);
	json_add_numbers(json, "max_share", bounds->most, bounds->outcomes);
}

void
shares_check(const ShareBounds *bounds, const double *shares, double slack, List *names)
{
	int worst = worst_missed_outcome(bounds, shares);
	bool is_over = shares[worst] > bounds->most[worst];

	if (share_miss(bounds, shares, worst) > slack)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("the bounds on shares cannot be met: at the nearest, outcome %s has %.4g "
		               "against its %s of %g",
		               outcome_name(names, worst), shares[worst],
		               is_over ? "max_share" : "min_share",
		               is_over ? bounds->most[worst] : bounds->least[worst]),
		        errhint("Loosen the bounds, or let more people be eligible. In ef_assign envy can "
		                "be what is in the way: give a tolerance."));
}
