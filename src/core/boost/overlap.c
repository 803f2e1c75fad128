#include "core/boost/overlap.h"

#include <math.h>

#include "core/base/work.h"

/* A kind of person is a fiftieth of everyone or more, and enough that 20 should have been shown it.
 */
#define MIN_KIND_SHARE 0.02
#define MIN_EXPECTED 20

/* Of the rate at which everyone is shown it. */
#define RARE_SHARE 0.1

Blindspot
find_blindspot(const BinnedRows *rows, const double *targets)
{
	Gradient *gradients = WORK_ALLOC(Gradient, rows->count);
	int count = 0;
	int shown = 0;

	for (; count < rows->count && (shown < 2 * MIN_EXPECTED / MIN_KIND_SHARE || count == shown);
	     count++)
		shown += !isnan(targets[count]);

	double rate = (double) shown / count;
	Grower grower = grower_new(
	    rows, OVERLAP_LEAVES, (int) fmin(count, fmax(MIN_KIND_SHARE * count, MIN_EXPECTED / rate)));
	const GrownNode *rarest = NULL;
	Blindspot spot = {.looked_at = count};

	for (int row = 0; row < count; row++)
	{
		grower.listed[row] = row;
		gradients[row] = (Gradient){rate - !isnan(targets[row]), 1};
	}
	grow_tree(&grower, count, gradients);
	for (const GrownNode *node = grower.nodes + 1; node < grower.nodes + grower.node_count; node++)
		if (node->sum[0] > (1 - RARE_SHARE) * rate * node->count &&
		    (!rarest || node->count > rarest->count))
			rarest = node;
	if (rarest)
	{
		spot.people = rarest->count;
		spot.shown = (int) rint(rate * rarest->count - rarest->sum[0]);
	}
	for (; rarest && rarest->parent != NO_CHILD; rarest = &grower.nodes[rarest->parent])
	{
		spot.splits[spot.depth] = grown_split(&grower, &grower.nodes[rarest->parent]);
		spot.went_left[spot.depth++] = rarest == &grower.nodes[grower.nodes[rarest->parent].left];
	}
	grower_free(&grower);
	work_free(gradients);
	return spot;
}
