/* The combinations of sensitive values that an audit tries on every person. */
#ifndef ENVYFREE_RISK_GRID_H
#define ENVYFREE_RISK_GRID_H

#include "utils/jsonb.h"

#include "risk/expression.h"
#include "risk/values.h"

/* Each attribute has two values or more, and the combinations fit an int. */
#define MAX_AXES 31

typedef struct Attribute
{
	const SourceColumn *column;
	ValueSet *values;
	char **texts;   /* of the values */
	bool is_listed; /* in `domains`, so that its values are not the observed ones */
	/* Someone's value is NULL or not listed. One more slot, after the values, leaves it as it is.
	 */
	bool has_outsiders;
	ValueSet *unlisted; /* of a listed text column: the first few of those values */
	int axis;           /* -1 if the model does not read it: then changing it changes nothing */
	int stride;         /* between combinations that differ by one slot on this axis */
} Attribute;

typedef struct Grid
{
	Source *source;
	const Expression *model;
	int64 rows;
	int attribute_count;
	Attribute *attributes;
	int axis_count;
	Attribute *axes[MAX_AXES];
	int combinations;
	uint8 *slots;         /* for each combination, its slot on each axis */
	uint32 *outside_axes; /* for each combination, a bit for each axis that it leaves as it is */
} Grid;

/* Finds the attributes' values in one scan. `sensitive` is a List of SourceColumns. */
extern Grid *grid_observe(Source *source, const Expression *model, List *sensitive,
                          JsonbContainer *domains);

/* Refuses a grid that would test nothing, and lays out the combinations of any other. */
extern void grid_lay_out(Grid *grid);

static inline const uint8 *
grid_slots(const Grid *grid, int combination)
{
	return grid->slots + (size_t) combination * grid->axis_count;
}

#endif
