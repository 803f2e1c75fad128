/*
 * The distinct people of an exact allocation, with their counts. It is the aggregate state of
 * fit_ef_neighbors. People are ranked by their numbers, so that row order changes no result.
 */
#ifndef ENVYFREE_ASSIGN_ROSTER_H
#define ENVYFREE_ASSIGN_ROSTER_H

#include "assign/assign.h"
#include "pg/state.h"
#include "pg/vector.h"

typedef struct Roster
{
	StateHeader header;
	int64 rows;
	int64 skipped;
	int32 count;
	int32 features; /* 0 for ef_assign */
	int32 outcomes; /* 0 until the first person */
	int32 options_size;
	char data[FLEXIBLE_ARRAY_MEMBER]; /* the options' text with its terminator, then the entries */
} Roster;

typedef struct RosterEntry
{
	int64 copies;
	int64 ranked; /* in entry number i: the number of the entry that ranks i-th */
	double values[FLEXIBLE_ARRAY_MEMBER]; /* features, utility, loss */
} RosterEntry;

extern const StateKind roster_kind;

extern Roster *roster_new(const char *options);

/* Entries are numbered in the order of their arrival. */
extern RosterEntry *roster_entry(const Roster *roster, int64 number);

/*
 * Checks and adds a row, and gives its entry's number. `features` may be NULL.
 * Like roster_merge(), it returns the state that replaces `roster`.
 */
extern Roster *roster_add(Roster *roster, const Vector *features, Datum utility, Datum loss,
                          int *number);
extern void *roster_merge(void *roster, const void *other);

/* A claimant for each entry, by rank, on a seat of their own. They point into the roster. */
extern AssignProblem roster_problem(const Roster *roster, double tolerance);

#endif
