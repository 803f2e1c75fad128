#include "postgres.h"

#include "utils/builtins.h"
#include "utils/float.h"

#include "core/base/work.h"
#include "groups/chances.h"

/* For probabilities that were rounded, as for lotteries. */
#define ROUNDING (0.02 + 1e-6)

Datum *
chances_list(const GroupRequest *request, Categories *attribute)
{
	int columns = list_length(request->chances);
	Datum *names = WORK_ALLOC(Datum, columns + 1);

	for (int i = 0; i <= columns; i++)
	{
		const char *name =
		    i < columns ? ((SourceColumn *) list_nth(request->chances, i))->name : "(rest)";

		names[i] = CStringGetTextDatum(name);
		if (categories_list(attribute, names[i])->category->number != i)
			ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
			        errmsg("groups has two columns whose names read as \"%s\"", name));
	}
	return names;
}

bool
chances_read(const GroupRequest *request, const Datum *values, const bool *nulls, double *chances)
{
	int columns = list_length(request->chances);
	double sum = 0;

	for (int i = 0; i < columns; i++)
	{
		sum += chances[i] = nulls[i] ? NAN : DatumGetFloat8(values[i]);
		if (unlikely(chances[i] < 0 || chances[i] > 1 + ROUNDING))
			ereport(
			    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			    errmsg("with membership, groups must hold probabilities, but column \"%s\" has %s",
			           ((SourceColumn *) list_nth(request->chances, i))->name,
			           float8out_internal(chances[i])),
			    errhint(
			        "Divide percentages by 100, and list codes for a missing value in unknown."));
	}
	if (unlikely(sum > 1 + ROUNDING))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("with membership, a row's probabilities must add up to at most 1, but some "
		               "add up to %g",
		               sum),
		        errhint("Audit one attribute at a time."));

	/* One column says only who is in its group, so there even a small rest is real. */
	bool is_whole = sum >= (columns > 1 ? 1 - ROUNDING : 1);

	for (int i = 0; i < columns && is_whole; i++)
		chances[i] /= sum;
	chances[columns] = is_whole ? 0 : 1 - sum;
	if (isnan(sum))
		chances[0] = NAN;
	return !isnan(sum);
}
