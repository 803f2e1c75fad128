#include "core/ensemble/vote_bitsets.h"

#include <assert.h>
#include <string.h>

#include "core/base/cpu.h"
#include "core/base/work.h"

static const RowBits no_rows;

static int
column_count(const VoteBitsets *bitsets)
{
	return 2 * bitsets->members + 1;
}

static void
add_block(VoteBitsets *bitsets)
{
	size_t block_size = column_count(bitsets) * sizeof(RowBits);

	if (bitsets->blocks == bitsets->capacity)
	{
		bitsets->capacity += bitsets->capacity / 2 + 1;
		bitsets->classes = bitsets->classes
		                       ? work_resize(bitsets->classes, bitsets->capacity, sizeof(int))
		                       : WORK_ALLOC(int, bitsets->capacity);
		for (int plane = 0; plane < bitsets->plane_count; plane++)
			bitsets->planes[plane] =
			    work_resize(bitsets->planes[plane], bitsets->capacity, block_size);
	}
	/* The rows that a block lacks are then unanimous and right, so they count for nothing. */
	for (int plane = 0; plane < bitsets->plane_count; plane++)
		memset(bitsets->planes[plane] + bitsets->blocks * column_count(bitsets), 0, block_size);
	bitsets->classes[bitsets->blocks++] = 2;
}

void
vote_bitsets_add(VoteBitsets *bitsets, const uint16_t *ranks, int classes)
{
	int columns = column_count(bitsets);
	int row = (int) (bitsets->rows++ % BLOCK_ROWS);
	int planes = bits_for(classes - 1);

	assert(classes <= columns && planes <= MAX_PLANES);
	if (row == 0)
		add_block(bitsets);

	int64_t block = bitsets->blocks - 1;

	while (bitsets->plane_count < planes)
		bitsets->planes[bitsets->plane_count++] = WORK_ALLOC(RowBits, bitsets->capacity * columns);
	if (classes > bitsets->classes[block])
		bitsets->classes[block] = classes;
	for (int plane = 0; plane < planes; plane++)
	{
		RowBits *bits = bitsets->planes[plane] + block * columns;

		for (int column = 0; column < columns; column++)
			bits[column][row / 64] |= (uint64_t) (ranks[column] >> plane & 1) << row % 64;
	}
}

/* A number for each row of a block: its bits, lowest first. */
typedef RowBits RowNumbers[MAX_PLANES];

/* One block's vote, before or after the perturbation. */
typedef struct BlockVote
{
	const RowBits *ranks[MAX_PLANES]; /* by member */
	RowNumbers *counts;               /* by class */
	RowBits *tipping;                 /* by class: the rows that one more vote wins for it */
	RowNumbers winner;
} BlockVote;

/* The sizes that the loops over a block depend on. */
typedef struct BlockShape
{
	int classes;
	int rank_planes;
	int count_planes;
} BlockShape;

/* Clears the rows in which the member does not vote for this rank. */
CPU_INLINE void
keep_votes_for(const BlockVote *vote, BlockShape shape, int member, int rank, RowBits *rows)
{
	for (int plane = 0; plane < shape.rank_planes; plane++)
		*rows &= vote->ranks[plane][member] ^ ((uint64_t) (rank >> plane & 1) - 1);
}

/* Adds 1, or takes it away, in the rows that are set. */
CPU_INLINE void
step(RowBits *number, BlockShape shape, const RowBits *rows, bool down)
{
	RowBits carry = *rows;

	for (int plane = 0; plane < shape.count_planes; plane++)
	{
		number[plane] ^= carry;
		carry &= down ? number[plane] : ~number[plane];
	}
}

CPU_INLINE void
count_member(BlockVote *votes, BlockShape shape, int member, bool down)
{
	for (BlockVote *vote = votes; vote < votes + 2; vote++)
		for (int rank = 0; rank < shape.classes; rank++)
		{
			RowBits rows = ~no_rows;

			keep_votes_for(vote, shape, member, rank, &rows);
			step(vote->counts[rank], shape, &rows, down);
		}
}

/* Sets `highest` to the maximum of itself and `number`, in each row. */
CPU_INLINE void
raise_to(RowBits *highest, BlockShape shape, const RowBits *number)
{
	RowBits above = no_rows;

	for (int plane = 0; plane < shape.count_planes; plane++)
		above ^= (above ^ number[plane]) & (highest[plane] ^ number[plane]);
	for (int plane = 0; plane < shape.count_planes; plane++)
		highest[plane] ^= (highest[plane] ^ number[plane]) & above;
}

/* Finds each row's winner, and for each class the rows that one more vote would win for it. */
CPU_INLINE void
decide(BlockVote *vote, BlockShape shape)
{
	RowNumbers most;
	RowNumbers one_fewer;
	RowBits undecided = ~no_rows;

	for (int plane = 0; plane < shape.count_planes; plane++)
		most[plane] = vote->counts[0][plane];
	for (int rank = 1; rank < shape.classes; rank++)
		raise_to(most, shape, vote->counts[rank]);
	for (int plane = 0; plane < shape.count_planes; plane++)
		one_fewer[plane] = most[plane];
	step(one_fewer, shape, &undecided, true);
	for (int plane = 0; plane < shape.rank_planes; plane++)
		vote->winner[plane] = no_rows;

	/* Ties go to the lowest rank, so a class below the winner needs only to draw level. */
	for (int rank = 0; rank < shape.classes; rank++)
	{
		RowBits level = ~no_rows;
		RowBits one_behind = undecided;

		for (int plane = 0; plane < shape.count_planes; plane++)
		{
			level &= ~(vote->counts[rank][plane] ^ most[plane]);
			one_behind &= ~(vote->counts[rank][plane] ^ one_fewer[plane]);
		}
		vote->tipping[rank] = level | one_behind;
		for (int plane = 0; plane < shape.rank_planes; plane++)
			vote->winner[plane] |= level & undecided & -(uint64_t) (rank >> plane & 1);
		undecided &= ~level;
	}
}

