#include "core/groups/rate_gaps.h"

#include <float.h>
#include <math.h>

#include "core/base/work.h"

static const Parity no_parity = {NAN, {NAN, NAN}};
static const Gap no_gap = {{NAN, {NAN, NAN}}, NO_GROUP, NO_GROUP};

/* What the groups' own intervals say, before any two are compared. */
typedef struct Field
{
	int could_be_highest; /* these two are not the benchmark */
	int surely_highest;
	bool *can_differ; /* whether any outcome at all would set the group apart */
	double strict_confidence;
} Field;

void
rate_table_pairs(const RateTable *table, int other, RatePair *pairs)
{
	if (table->pair_with)
		table->pair_with(table, other, pairs);
	else
		for (int i = 0; i < table->count; i++)
			pairs[i] = (RatePair){table->rates[i], table->rates[other]};
}

int
rate_table_count(const RateTable *table, GroupRole least)
{
	int count = 0;

	for (int i = 0; i < table->count; i++)
		count += table->roles[i] >= least;
	return count;
}

static int
benchmark_rank(const RateTable *table, int group)
{
	return (int) table->roles[group] + (table->roles[group] == ROLE_FULL &&
	                                    table->rates[group].rows >= table->min_benchmark_rows);
}

static int
best_treated(const RateTable *table)
{
	int best = NO_GROUP;

	for (int i = 0; i < table->count; i++)
	{
		if (table->roles[i] < ROLE_SMALL)
			continue;

		int lead = best == NO_GROUP ? 1 : benchmark_rank(table, i) - benchmark_rank(table, best);

		if (lead > 0 || (lead == 0 && rate_difference(table->rates[i], table->rates[best]) > 0))
			best = i;
	}
	return best;
}

/* Groups that can differ do so from each other if both count in full, or else from those that do.
 */
static double
strict_confidence(const Standings *standings, const bool *can_differ)
{
	const RateTable *table = standings->table;
	double full = 0;
	double small = 0;

	for (int i = 0; i < table->count; i++)
		if (can_differ[i] && table->roles[i] >= ROLE_SMALL)
			*(table->roles[i] >= standings->least_full ? &full : &small) += 1;

	double pairs = table->has_reference ? full + small - 1 : full * (full - 1) / 2 + full * small;

	/* It must not round up to certainty. */
	return 1 - fmax((1 - table->confidence) / fmax(1, pairs) / table->families, DBL_EPSILON);
}

static Field
survey(const Standings *standings)
{
	const RateTable *table = standings->table;
	Field field = {NO_GROUP, NO_GROUP, WORK_ALLOC(bool, table->count)};
	double log_tail = log((1 - table->confidence) / 2);
	Range others = {-1, -1}; /* the highest ends, but for the benchmark's */
	double highest_low = 0;
	double lowest_high = 1;

	for (int i = 0; i < table->count; i++)
	{
		if (table->roles[i] < ROLE_SMALL)
			continue;

		Range own = rate_interval(table->rates[i], table->confidence);

		highest_low = fmax(highest_low, own.low);
		lowest_high = fmin(lowest_high, own.high);
		if (table->has_reference || i == standings->benchmark ||
		    table->roles[i] < standings->least_full)
			continue;
		field.could_be_highest = own.high > others.high ? i : field.could_be_highest;
		field.surely_highest = own.low > others.low ? i : field.surely_highest;
		others = (Range){fmax(others.low, own.low), fmax(others.high, own.high)};
	}
	for (int i = 0; i < table->count; i++)
	{
		double trials = table->rates[i].trials;
		bool can_lead = table->roles[i] >= standings->least_full || table->is_two_sided ||
		                i == standings->benchmark;

		field.can_differ[i] =
		    table->roles[i] != ROLE_NONE &&
		    (trials >= MIN_GROUP_PEOPLE || trials * log1p(-highest_low) <= log_tail ||
		     (can_lead && trials * log(lowest_high) <= log_tail));
	}
	field.strict_confidence = strict_confidence(standings, field.can_differ);
	return field;
}

/* The intervals of a pair's two rates. */
typedef struct PairIntervals
{
	Range own;
	Range other;
} PairIntervals;

static PairIntervals
pair_intervals(RatePair rates, double confidence)
{
	return (PairIntervals){rate_interval(rates.own, confidence),
	                       rate_interval(rates.other, confidence)};
}

/* Lowers the ends of a group's intervals to those of one pair. `strict` is NULL if it shows
 * nothing. */
static void
lower_ends(Standing *standing, RatePair rates, PairIntervals plain, const PairIntervals *strict)
{
	double own = rate_value(rates.own);
	double other = rate_value(rates.other);

	for (GapForm form = 0; form < FORM_COUNT; form++)
	{
		Range *interval = &standing->parity[form].interval;

		interval->low =
		    fmin(interval->low, parity_interval(form, own, plain.own, other, plain.other).low);
		if (strict)
			interval->high = fmin(
			    interval->high, parity_interval(form, own, strict->own, other, strict->other).high);
	}
}

