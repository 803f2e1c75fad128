/* Reading a function's model argument. */
#ifndef ENVYFREE_MODEL_ARGUMENT_H
#define ENVYFREE_MODEL_ARGUMENT_H

#include "fmgr.h"

#include "model/model.h"

/* The first argument, unpacked in the current context if need be. */
static inline const Model *
model_argument(FunctionCallInfo fcinfo)
{
	return (const Model *) PG_DETOAST_DATUM(PG_GETARG_DATUM(0));
}

/* The same for a function that runs for every row: it uses fn_extra to keep unpacked models. */
extern const Model *model_argument_cached(FunctionCallInfo fcinfo);

#endif
