/* The `domains` argument: the values to try for some of the sensitive columns. */
#ifndef ENVYFREE_RISK_DOMAINS_H
#define ENVYFREE_RISK_DOMAINS_H

#include "utils/jsonb.h"

#include "pg/source.h"

typedef struct ListedValues
{
	bool is_listed;
	int count;
	Datum *values; /* of the column's type */
} ListedValues;

/* Gives a ListedValues for each of the `sensitive` SourceColumns. `domains` may be NULL. */
extern ListedValues *domains_read(const Source *source, List *sensitive, JsonbContainer *domains);

#endif
