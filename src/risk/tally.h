/* Adding up an audit's trials: by group, and by attribute or all of them together. */
#ifndef ENVYFREE_RISK_TALLY_H
#define ENVYFREE_RISK_TALLY_H

#include "risk/grid.h"

typedef struct Effect
{
	double chance;  /* of a change, summed over people */
	int64 affected; /* people whom any of the changes moves */
	int64 gained;
	int64 lost;
} Effect;

typedef struct TallyGroup
{
	char **values; /* of the `by` columns; NULL for NULL */
	int64 people;
	Effect effects[FLEXIBLE_ARRAY_MEMBER]; /* one for each axis, then one for all together */
} TallyGroup;

typedef struct Tally
{
	TallyGroup *everyone;
	List *groups; /* in the order of their values; NIL without `by` */
	int64 skipped;
	bool has_positive; /* whether `gained` and `lost` mean anything */
} Tally;

/* Nobody, as the result of an audit that was not run. */
extern Tally tally_empty(const Grid *grid);

/* `by` is a List of SourceColumns, and `positive` may be NULL. */
extern Tally tally_run(Grid *grid, List *by, const char *positive, double probability);

#endif
