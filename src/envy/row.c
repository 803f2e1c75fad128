#include "postgres.h"

#include <math.h>

#include "utils/float.h"

#include "envy/row.h"
#include "pg/settings.h"

/* People store rounded probabilities. The rest allows for a sum of 0.98 held as real. */
#define LOTTERY_SUM_LEEWAY (0.02 + 1e-6)

/* Sums of envy over any number of pairs stay finite below this. */
#define MAX_UTILITY 1e260

/* Below this, differences that rounding hides are those of tiny utilities, as a softmax gives. */
#define HUGE_EXPECTATION 1e9

/* That is a hundredth of the finest step among a person's utilities. */
#define MAX_ROUNDING_IN_SLACKS (0.01 / SLACK_PER_STEP)

void
check_utility(const Vector *utility, int outcomes)
{
	if (unlikely(utility->length != outcomes))
	{
		if (outcomes > 0)
			vector_check_length(utility, "utility", outcomes, "earlier rows have");
		vector_check_max_length(utility, "utility", MAX_OUTCOMES);
	}
	if (unlikely(utility->magnitude > MAX_UTILITY))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
		        errmsg("utility of size %s is too large to add up",
		               float8out_internal(utility->magnitude)),
		        errhint("Scale the utilities to at most %g.", MAX_UTILITY));
}

int
read_outcome(int64 outcome, int outcomes)
{
	if (unlikely(outcome < 1 || outcome > outcomes))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("allocation is outcome %lld, but utility has outcomes 1 to %d",
		               (long long) outcome, outcomes),
		        errhint("Outcomes are numbered from 1, by their position in the array."));
	return (int) outcome - 1;
}

/* A small chance of a huge utility would leave the rest of a lottery to rounding, unnoticed. */
static pg_noinline void
check_precision(const Vector *utility, const Vector *lottery, double own_size)
{
	int possible = 0;

	for (int y = 0; y < lottery->length; y++)
		possible += lottery->values[y] > 0;
	if (possible > 1 &&
	    envy_rounding(own_size, utility->length) >
	        MAX_ROUNDING_IN_SLACKS * utility_slack(utility->values, utility->length))
		ereport(
		    ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
		    errmsg("utility of size %s is too large beside the others to compare lotteries that "
		           "can give it",
		           float8out_internal(utility->magnitude)),
		    errhint("Use one that is at most a billion times the differences among the others."));
}

Expectation
check_lottery(const Vector *lottery, const Vector *utility)
{
	double total;

	vector_check_length(lottery, "allocation", utility->length, "utility has");
	vector_check_not_negative(lottery, "allocation");

	Expectation own =
	    lottery_expectation(utility->values, lottery->values, utility->length, &total);

	if (unlikely(fabs(total - 1) > LOTTERY_SUM_LEEWAY))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("allocation must sum to 1, but sums to %g", total),
		        errhint("A lottery has a probability for each outcome; it may be off by 0.02."));
	if (unlikely(own.size > HUGE_EXPECTATION))
		check_precision(utility, lottery, own.size);
	return own;
}

void
check_comparisons(int64 people, int distinct_lotteries)
{
	if (unlikely((double) people * distinct_lotteries > max_comparisons))
		ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
		        errmsg("the audit needs more than %g comparisons", max_comparisons),
		        errdetail("It has already read %lld people, with %d distinct lotteries.",
		                  (long long) people, distinct_lotteries),
		        errhint("Raise envyfree.max_comparisons, or audit a sample with TABLESAMPLE."));
}
