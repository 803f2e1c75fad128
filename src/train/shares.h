/* The options min_share and max_share, of the fits and of ef_assign. */
#ifndef ENVYFREE_TRAIN_SHARES_H
#define ENVYFREE_TRAIN_SHARES_H

#include "core/base/shares.h"
#include "pg/json.h"
#include "pg/options.h"

#define SHARE_KEYS "min_share", "max_share"

/* NULL without them. `names` are the outcomes', or NIL. */
extern ShareBounds *shares_read(const Options *options, int outcomes, List *names);
extern void shares_write(JsonBuilder *json, const ShareBounds *bounds);

/* Refuses shares that miss a bound by more than `slack`, and says how near they came. */
extern void shares_check(const ShareBounds *bounds, const double *shares, double slack,
                         List *names);

#endif
