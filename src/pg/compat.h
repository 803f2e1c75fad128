/* The differences between PostgreSQL 15 and later versions. */
#ifndef ENVYFREE_PG_COMPAT_H
#define ENVYFREE_PG_COMPAT_H

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#define tuplesort_next_datum(sort, value, is_null)                                                 \
	tuplesort_getdatum(sort, true, true, value, is_null, NULL)
#else
#define tuplesort_next_datum(sort, value, is_null)                                                 \
	tuplesort_getdatum(sort, true, value, is_null, NULL)
#endif

#endif
