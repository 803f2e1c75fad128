/* `eligible`: an array that says which outcomes a person may be given. */
#ifndef ENVYFREE_PG_ELIGIBLE_H
#define ENVYFREE_PG_ELIGIBLE_H

#include "pg/source.h"

/*
 * Reads a boolean[] of this length. Gives NULL if it allows no outcome. `other` completes the error
 * for another length, as in "utility has".
 */
extern const bool *eligible_read(Datum array, int outcomes, const char *other);

/* The column as a boolean[]. */
extern char *eligible_sql(const SourceColumn *eligible);

/*
 * These give the column itself if `eligible` is NULL, and else one of float8[] in which a barred
 * outcome has the worst eligible utility, or a NULL loss. It is NULL if no outcome is eligible.
 */
extern SourceColumn *eligible_utility_column(SourceColumn *utility, const SourceColumn *eligible,
                                             const char *schema);
extern SourceColumn *eligible_loss_column(SourceColumn *loss, const SourceColumn *eligible,
                                          const char *schema);

#endif
