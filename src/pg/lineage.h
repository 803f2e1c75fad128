/* Which tables' columns a source's column comes from, through views, subqueries and joins. */
#ifndef ENVYFREE_PG_LINEAGE_H
#define ENVYFREE_PG_LINEAGE_H

#include "nodes/parsenodes.h"

/* A table that a query names twice is two range table entries. */
typedef struct TableColumn
{
	const RangeTblEntry *entry;
	Oid table;
	AttrNumber number;
} TableColumn;

typedef struct Lineage
{
	List *origins;    /* of TableColumns */
	bool is_computed; /* if not, it is its origin unchanged: one for each branch of a UNION */
} Lineage;

/* A copy of the query with its views expanded, for lineage_of() to work on. */
extern Query *lineage_prepare(const Query *query);

/* Columns are numbered from 1. */
extern Lineage lineage_of(Query *query, AttrNumber column);

extern bool lineage_has(const Lineage *lineage, TableColumn column);

#endif
