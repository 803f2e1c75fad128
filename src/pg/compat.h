/* The differences between PostgreSQL 15 and later versions. */
#ifndef ENVYFREE_PG_COMPAT_H
#define ENVYFREE_PG_COMPAT_H

#include "nodes/nodeFuncs.h"

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#define tuplesort_next_datum(sort, value, is_null)                                                 \
	tuplesort_getdatum(sort, true, true, value, is_null, NULL)
#else
#define tuplesort_next_datum(sort, value, is_null)                                                 \
	tuplesort_getdatum(sort, true, value, is_null, NULL)
#endif

/* Version 15 declares these callbacks with (), which in C23 means no arguments. */
#if PG_VERSION_NUM < 160000
#define expression_tree_walker(node, walk, context)                                                \
	expression_tree_walker(node, (void *) (walk), context)
#define expression_tree_mutator(node, mutate, context)                                             \
	expression_tree_mutator(node, (void *) (mutate), context)
#endif

#endif
