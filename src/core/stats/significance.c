#include "core/stats/significance.h"

#include <math.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

/* Tables this close in log probability are equally likely, but for rounding. */
#define LOG_TIE 1e-7

/* The chance of drawing a number of white balls, up to the mode, that is at most this likely. */
static double
lower_tail(double log_chance, double white, double black, double drawn)
{
	double inside = fmax(0, drawn - black) - 1;
	double outside = floor((drawn + 1) * (white + 1) / (white + black + 2)) + 1;

	while (outside - inside > 1)
	{
		double middle = floor((inside + outside) / 2);

		if (dhyper(middle, white, black, drawn, 1) <= log_chance)
			inside = middle;
		else
			outside = middle;
	}
	return phyper(inside, white, black, drawn, 1, 0);
}

double
fisher_p_value(double successes_a, double trials_a, double successes_b, double trials_b)
{
	if (!(trials_a > 0 && trials_b > 0))
		return NAN;

	double successes = successes_a + successes_b;
	double failures = trials_a + trials_b - successes;
	double log_chance = dhyper(successes_a, successes, failures, trials_a, 1) + LOG_TIE;

	/* The tails overlap only when they reach the mode, and then they hold every table. */
	return fmin(1, lower_tail(log_chance, successes, failures, trials_a) +
	                   lower_tail(log_chance, failures, successes, trials_a));
}

double
pooled_z_p_value(double rate_a, double trials_a, double rate_b, double trials_b)
{
	double pooled = (rate_a * trials_a + rate_b * trials_b) / (trials_a + trials_b);

	return normal_p_value(rate_a - rate_b, pooled * (1 - pooled) * (1 / trials_a + 1 / trials_b));
}

double
normal_p_value(double difference, double variance)
{
	if (isnan(variance))
		return NAN;
	if (difference == 0)
		return 1;
	return variance > 0 ? 2 * pnorm(fabs(difference) / sqrt(variance), 0, 1, 0, 0) : NAN;
}

double
student_p_value(double difference, double variance, double freedom)
{
	if (!(variance > 0 && freedom > 0))
		return normal_p_value(difference, variance);
	return 2 * pt(fabs(difference) / sqrt(variance), freedom, 0, 0);
}