static void
compare_with(Standings *standings, const Field *field, int other, RatePair *pairs)
{
	const RateTable *table = standings->table;

	rate_table_pairs(table, other, pairs);
	for (int i = 0; i < table->count; i++)
	{
		Standing *standing = &standings->groups[i];

		work_check_interrupts();
		if (other == standings->benchmark)
			standing->rates = pairs[i];
		if (table->roles[i] == ROLE_NONE || i == other)
			continue;

		bool can_show = field->can_differ[i] && field->can_differ[other];
		PairIntervals plain = pair_intervals(pairs[i], table->confidence);
		PairIntervals strict =
		    can_show ? pair_intervals(pairs[i], field->strict_confidence) : plain;

		lower_ends(standing, pairs[i], plain, can_show ? &strict : NULL);
		if (table->is_two_sided)
			lower_ends(standing, pair_reversed(pairs[i]), (PairIntervals){plain.other, plain.own},
			           can_show ? &(PairIntervals){strict.other, strict.own} : NULL);
	}
}

static bool
is_reversed(const RateTable *table, RatePair rates)
{
	return table->is_two_sided && rate_difference(rates.own, rates.other) > 0;
}

static void
finish_standing(const Standings *standings, int group, GapForm form)
{
	const RateTable *table = standings->table;
	Standing *standing = &standings->groups[group];
	Parity *parity = &standing->parity[form];
	double even = parity_even(form);
	double value = parity_value(is_reversed(table, standing->rates) ? pair_reversed(standing->rates)
	                                                                : standing->rates,
	                            form);

	/* Nobody can be ahead of the highest. */
	if (group == standings->benchmark || table->is_two_sided ||
	    (!table->has_reference && value <= even))
		parity->interval.high = fmin(parity->interval.high, even);
	if (isnan(value) || table->roles[group] == ROLE_NONE)
		*parity = no_parity;
	else
		*parity = (Parity){value,
		                   {fmin(parity->interval.low, value), fmax(parity->interval.high, value)}};
}

Standings
standings_of(const RateTable *table)
{
	Standings standings = {table, table->has_reference ? table->reference : best_treated(table),
	                       rate_table_count(table, ROLE_FULL) >= 2 ? ROLE_FULL : ROLE_SMALL};

	if (standings.benchmark == NO_GROUP || table->roles[standings.benchmark] == ROLE_NONE)
		return (Standings){table, NO_GROUP, standings.least_full};

	Field field = survey(&standings);
	RatePair *pairs = WORK_ALLOC(RatePair, table->count);

	standings.groups = WORK_ALLOC(Standing, table->count);
	for (int i = 0; i < table->count; i++)
		for (GapForm form = 0; form < FORM_COUNT; form++)
			standings.groups[i].parity[form].interval =
			    (Range){INFINITY, form == FORM_RATIO ? INFINITY : 1};
	compare_with(&standings, &field, standings.benchmark, pairs);
	if (field.could_be_highest != NO_GROUP)
		compare_with(&standings, &field, field.could_be_highest, pairs);
	if (field.surely_highest != field.could_be_highest)
		compare_with(&standings, &field, field.surely_highest, pairs);
	for (int i = 0; i < table->count; i++)
		for (GapForm form = 0; form < FORM_COUNT; form++)
			finish_standing(&standings, i, form);
	return standings;
}

bool
standing_is_behind(const Standings *standings, int group, GapForm form, double lowest_allowed)
{
	Parity parity = standings->groups[group].parity[form];

	return parity.value < lowest_allowed && parity.interval.high < parity_even(form);
}

Gap
standings_gap(const Standings *standings, GapForm form, double lowest_allowed)
{
	const RateTable *table = standings->table;
	int benchmark = standings->benchmark;
	Gap gap = no_gap;

	for (int i = 0; benchmark != NO_GROUP && i < table->count; i++)
	{
		const Standing *standing = &standings->groups[i];
		Parity parity = standing->parity[form];
		Range *interval = &gap.parity.interval;

		if (table->roles[i] < standings->least_full &&
		    !standing_is_behind(standings, i, form, lowest_allowed))
			continue;

		/* A group that shares no stratum with the benchmark could stand anywhere. */
		interval->low =
		    fmin(interval->low, rate_is_defined(standing->rates.own) ? parity.interval.low
		                                                             : parity_even(form) - 1);
		if (i == benchmark || !rate_is_defined(standing->rates.own))
			continue;
		if (table->roles[i] != ROLE_EXCLUDED)
			interval->high = fmin(interval->high, parity.interval.high);

		/* A small group can be ahead of a benchmark that was not chosen, which is then the lowest.
		 */
		bool is_ahead = is_reversed(table, standing->rates) ||
		                (!table->has_reference &&
		                 rate_difference(standing->rates.own, standing->rates.other) > 0);

		if (is_ahead)
		{
			parity.value = parity_value(pair_reversed(standing->rates), form);
			*interval =
			    (Range){fmin(interval->low, parity.value), fmin(interval->high, parity_even(form))};
		}
		if (parity.value > gap.parity.value || (isnan(parity.value) && !isnan(gap.parity.value)))
			continue;
		gap.parity.value = parity.value;
		if (is_ahead)
			gap = (Gap){gap.parity, benchmark, i, pair_reversed(standing->rates)};
		else
			gap = (Gap){gap.parity, i, benchmark, standing->rates};
	}
	if (isnan(gap.parity.value))
		gap.parity = no_parity;
	else if (isnan(gap.parity.interval.high))
		gap.parity.interval.high = parity_even(form);
	return gap;
}

Gap
gap_worse(const Gap *a, const Gap *b)
{
	if (a->lowest == NO_GROUP || b->lowest == NO_GROUP)
		return no_gap;

	Gap worse = b->parity.value < a->parity.value || isnan(a->parity.value) ? *b : *a;

	worse.parity.interval = (Range){fmin(a->parity.interval.low, b->parity.interval.low),
	                                fmin(a->parity.interval.high, b->parity.interval.high)};
	return worse;
}
