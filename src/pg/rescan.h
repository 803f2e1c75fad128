/* Reading a source more than once. */
#ifndef ENVYFREE_PG_RESCAN_H
#define ENVYFREE_PG_RESCAN_H

#include "pg/source.h"

typedef enum Rescans
{
	/* Each scan stands alone, so a distributed table's shards may change between two. */
	RESCANS_INDEPENDENT,
	/* The snapshot holds the rows still. A partition attached meanwhile can only add to them. */
	RESCANS_IN_ONE_SNAPSHOT
} Rescans;

/*
 * Lets a source be scanned again for the listed SourceColumns. Unless it is a table that can give
 * what is asked, this runs it now and keeps those columns, spilling to disk.
 */
extern void source_keep(Source *source, List *columns, Rescans rescans);

/* Frees what source_keep() holds. */
extern void source_close(Source *source);

/*
 * After source_keep(), a FROM item for a query with large expressions. PostgreSQL would copy them
 * for each partition.
 */
extern const char *source_undivided(const Source *source);

/* For a scan that finds rows which an earlier one did not. */
[[noreturn]] extern void reject_changed_source(void);

#endif
