/*
 * For noticing that an argument is the same as in the last row, without fetching or expanding it.
 */
#ifndef ENVYFREE_PG_PACKED_H
#define ENVYFREE_PG_PACKED_H

#include "fmgr.h"

#include "pg/compat.h"

/* A value whose bytes identify the argument. Those of a pointer into memory would not. */
static inline Datum
packed_argument(FunctionCallInfo fcinfo, int position)
{
	struct varlena *value = PG_GETARG_RAW_VARLENA_P(position);

	return PointerGetDatum(VARATT_IS_EXTERNAL(value) && !VARATT_IS_EXTERNAL_ONDISK(value)
	                           ? pg_detoast_datum(value)
	                           : value);
}

#endif
