/*
 * Every member's votes on many rows, as bit sets, for scoring many subsets of the members quickly.
 *
 * A row's classes are numbered from 0, and those ranks are stored bit-sliced: plane b holds bit b
 * of each rank, for 256 rows in one vector. Votes are counted in the same form, by ripple-carry
 * adders made of AND and XOR, so each operation serves 256 rows.
 */
#ifndef ENVYFREE_CORE_ENSEMBLE_VOTE_BITSETS_H
#define ENVYFREE_CORE_ENSEMBLE_VOTE_BITSETS_H

#include <stdint.h>

#define BLOCK_WORDS 4
#define BLOCK_ROWS (BLOCK_WORDS * 64)

/* Enough bits for a row's ranks, or for a count of members. */
#define MAX_PLANES 11

/* A bit for each row of a block. The compiler would pass a wider one through memory under AVX2. */
typedef uint64_t RowBits __attribute__((vector_size(BLOCK_WORDS * 8), aligned(8)));

/*
 * Start from {.members = ...}. The columns are the predictions, the perturbed ones and the label.
 */
typedef struct VoteBitsets
{
	int members;
	int64_t rows;
	int64_t blocks;
	int64_t capacity; /* in blocks */
	int *classes;     /* for each block, the most that one of its rows has */
	int plane_count;
	RowBits *planes[MAX_PLANES]; /* one bit of each rank, by block, then column */
} VoteBitsets;

/* Takes a row as labels_rank() gives it. */
extern void vote_bitsets_add(VoteBitsets *bitsets, const uint16_t *ranks, int classes);

typedef struct SubsetScore
{
	int64_t errors;
	int64_t changes;
} SubsetScore;

/* A subset, and the subsets that differ from it by dropping a member, adding one, or both. */
typedef struct Moves
{
	const int *members;
	int size;
	int drop_count; /* the first so many members */
	const int *additions;
	int addition_count;
} Moves;

/* Where a move's score goes. -1 is for no drop, and for no addition. */
static inline int
move_position(const Moves *moves, int drop, int addition)
{
	return (drop + 1) * (moves->addition_count + 1) + addition + 1;
}

static inline int
move_count(const Moves *moves)
{
	return (moves->drop_count + 1) * (moves->addition_count + 1);
}

extern void vote_bitsets_score(const VoteBitsets *bitsets, const Moves *moves, SubsetScore *scores);

static inline int
bits_for(int largest)
{
	return 32 - __builtin_clz(largest | 1);
}

#endif
