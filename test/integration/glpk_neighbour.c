/* Stands for another extension that keeps a GLPK problem between calls, with GLPK's output off. */
#include "postgres.h"

#include <glpk.h>

#include "fmgr.h"

PG_MODULE_MAGIC;

/* Adds a problem with so many columns, if any, and returns how many blocks of memory GLPK then
 * holds. */
PG_FUNCTION_INFO_V1(glpk_blocks);
Datum
glpk_blocks(PG_FUNCTION_ARGS)
{
	int blocks;

	if (PG_GETARG_INT32(0) > 0)
		glp_add_cols(glp_create_prob(), PG_GETARG_INT32(0));
	glp_term_out(GLP_OFF);
	glp_mem_usage(&blocks, NULL, NULL, NULL);
	PG_RETURN_INT32(blocks);
}
