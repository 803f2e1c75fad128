#include "core/ensemble/bounds.h"

#include <math.h>

#include "core/ensemble/vote.h"

#define ROUNDING 1e-12

/* The C-tandem bound needs a mean this far under 1/2. */
#define C_TANDEM_ROOM 1e-9

static void
merge_moments(Moments *moments, double count, Moments other, double other_count)
{
	if (count > 0 && other_count > 0)
	{
		double gap = other.sum * count - moments->sum * other_count;

		moments->deviations += gap * gap / (count * other_count * (count + other_count));
	}
	moments->deviations += other.deviations;
	moments->sum += other.sum;
	moments->squares += other.squares;
}

void
vote_totals_merge(VoteTotals *totals, const VoteTotals *other)
{
	double count = (double) totals->people;

	merge_moments(&totals->changing, count, other->changing, (double) other->people);
	merge_moments(&totals->margin_ratio, count, other->margin_ratio, (double) other->people);
	totals->people += other->people;
	totals->changed += other->changed;
	totals->margins += other->margins;
}

void
vote_totals_add(VoteTotals *totals, const int64_t *before, const int64_t *after,
                const uint64_t *shares, int members)
{
	Vote vote;
	uint64_t moved;
	double margin_ratio = 0;
	bool changed = false;

	vote_count(before, shares, members, &vote);
	shares_changed(before, after, shares, members, &moved);

	/* Weight that moves counts twice against the lead, and coming close enough is a tie. */
	if (moved > 0 && 2 * moved + TIED_SHARES >= vote.lead)
	{
		Vote perturbed;

		vote_count(after, shares, members, &perturbed);
		changed = perturbed.winner != vote.winner;
		margin_ratio = 0.5;
	}
	else if (moved > 0)
		margin_ratio = (double) moved / (double) vote.lead;

	double changing = (double) moved / (double) vote.total;

	vote_totals_merge(
	    totals, &(VoteTotals){.people = 1,
	                          .changed = changed,
	                          .margins = (double) vote.lead / (double) vote.total,
	                          .changing = {changing, changing * changing, 0},
	                          .margin_ratio = {margin_ratio, margin_ratio * margin_ratio, 0}});
}

/*
 * Markov's inequality on the value and its square, and Cantelli's, for the chance of 1/2 or more.
 */
static RiskBounds
bounds_from(Moments moments, double count)
{
	double room = 0.5 - moments.sum / count;
	double variance = moments.deviations / count;

	return (RiskBounds){2 * moments.sum / count, 4 * moments.squares / count,
	                    room > C_TANDEM_ROOM ? variance / (variance + room * room) : NAN};
}

RiskBounds
margin_bounds(const VoteTotals *totals)
{
	RiskBounds bounds = bounds_from(totals->margin_ratio, (double) totals->people);
	double risk = (double) totals->changed / (double) totals->people;

	/* Where the bound is tight, rounding must not take it under the risk. */
	if (bounds.c_tandem < risk && bounds.c_tandem > risk - C_TANDEM_ROOM)
		bounds.c_tandem = risk;
	return bounds;
}

RiskBounds
classic_bounds(const VoteTotals *totals)
{
	return bounds_from(totals->changing, (double) totals->people);
}

bool
bounds_hold(RiskBounds bounds, double risk)
{
	/* fmin() passes over a NaN. */
	return risk <= fmin(fmin(bounds.first_order, bounds.second_order), bounds.c_tandem) + ROUNDING;
}
