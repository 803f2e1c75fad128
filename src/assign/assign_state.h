/*
 * The distinct people of an exact allocation, with their counts. It is the aggregate state of
 * fit_ef_neighbors. People are ranked by their numbers, so that row order changes no result.
 */
#ifndef ENVYFREE_ASSIGN_ASSIGN_STATE_H
#define ENVYFREE_ASSIGN_ASSIGN_STATE_H

#include "core/assign/assign.h"
#include "pg/state.h"
#include "train/fit_input.h"

typedef struct AssignState
{
	StateHeader header;
	int64 rows;
	int64 skipped;
	int32 count;
	int32 features; /* 0 for ef_assign */
	int32 outcomes; /* 0 until the first person */
	int32 options_size;
	char data[FLEXIBLE_ARRAY_MEMBER]; /* the options' text with its terminator, then the entries */
} AssignState;

static_assert(offsetof(AssignState, data) == sizeof(AssignState),
              "entries are placed from sizeof(AssignState)");

typedef struct AssignEntry
{
	int64 copies;
	int64 ranked; /* in entry number i: the number of the entry that ranks i-th */
	double values[FLEXIBLE_ARRAY_MEMBER]; /* features, utility, loss */
} AssignEntry;

extern const StateKind assign_state_kind;

extern AssignState *assign_state_new(const char *options);

/* Entries are numbered in the order of their arrival. */
extern AssignEntry *assign_state_entry(const AssignState *state, int64 number);

static inline FitShape
assign_state_shape(const AssignState *state)
{
	return (FitShape) {state->features, state->outcomes, state->data};
}

/* Both return the state that replaces `state`. `number` gets that of the row's entry. */
extern AssignState *assign_state_add(AssignState *state, const FitRow *row, int *number);
extern void *assign_state_merge(void *state, const void *other);

/* An agent for each entry, by rank, in a cohort of their own. They point into the state. */
extern AssignProblem assign_state_problem(const AssignState *state, double tolerance);

#endif
