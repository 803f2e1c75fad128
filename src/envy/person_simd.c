#include "envy/person.h"

#include "base/cpu.h"

CPU_INLINE void
person_fill_body(double *restrict person, const double *restrict utility, double own,
                 double magnitude, int outcomes)
{
	for (int y = 0; y < outcomes; y++)
		person[y] = utility[y] - own;
	person[outcomes] = magnitude;
}

CPU_DISPATCH(person_fill,
             (double *person, const double *utility, double own, double magnitude, int outcomes),
             (person, utility, own, magnitude, outcomes))

CPU_INLINE void
outcome_envy_add_body(const OutcomeEnvy *envy, const double *restrict utility, int outcomes,
                      double own, double threshold)
{
	int64_t *restrict enviers = envy->enviers;
	double *restrict sum = envy->sum;
	double *restrict max = envy->max;

#pragma GCC ivdep
	for (int y = 0; y < outcomes; y++)
	{
		double gain = utility[y] - own;

		enviers[y] += gain > threshold;
		sum[y] += gain > 0 ? gain : 0;
		max[y] = gain > max[y] ? gain : max[y];
	}
}

CPU_DISPATCH(outcome_envy_add,
             (const OutcomeEnvy *envy, const double *utility, int outcomes, double own,
              double threshold),
             (envy, utility, outcomes, own, threshold))