/* The winner if this member were added, found without counting again. */
CPU_INLINE void
winner_with(const BlockVote *vote, BlockShape shape, int member, RowBits *winner)
{
	RowBits tipped = no_rows;

	for (int rank = 0; rank < shape.classes; rank++)
	{
		RowBits rows = vote->tipping[rank];

		keep_votes_for(vote, shape, member, rank, &rows);
		tipped |= rows;
	}
	for (int plane = 0; plane < shape.rank_planes; plane++)
		winner[plane] =
		    vote->winner[plane] ^ ((vote->winner[plane] ^ vote->ranks[plane][member]) & tipped);
}

CPU_INLINE int
count_differences(BlockShape shape, const RowBits *a, const RowBits *b)
{
	RowBits differences = no_rows;
	int count = 0;

	for (int plane = 0; plane < shape.rank_planes; plane++)
		differences |= a[plane] ^ b[plane];
	for (int word = 0; word < BLOCK_WORDS; word++)
		count += __builtin_popcountll(differences[word]);
	return count;
}

CPU_INLINE void
add_score(SubsetScore *score, BlockShape shape, const RowBits *before, const RowBits *after,
          const RowBits *truth)
{
	score->errors += count_differences(shape, before, truth);
	score->changes += count_differences(shape, before, after);
}

CPU_INLINE void
score_additions(BlockVote *votes, BlockShape shape, const RowBits *truth, const Moves *moves,
                SubsetScore *scores)
{
	decide(&votes[0], shape);
	decide(&votes[1], shape);
	add_score(scores, shape, votes[0].winner, votes[1].winner, truth);
	for (int i = 0; i < moves->addition_count; i++)
	{
		RowNumbers before;
		RowNumbers after;

		winner_with(&votes[0], shape, moves->additions[i], before);
		winner_with(&votes[1], shape, moves->additions[i], after);
		add_score(&scores[i + 1], shape, before, after, truth);
	}
}

CPU_INLINE void
score_block(const VoteBitsets *bitsets, int64_t block, int classes, BlockVote *votes,
            const Moves *moves, SubsetScore *scores)
{
	BlockShape shape = {classes, bits_for(classes - 1), bits_for(moves->size)};
	RowNumbers truth;

	for (int plane = 0; plane < shape.rank_planes; plane++)
	{
		votes[0].ranks[plane] = bitsets->planes[plane] + block * column_count(bitsets);
		votes[1].ranks[plane] = votes[0].ranks[plane] + bitsets->members;
		truth[plane] = votes[1].ranks[plane][bitsets->members];
	}
	for (int rank = 0; rank < classes; rank++)
		for (int plane = 0; plane < shape.count_planes; plane++)
			votes[0].counts[rank][plane] = votes[1].counts[rank][plane] = no_rows;
	for (int i = 0; i < moves->size; i++)
		count_member(votes, shape, moves->members[i], false);

	for (int drop = -1; drop < moves->drop_count; drop++)
	{
		work_check_interrupts();
		if (drop > 0)
			count_member(votes, shape, moves->members[drop - 1], false);
		if (drop >= 0)
			count_member(votes, shape, moves->members[drop], true);
		score_additions(votes, shape, truth, moves, scores + move_position(moves, drop, -1));
	}
}

CPU_INLINE void
vote_bitsets_score_body(const VoteBitsets *bitsets, const Moves *moves, SubsetScore *scores)
{
	size_t most_classes = (size_t) 1 << bitsets->plane_count;
	RowNumbers *counts = WORK_ALLOC(RowNumbers, 2 * most_classes);
	RowBits *tipping = WORK_ALLOC(RowBits, 2 * most_classes);
	BlockVote votes[2];

	for (int side = 0; side < 2; side++)
	{
		votes[side].counts = counts + side * most_classes;
		votes[side].tipping = tipping + side * most_classes;
	}
	memset(scores, 0, move_count(moves) * sizeof(SubsetScore));

	/* A constant number of classes lets the compiler unroll the loops over them. */
	for (int64_t block = 0; block < bitsets->blocks; block++)
		if (bitsets->classes[block] == 2)
			score_block(bitsets, block, 2, votes, moves, scores);
		else if (bitsets->classes[block] <= 4)
			score_block(bitsets, block, 4, votes, moves, scores);
		else
			score_block(bitsets, block, bitsets->classes[block], votes, moves, scores);
	work_free(counts);
	work_free(tipping);
}

CPU_DISPATCH(vote_bitsets_score,
             (const VoteBitsets *bitsets, const Moves *moves, SubsetScore *scores),
             (bitsets, moves, scores))
