#include "risk/ballots.h"

#include <string.h>

#include "base/cpu.h"
#include "base/work.h"

static const RowBits no_rows;

static int
column_count(const Ballots *ballots)
{
	return 2 * ballots->members + 1;
}

static void
add_block(Ballots *ballots)
{
	size_t block_size = column_count(ballots) * sizeof(RowBits);

	if (ballots->blocks == ballots->capacity)
	{
		ballots->capacity += ballots->capacity / 2 + 1;
		ballots->classes = ballots->classes
		                       ? work_resize(ballots->classes, ballots->capacity, sizeof(int))
		                       : WORK_ALLOC(int, ballots->capacity);
		for (int plane = 0; plane < ballots->plane_count; plane++)
			ballots->planes[plane] =
			    work_resize(ballots->planes[plane], ballots->capacity, block_size);
	}
	/* The rows that a block lacks are then unanimous and right, so they count for nothing. */
	for (int plane = 0; plane < ballots->plane_count; plane++)
		memset(ballots->planes[plane] + ballots->blocks * column_count(ballots), 0, block_size);
	ballots->classes[ballots->blocks++] = 2;
}

void
ballots_add(Ballots *ballots, const uint16_t *ranks, int classes)
{
	int columns = column_count(ballots);
	int row = (int) (ballots->rows++ % BLOCK_ROWS);
	int planes = bits_for(classes - 1);

	if (row == 0)
		add_block(ballots);

	int64_t block = ballots->blocks - 1;

	while (ballots->plane_count < planes)
		ballots->planes[ballots->plane_count++] = WORK_ALLOC(RowBits, ballots->capacity * columns);
	if (classes > ballots->classes[block])
		ballots->classes[block] = classes;
	for (int plane = 0; plane < planes; plane++)
	{
		RowBits *bits = ballots->planes[plane] + block * columns;

		for (int column = 0; column < columns; column++)
			bits[column][row / 64] |= (uint64_t) (ranks[column] >> plane & 1) << row % 64;
	}
}

/* A number for each row of a block: its bits, lowest first. */
typedef RowBits RowNumbers[MAX_PLANES];

/* One block's vote, before or after the perturbation. */
typedef struct Poll
{
	const RowBits *ranks[MAX_PLANES]; /* by member */
	RowNumbers *counts;               /* by class */
	RowBits *tipping;                 /* by class: the rows that one more vote wins for it */
	RowNumbers winner;
} Poll;

/* The sizes that the loops over a block depend on. */
typedef struct Shape
{
	int classes;
	int rank_planes;
	int count_planes;
} Shape;

CPU_INLINE void
keep_votes_for(const Poll *poll, Shape shape, int member, int rank, RowBits *rows)
{
	for (int plane = 0; plane < shape.rank_planes; plane++)
		*rows &= poll->ranks[plane][member] ^ ((uint64_t) (rank >> plane & 1) - 1);
}

/* Adds 1, or takes it away, in the rows that are set. */
CPU_INLINE void
step(RowBits *number, Shape shape, const RowBits *rows, bool down)
{
	RowBits carry = *rows;

	for (int plane = 0; plane < shape.count_planes; plane++)
	{
		number[plane] ^= carry;
		carry &= down ? number[plane] : ~number[plane];
	}
}

CPU_INLINE void
count_member(Poll *polls, Shape shape, int member, bool down)
{
	for (Poll *poll = polls; poll < polls + 2; poll++)
		for (int rank = 0; rank < shape.classes; rank++)
		{
			RowBits rows = ~no_rows;

			keep_votes_for(poll, shape, member, rank, &rows);
			step(poll->counts[rank], shape, &rows, down);
		}
}

CPU_INLINE void
raise_to(RowBits *highest, Shape shape, const RowBits *number)
{
	RowBits above = no_rows;

	for (int plane = 0; plane < shape.count_planes; plane++)
		above ^= (above ^ number[plane]) & (highest[plane] ^ number[plane]);
	for (int plane = 0; plane < shape.count_planes; plane++)
		highest[plane] ^= (highest[plane] ^ number[plane]) & above;
}

