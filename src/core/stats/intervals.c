#include "core/stats/intervals.h"

#include <math.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

#define NEWTON_STEPS 100

static const Range undefined = {NAN, NAN};

/*
 * The q below `mean` with kl(mean, q) = budget, as its logarithm. The divergence is convex in
 * ln q, so Newton's method closes in from outside and never narrows the interval too far.
 */
static double
kl_log_lower_end(double mean, double budget)
{
	if (mean <= 0)
		return -INFINITY;
	if (mean >= 1)
		return -budget;

	/* Two starts that are known to lie outside: Pinsker's, and one that drops a positive term. */
	double log_mean = log(mean);
	double log_rest = log1p(-mean);
	double log_q = log_mean - (budget - (1 - mean) * log_rest) / mean;
	double pinsker = mean - sqrt(budget / 2);

	if (pinsker > 0)
		log_q = fmax(log_q, log(pinsker));
	for (int i = 0; i < NEWTON_STEPS; i++)
	{
		double q = exp(log_q);
		double excess = mean * (log_mean - log_q) + (1 - mean) * (log_rest - log1p(-q)) - budget;
		double step = excess * (1 - q) / (mean - q);

		if (!(step > 0 && isfinite(step)))
			break;
		log_q += step;
		/* Convergence is quadratic, so the next step would be lost in rounding. */
		if (step < 1e-8 * (log_mean - log_q))
			break;
	}
	return fmin(log_q, log_mean);
}

Range
kl_interval(double mean, double trials, double confidence)
{
	if (!(trials > 0) || isnan(mean))
		return undefined;

	double budget = log(2 / (1 - confidence)) / trials;

	return (Range){exp(kl_log_lower_end(mean, budget)), -expm1(kl_log_lower_end(1 - mean, budget))};
}

Range
clopper_pearson_interval(double successes, double trials, double confidence)
{
	if (!(trials > 0))
		return undefined;

	double tail = (1 - confidence) / 2;
	double failures = trials - successes;

	return (Range){successes > 0 ? qbeta(tail, successes, failures + 1, 1, 0) : 0,
	               failures > 0 ? qbeta(tail, successes + 1, failures, 0, 0) : 1};
}

Range
wilson_interval(double rate, double trials, double confidence)
{
	if (!(trials > 0) || isnan(rate))
		return undefined;

	double z = normal_critical_value(confidence);
	double prior = z * z / trials;
	double centre = (rate + prior / 2) / (1 + prior);
	double reach = sqrt(prior * rate * (1 - rate) + prior * prior / 4) / (1 + prior);

	return (Range){rate > 0 ? centre - reach : 0, rate < 1 ? centre + reach : 1};
}

double
normal_critical_value(double confidence)
{
	return qnorm((1 - confidence) / 2, 0, 1, 0, 0);
}
