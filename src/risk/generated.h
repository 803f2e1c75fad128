/*
 * A generated column follows the columns that it is computed from, so an audit must change it too.
 */
#ifndef ENVYFREE_RISK_GENERATED_H
#define ENVYFREE_RISK_GENERATED_H

#include "pg/source.h"

typedef struct GeneratedColumns GeneratedColumns;

/* `from` is the source as a query's first FROM item. `sensitive` is a List of SourceColumns. */
extern GeneratedColumns *generated_columns(const Source *source, const RangeTblEntry *from,
                                           List *sensitive);

/*
 * For a column generated from a sensitive one, its formula over the columns of `from`; else NULL.
 * Refuses such a column if the source does not have what the formula needs.
 */
extern Node *generated_formula(GeneratedColumns *generated, const SourceColumn *column);

#endif