CPU_INLINE void
decide(Poll *poll, Shape shape)
{
	RowNumbers most;
	RowNumbers one_fewer;
	RowBits undecided = ~no_rows;

	for (int plane = 0; plane < shape.count_planes; plane++)
		most[plane] = poll->counts[0][plane];
	for (int rank = 1; rank < shape.classes; rank++)
		raise_to(most, shape, poll->counts[rank]);
	for (int plane = 0; plane < shape.count_planes; plane++)
		one_fewer[plane] = most[plane];
	step(one_fewer, shape, &undecided, true);
	for (int plane = 0; plane < shape.rank_planes; plane++)
		poll->winner[plane] = no_rows;

	/* Ties go to the lowest rank, so a class below the winner needs only to draw level. */
	for (int rank = 0; rank < shape.classes; rank++)
	{
		RowBits level = ~no_rows;
		RowBits one_behind = undecided;

		for (int plane = 0; plane < shape.count_planes; plane++)
		{
			level &= ~(poll->counts[rank][plane] ^ most[plane]);
			one_behind &= ~(poll->counts[rank][plane] ^ one_fewer[plane]);
		}
		poll->tipping[rank] = level | one_behind;
		for (int plane = 0; plane < shape.rank_planes; plane++)
			poll->winner[plane] |= level & undecided & -(uint64_t) (rank >> plane & 1);
		undecided &= ~level;
	}
}

CPU_INLINE void
winner_with(const Poll *poll, Shape shape, int member, RowBits *winner)
{
	RowBits tipped = no_rows;

	for (int rank = 0; rank < shape.classes; rank++)
	{
		RowBits rows = poll->tipping[rank];

		keep_votes_for(poll, shape, member, rank, &rows);
		tipped |= rows;
	}
	for (int plane = 0; plane < shape.rank_planes; plane++)
		winner[plane] =
		    poll->winner[plane] ^ ((poll->winner[plane] ^ poll->ranks[plane][member]) & tipped);
}

CPU_INLINE int
count_differences(Shape shape, const RowBits *a, const RowBits *b)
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
add_score(Score *score, Shape shape, const RowBits *before, const RowBits *after,
          const RowBits *truth)
{
	score->errors += count_differences(shape, before, truth);
	score->changes += count_differences(shape, before, after);
}

CPU_INLINE void
score_additions(Poll *polls, Shape shape, const RowBits *truth, const Moves *moves, Score *scores)
{
	decide(&polls[0], shape);
	decide(&polls[1], shape);
	add_score(scores, shape, polls[0].winner, polls[1].winner, truth);
	for (int i = 0; i < moves->addition_count; i++)
	{
		RowNumbers before;
		RowNumbers after;

		winner_with(&polls[0], shape, moves->additions[i], before);
		winner_with(&polls[1], shape, moves->additions[i], after);
		add_score(&scores[i + 1], shape, before, after, truth);
	}
}

CPU_INLINE void
score_block(const Ballots *ballots, int64_t block, int classes, Poll *polls, const Moves *moves,
            Score *scores)
{
	Shape shape = {classes, bits_for(classes - 1), bits_for(moves->size)};
	RowNumbers truth;

	for (int plane = 0; plane < shape.rank_planes; plane++)
	{
		polls[0].ranks[plane] = ballots->planes[plane] + block * column_count(ballots);
		polls[1].ranks[plane] = polls[0].ranks[plane] + ballots->members;
		truth[plane] = polls[1].ranks[plane][ballots->members];
	}
	for (int rank = 0; rank < classes; rank++)
		for (int plane = 0; plane < shape.count_planes; plane++)
			polls[0].counts[rank][plane] = polls[1].counts[rank][plane] = no_rows;
	for (int i = 0; i < moves->size; i++)
		count_member(polls, shape, moves->members[i], false);

	for (int drop = -1; drop < moves->drop_count; drop++)
	{
		work_check_interrupts();
		if (drop > 0)
			count_member(polls, shape, moves->members[drop - 1], false);
		if (drop >= 0)
			count_member(polls, shape, moves->members[drop], true);
		score_additions(polls, shape, truth, moves, scores + move_position(moves, drop, -1));
	}
}

CPU_INLINE void
ballots_score_body(const Ballots *ballots, const Moves *moves, Score *scores)
{
	size_t most_classes = (size_t) 1 << ballots->plane_count;
	RowNumbers *counts = WORK_ALLOC(RowNumbers, 2 * most_classes);
	RowBits *tipping = WORK_ALLOC(RowBits, 2 * most_classes);
	Poll polls[2];

	for (int side = 0; side < 2; side++)
	{
		polls[side].counts = counts + side * most_classes;
		polls[side].tipping = tipping + side * most_classes;
	}
	memset(scores, 0, move_count(moves) * sizeof(Score));

	/* A constant number of classes lets the compiler unroll the loops over them. */
	for (int64_t block = 0; block < ballots->blocks; block++)
		if (ballots->classes[block] == 2)
			score_block(ballots, block, 2, polls, moves, scores);
		else if (ballots->classes[block] <= 4)
			score_block(ballots, block, 4, polls, moves, scores);
		else
			score_block(ballots, block, ballots->classes[block], polls, moves, scores);
	work_free(counts);
	work_free(tipping);
}

CPU_DISPATCH(ballots_score, (const Ballots *ballots, const Moves *moves, Score *scores),
             (ballots, moves, scores))
