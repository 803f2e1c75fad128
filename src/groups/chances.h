/* With `membership`: a row's probabilities of being in each group. */
#ifndef ENVYFREE_GROUPS_CHANCES_H
#define ENVYFREE_GROUPS_CHANCES_H

#include "groups/request.h"
#include "reading/categories.h"

/* The groups: each column, and the people whom the columns leave over. */
static inline int
chance_count(const GroupRequest *request)
{
	return request->membership ? list_length(request->chances) + 1 : 0;
}

/* Lists the groups as the attribute's values, so that each has its position as its number. Returns
 * their names. */
extern Datum *chances_list(const GroupRequest *request, Categories *attribute);

/* They add up to 1. If any is unknown it gives false, and the first is NaN. */
extern bool chances_read(const GroupRequest *request, const Datum *values, const bool *nulls,
                         double *chances);

#endif
