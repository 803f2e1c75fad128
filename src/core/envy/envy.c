#include "core/envy/envy.h"

#include <math.h>

static double
per_pair(const EnvyTotals *totals, double sum)
{
	return totals->people < 2 ? NAN : sum / (double) envy_pair_count(totals->people);
}

double
envy_rate(const EnvyTotals *totals)
{
	return per_pair(totals, (double) totals->envious_pairs);
}

double
envy_mean(const EnvyTotals *totals)
{
	return per_pair(totals, totals->envy_sum);
}

EnvyFigures
envy_figures(const EnvyTotals *totals)
{
	return (EnvyFigures){true, envy_trials(totals->people), envy_rate(totals), envy_mean(totals),
	                     totals->people < 2 ? NAN : totals->max_envy};
}

Range
envy_rate_bound(const EnvyTotals *totals, double confidence)
{
	return pair_rate_bound(envy_rate(totals), envy_trials(totals->people), confidence);
}

double
envy_people_for_margin(double margin, double confidence)
{
	return 2 * ceil(log(2 / (1 - confidence)) / (2 * margin * margin));
}
