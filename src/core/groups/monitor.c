#include "core/groups/monitor.h"

#include <math.h>

/* A clear breach is this far past the limit: 0.7 for a ratio of 0.8, and 0.15 for a gap of 0.1. */
#define CLEAR_RATIO_STEP 0.125
#define CLEAR_DIFFERENCE_STEP 0.5

#define MAX_WAY 0.75
#define RATE_MARGIN 1e-9

/* The odds for the limit stop at this multiple of a pass's, so that old periods soon stop counting.
 */
#define MAX_SURPLUS 4

typedef struct Bet
{
	double step;      /* in clear breaches; negative for the other side of the limit */
	double max_reach; /* the same in standard errors, so that large periods show small steps too */
	double share;     /* of alpha */
} Bet;

static const Bet bets_against[BREACH_SIZES] = {{1.0 / 3, 1.5, 0.1}, {1, 2.5, 0.8}, {4, 4, 0.1}};
static const Bet bet_for = {-1, 2.5};

/* A point on the line own = slope * other - offset, and the distance to a clear breach. */
typedef struct Boundary
{
	double slope;
	double own;
	double other;
	double clear_step;
} Boundary;

RatePair
pair_for_single_rate(double rate, double trials)
{
	return (RatePair){{0, 1, INFINITY}, {rate, 1, trials}};
}

static Boundary
boundary_at(const RatePair *usual, GapForm form, double parity)
{
	double slope = form == FORM_RATIO ? parity : 1;
	double offset = form == FORM_RATIO ? 0 : -parity;

	if (isinf(usual->own.trials))
		return (Boundary){slope, 0, offset, CLEAR_DIFFERENCE_STEP * fmin(offset, 1 - offset)};

	double other = (usual->own.part + usual->own.whole * offset + usual->other.part) /
	               (usual->own.whole * slope + usual->other.whole);

	other = offset + (1 - offset) *
	                     fmin(fmax((other - offset) / (1 - offset), RATE_MARGIN), 1 - RATE_MARGIN);
	return (Boundary){slope, slope * other - offset, other,
	                  form == FORM_RATIO ? CLEAR_RATIO_STEP * slope * other
	                                     : CLEAR_DIFFERENCE_STEP * offset};
}

/* Of the rate p + tilt p (1 - p) / trials against p. */
static double
log_likelihood_ratio(Rate seen, double p, double tilt)
{
	if (isinf(seen.trials))
		return 0;

	double rate = rate_value(seen);

	return seen.trials * (rate * log1p(tilt * (1 - p) / seen.trials) +
	                      (1 - rate) * log1p(-tilt * p / seen.trials));
}

/* Returns what the odds are multiplied by. */
static double
settle_bet(const Bet *bet, const Boundary *line, RatePair rates)
{
	double variance =
	    line->own * (1 - line->own) / rates.own.trials +
	    line->slope * line->slope * line->other * (1 - line->other) / rates.other.trials;
	double tilt =
	    fmin(fabs(bet->step) * line->clear_step / variance, bet->max_reach / sqrt(variance));

	/* The shares of the way to 0 or 1 that the two rates move for each unit of tilt. */
	double own_pace = (bet->step > 0 ? 1 - line->own : line->own) / rates.own.trials;
	double other_pace =
	    line->slope * (bet->step > 0 ? line->other : 1 - line->other) / rates.other.trials;

	tilt = copysign(fmin(tilt, MAX_WAY / fmax(own_pace, other_pace)), bet->step);
	return exp(log_likelihood_ratio(rates.own, line->own, -tilt) +
	           log_likelihood_ratio(rates.other, line->other, tilt * line->slope));
}

static void
add_counts(Rate *total, double fade, Rate rate)
{
	double trials = isinf(rate.trials) ? 1 : rate.trials;

	*total = (Rate){total->part * fade + rate_value(rate) * trials, total->whole * fade + trials,
	                rate.trials};
}

static void
add_pair(RatePair *total, double fade, RatePair rates)
{
	add_counts(&total->own, fade, rates.own);
	add_counts(&total->other, fade, rates.other);
}

static void
look_for_breach(Monitor *monitor, const MonitorRule *rule, Boundary limit, RatePair rates,
                int64_t period)
{
	Boundary line = limit;

	if (rule->by_significance)
	{
		line = boundary_at(&monitor->usual, rule->form, parity_even(rule->form));
		line.clear_step = limit.other - limit.own + limit.clear_step;
	}
	for (int size = 0; size < BREACH_SIZES && !monitor->is_failing; size++)
	{
		Evidence *evidence = &monitor->against[size];
		double *sum = &monitor->sums[size];
		double factor = settle_bet(&bets_against[size], &line, rates);
		double needed = rule->chances / rule->alpha;

		if (evidence->odds <= 1)
			*evidence = (Evidence){1, period};
		evidence->odds = fmin(evidence->odds * factor, needed);
		add_pair(&evidence->total, 1, rates);
		*sum = fmin((*sum + bets_against[size].share) * factor, needed);
		if (*sum < needed)
			continue;
		if (parity_value(evidence->total, rule->form) < rule->lowest_allowed)
			*monitor = (Monitor){monitor->usual, .is_failing = true, .alarm = *evidence};
		else
			*sum = evidence->odds = 0;
	}
}

void
monitor_add(Monitor *monitor, const MonitorRule *rule, RatePair rates, int64_t period)
{
	double needed = 2 / rule->alpha;

	add_pair(&monitor->usual, MONITOR_FADE, rates);

	Boundary limit = boundary_at(&monitor->usual, rule->form, rule->lowest_allowed);

	monitor->odds_for = fmin(fmax(1, monitor->odds_for) * settle_bet(&bet_for, &limit, rates),
	                         needed * MAX_SURPLUS);
	monitor->is_passing = monitor->odds_for >= needed;
	if (!monitor->is_failing)
		look_for_breach(monitor, rule, limit, rates, period);
	else if (!monitor->is_passing)
		add_pair(&monitor->alarm.total, 1, rates);
	else
		*monitor = (Monitor){monitor->usual, .odds_for = monitor->odds_for, .is_passing = true};
}

static bool
total_is_behind(RatePair total, const MonitorRule *rule, double confidence)
{
	double own = rate_value(total.own);
	double other = rate_value(total.other);

	return parity_value(total, rule->form) < rule->lowest_allowed &&
	       parity_interval(rule->form, own, binomial_interval(own, total.own.whole, confidence),
	                       other, binomial_interval(other, total.other.whole, confidence))
	               .high < parity_even(rule->form);
}

bool
monitor_is_behind(const Monitor *monitor, const MonitorRule *rule, double confidence)
{
	for (int size = 0; size < BREACH_SIZES; size++)
		if (monitor->against[size].odds > 1 &&
		    total_is_behind(monitor->against[size].total, rule, confidence))
			return true;
	return false;
}
