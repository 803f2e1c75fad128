/* Reading a function's model argument. */
#ifndef ENVYFREE_MODEL_ARGUMENT_H
#define ENVYFREE_MODEL_ARGUMENT_H

#include "fmgr.h"

#include "model/compiled.h"

/* The first argument, unpacked in the current context if need be. */
static inline const Model *
model_argument(FunctionCallInfo fcinfo)
{
	return (const Model *) PG_DETOAST_DATUM(PG_GETARG_DATUM(0));
}

/*
 * The same for a function that runs for every row: it uses fn_extra to keep unpacked models. Of one
 * with trees it gives only the outline, which lasts until any other model is read.
 */
extern const Model *model_argument_cached(FunctionCallInfo fcinfo);

/* For a first argument that has trees. */
extern const CompiledModel *compiled_argument(FunctionCallInfo fcinfo);

/* What such a function has in place of fn_extra. */
extern void **model_call_extra(FunctionCallInfo fcinfo);

#endif
