#include "core/stats/intervals.h"

#include <math.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

#define NEWTON_STEPS 100
#define MAX_EXACT_COUNT 30
#define REMEMBERED_INTERVALS 4096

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

/* Small strata ask for the same few counts again and again, and qbeta() takes microseconds. */
static Range
remembered_exact_interval(double successes, double trials, double confidence)
{
	static struct
	{
		double successes;
		double trials;
		double confidence;
		Range interval;
	} remembered[REMEMBERED_INTERVALS];
	double whole = rint(successes);

	if (fabs(successes - whole) < 1e-9)
		successes = whole;

	int slot =
	    (int) fmod(trials * MAX_EXACT_COUNT + whole + confidence * 1e7, REMEMBERED_INTERVALS);

	if (remembered[slot].successes != successes || remembered[slot].trials != trials ||
	    remembered[slot].confidence != confidence)
	{
		remembered[slot].interval = clopper_pearson_interval(successes, trials, confidence);
		remembered[slot].successes = successes;
		remembered[slot].trials = trials;
		remembered[slot].confidence = confidence;
	}
	return remembered[slot].interval;
}

/* The p with x - side / 2 - n p - (1 - 2 p) (z^2 - 1) / 6 = side z sqrt(n p (1 - p)). */
static double
corrected_score_end(double successes, double trials, double z, int side)
{
	double skew = (z * z - 1) / 6;
	double rate = (successes - side * 0.5 - skew) / (trials - 2 * skew);
	double prior = z * z * trials / (trials - 2 * skew) / (trials - 2 * skew);

	return (rate + prior / 2 - side * sqrt(prior * rate * (1 - rate) + prior * prior / 4)) /
	       (1 + prior);
}

Range
binomial_interval(double rate, double trials, double confidence)
{
	if (!(trials > 0) || isnan(rate))
		return undefined;
	if (rate > 0.5)
	{
		Range failures = binomial_interval(1 - rate, trials, confidence);

		return (Range){1 - failures.high, 1 - failures.low};
	}
	if (rate * trials < MAX_EXACT_COUNT)
		return remembered_exact_interval(rate * trials, trials, confidence);

	double z = normal_critical_value(confidence);

	return (Range){corrected_score_end(rate * trials, trials, z, 1),
	               corrected_score_end(rate * trials, trials, z, -1)};
}

Range
mean_interval(double mean, double variance, Range leverage, double confidence)
{
	double z = normal_critical_value(confidence);
	Range shift = {z * z * leverage.low / 2, z * z * leverage.high / 2};

	return (Range){mean - shift.low - hypot(z * sqrt(variance), shift.low),
	               mean + shift.high + hypot(z * sqrt(variance), shift.high)};
}

double
student_discount(double people)
{
	if (!(people > 1.5))
		return 0;

	double ratio = normal_critical_value(DEFAULT_CONFIDENCE) /
	               student_critical_value(DEFAULT_CONFIDENCE, people - 1);

	return ratio * ratio * (people - 1) / people;
}

double
student_critical_value(double confidence, double freedom)
{
	return qt((1 - confidence) / 2, freedom, 0, 0);
}

double
normal_critical_value(double confidence)
{
	return qnorm((1 - confidence) / 2, 0, 1, 0, 0);
}

Range
pair_rate_bound(double rate, double trials, double confidence)
{
	double risk = fmin(1 - confidence, 0.49);
	Range hoeffding = kl_interval(rate, trials, 1 - 2 * risk);

	if (isnan(hoeffding.high))
		return hoeffding;
	return (Range){
	    fmax(hoeffding.low,
	         clopper_pearson_interval(floor(rate * trials), trials, 1 - 2 * risk / M_E).low),
	    fmin(hoeffding.high,
	         clopper_pearson_interval(ceil(rate * trials), trials, 1 - 2 * risk / M_E).high)};
}
