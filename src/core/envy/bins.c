#include "core/envy/bins.h"

#include <string.h>

#define MAX_PAIRED_BINS 64

/* A word holds two cells' numbers. This many words fit in the registers. */
#define BATCH_WORDS 8
#define BATCH (2 * BATCH_WORDS)
#define EACH_WORD(i) _Pragma("GCC unroll 8") for (int i = 0; i < BATCH_WORDS; i++)

static_assert(WALK_BLOCK == 2 * BATCH, "a block's pairs of bins must make one batch");

static bool
are_paired(const Bins *bins)
{
	return bins->count <= MAX_PAIRED_BINS;
}

size_t
bins_cell_count(const Bins *bins)
{
	return are_paired(bins) ? (size_t) bins->count * bins->count : bins->count;
}

static inline uint64_t
word_at(const int32_t *found, size_t position)
{
	uint64_t word;

	memcpy(&word, found + 2 * position, sizeof(word));
	return word;
}

/* Pairing takes a second batch of bins from `found`, as partners for the first. */
static inline void
add_batch(int64_t *cells, const int32_t *found, bool paired, uint64_t bins, int64_t holders)
{
	uint64_t words[BATCH_WORDS];

	EACH_WORD (i)
	{
		words[i] = word_at(found, i);
		if (paired)
			words[i] = words[i] * bins + word_at(found, BATCH_WORDS + i);
		/*
		 * This keeps all loads ahead of the stores below: on some processors a load between two
		 * stores stalls.
		 */
		__asm__ volatile("" : "+r"(words[i]));
	}
	EACH_WORD (i)
	{
		cells[(uint32_t) words[i]] += holders;
		cells[words[i] >> 32] += holders;
	}
}

void
bins_add(const Bins *bins, int64_t *cells, const int32_t *found, const double *holders,
         int lotteries)
{
	for (int lottery = 0; lottery < lotteries; lottery++, found += WALK_BLOCK)
		if (are_paired(bins))
			add_batch(cells, found, true, bins->count, (int64_t) holders[lottery]);
		else
			for (int first = 0; first < WALK_BLOCK; first += BATCH)
				add_batch(cells, found + first, false, bins->count, (int64_t) holders[lottery]);
}

int64_t
bins_pairs(const Bins *bins, const int64_t *cells, int bin)
{
	int64_t pairs = 0;

	if (!are_paired(bins))
		return cells[bin];
	for (int other = 0; other < bins->count; other++)
		pairs += cells[bin * bins->count + other] + cells[other * bins->count + bin];
	return pairs;
}
