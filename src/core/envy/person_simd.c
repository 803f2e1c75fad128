#include "core/envy/person.h"

#include "core/base/cpu.h"

CPU_INLINE void
person_fill_body(double *restrict person, const double *restrict utility, Expectation own,
                 int outcomes)
{
	for (int y = 0; y < outcomes; y++)
		person[y] = utility[y] - own.utility;
	person[outcomes] = envy_slack(utility, outcomes, own.size);
}

CPU_DISPATCH(person_fill, (double *person, const double *utility, Expectation own, int outcomes),
             (person, utility, own, outcomes))

CPU_INLINE void
outcome_envy_add_body(const OutcomeEnvy *envy, const double *restrict utility, int outcomes,
                      double own, double magnitude, double tolerance)
{
	int64_t *restrict enviers = envy->enviers;
	double *restrict sum = envy->sum;
	double *restrict max = envy->max;
	double rounding = envy_rounding(fabs(own), outcomes);
	double surely = envy_threshold(tolerance, ENVY_SLACK * magnitude + rounding);
	int64_t doubtful = 0;

#pragma GCC ivdep
	for (int y = 0; y < outcomes; y++)
	{
		double gain = utility[y] - own;

		enviers[y] += gain > surely;
		doubtful += (gain > tolerance) - (gain > surely);
		sum[y] += gain > 0 ? gain : 0;
		max[y] = gain > max[y] ? gain : max[y];
	}
	if (doubtful == 0)
		return;

	/* Finding the person's own slack takes as long as all the rest, and seldom matters. */
	double threshold = envy_threshold(tolerance, envy_slack(utility, outcomes, fabs(own)));

	for (int y = 0; y < outcomes; y++)
		enviers[y] += (utility[y] - own > threshold) - (utility[y] - own > surely);
}

CPU_DISPATCH(outcome_envy_add,
             (const OutcomeEnvy *envy, const double *utility, int outcomes, double own,
              double magnitude, double tolerance),
             (envy, utility, outcomes, own, magnitude, tolerance))
