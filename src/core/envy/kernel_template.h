/*
 * The pair kernel's one source. kernel_fma.c includes it once for each instruction set, after
 * defining NAME(), TARGET, LANES, VECTORS and the operations that C's vectors lack.
 */

#define Vec NAME(Vec)
#define Ints NAME(Ints)
#define LaneSums NAME(LaneSums)
#define dense_envy NAME(dense_envy)
#define sparse_envy NAME(sparse_envy)
#define add_to_people NAME(add_to_people)
#define add_to_lottery NAME(add_to_lottery)
#define find_bins NAME(find_bins)
#define walk_lanes NAME(walk_lanes)
#define kernel NAME(kernel)

#define EACH_VECTOR(v) _Pragma("GCC unroll 4") for (int v = 0; v < VECTORS; v++)
#define EACH_IN_TILE(t) _Pragma("GCC unroll 4") for (int t = 0; t < LOTTERY_TILE; t++)
#define COLUMN(row, v) (*(Vec *) &(row)[lane + (v) * LANES])
#define ALL(x) ((x) - (Vec) {})

typedef double Vec __attribute__((vector_size(LANES * sizeof(double)), may_alias));
typedef int32_t Ints __attribute__((vector_size(LANES * sizeof(int32_t))));

typedef struct LaneSums
{
	Vec envies[VECTORS];
	Vec sum[VECTORS];
	Vec max[VECTORS];
	Vec other[VECTORS];
} LaneSums;

/* Each person's envy of a tile of lotteries. A tile shares its loads of the people's gains. */
TARGET CPU_INLINE void
dense_envy(Vec envy[LOTTERY_TILE][VECTORS], const Block *block, int lane,
           const double *probabilities, int terms)
{
	EACH_IN_TILE (t)
		EACH_VECTOR (v)
			envy[t][v] = COLUMN(block->gains[terms], v);
	for (int y = 0; y < terms; y++)
		EACH_IN_TILE (t)
			EACH_VECTOR (v)
				envy[t][v] += COLUMN(block->gains[y], v) * probabilities[t * terms + y];
}

TARGET CPU_INLINE void
sparse_envy(Vec envy[LOTTERY_TILE][VECTORS], const Block *block, int lane,
            const double *probabilities, const int32_t *outcomes, int terms)
{
	EACH_IN_TILE (t)
		EACH_VECTOR (v)
			envy[t][v] = COLUMN(block->gains[outcomes[t * terms]], v) * probabilities[t * terms];
	for (int k = 1; k < terms; k++)
		EACH_IN_TILE (t)
			EACH_VECTOR (v)
				envy[t][v] +=
				    COLUMN(block->gains[outcomes[t * terms + k]], v) * probabilities[t * terms + k];
}

TARGET CPU_INLINE void
add_to_people(LaneSums *sums, const Vec *envy, const Block *block, int lane, double holders)
{
	EACH_VECTOR (v)
	{
		sums->envies[v] = ABOVE_SELECT(envy[v], COLUMN(block->threshold, v),
		                               sums->envies[v] + holders, sums->envies[v]);
		sums->sum[v] += MAX(envy[v], ALL(0.0)) * holders;
		sums->max[v] = MAX(envy[v], sums->max[v]);
	}
}

TARGET CPU_INLINE void
add_to_lottery(LotteryEnvy *sums, const Vec *envy, const Block *block, int lane, bool summed)
{
	int enviers = 0;
	Vec sum = {};

	EACH_VECTOR (v)
	{
		enviers += COUNT_ABOVE(envy[v], COLUMN(block->threshold, v));
		sum = ABOVE_SELECT(envy[v], COLUMN(block->slack, v), sum + envy[v], sum);
	}
	sums->enviers += enviers;
	if (summed)
		sums->sum += SUM(sum);
}

TARGET CPU_INLINE void
find_bins(int32_t *found, const Vec *envy, const Block *block, int lane, const Bins *bins)
{
	EACH_VECTOR (v)
	{
		Vec place = envy[v] * bins->per_unit + COLUMN(block->origin, v);
		Ints bin = __builtin_convertvector(MIN(MAX(place, ALL(0.0)), ALL(bins->count - 1.0)), Ints);

		memcpy(found + lane + v * LANES, &bin, sizeof(Ints));
	}
}

/* `kind` and `unshared` are constants, so each use compiles to a loop of its own. */
TARGET CPU_INLINE void
walk_lanes(Block *block, int lane, const Walk *walk, WalkKind kind, bool unshared)
{
	const Lotteries lotteries = walk->lotteries;
	const Bins bins = walk->bins;
	int32_t (*found)[WALK_BLOCK] = block->found;
	LaneSums sums;

	EACH_VECTOR (v)
	{
		sums.envies[v] = COLUMN(block->envies, v);
		sums.sum[v] = COLUMN(block->sum, v);
		sums.max[v] = COLUMN(block->max, v);
		sums.other[v] = COLUMN(block->other, v);
	}
	for (int first = 0; first < lotteries.count; first += LOTTERY_TILE)
	{
		size_t term = (size_t) first * lotteries.terms;
		Vec envy[LOTTERY_TILE][VECTORS];

		if (lotteries.term_outcomes)
			sparse_envy(envy, block, lane, lotteries.probabilities + term,
			            lotteries.term_outcomes + term, lotteries.terms);
		else
			dense_envy(envy, block, lane, lotteries.probabilities + term, lotteries.terms);

		EACH_IN_TILE (t)
		{
			int lottery = first + t;

			if (kind == WALK_INDIVIDUALS)
				EACH_VECTOR (v)
					sums.other[v] =
					    ABOVE_SELECT(envy[t][v], sums.max[v],
					                 ALL((double) (walk->first_lottery + lottery)), sums.other[v]);
			if (kind == WALK_BY_PERSON || kind == WALK_INDIVIDUALS)
				add_to_people(&sums, envy[t], block, lane,
				              unshared ? 1 : lotteries.holders[lottery]);
			if (kind == WALK_BY_LOTTERY || kind == WALK_INDIVIDUALS)
				add_to_lottery(&walk->by_lottery[lottery], envy[t], block, lane,
				               kind == WALK_BY_LOTTERY);
			if (kind == WALK_EXTREMES)
				EACH_VECTOR (v)
				{
					sums.max[v] = MAX(envy[t][v], sums.max[v]);
					sums.other[v] = MIN(envy[t][v], sums.other[v]);
				}
			if (kind == WALK_HISTOGRAM)
				find_bins(found[lottery], envy[t], block, lane, &bins);
			if (kind == WALK_LIST)
				EACH_VECTOR (v)
					memcpy(walk->list + (size_t) lottery * WALK_BLOCK + lane + v * LANES,
					       &envy[t][v], sizeof(Vec));
		}
	}
	EACH_VECTOR (v)
	{
		COLUMN(block->envies, v) = sums.envies[v];
		COLUMN(block->sum, v) = sums.sum[v];
		COLUMN(block->max, v) = sums.max[v];
		COLUMN(block->other, v) = sums.other[v];
	}
}

TARGET static void
kernel(Block *block, const Walk *walk)
{
	/* A histogram counts unused lanes, the same number for every instruction set. */
	int lanes = walk->kind == WALK_HISTOGRAM ? WALK_BLOCK : (int) walk->people;

	for (int lane = 0; lane < lanes; lane += VECTORS * LANES)
		if (walk->kind == WALK_BY_PERSON && walk->lotteries.unshared >= walk->lotteries.count)
			walk_lanes(block, lane, walk, WALK_BY_PERSON, true);
		else if (walk->kind == WALK_BY_PERSON)
			walk_lanes(block, lane, walk, WALK_BY_PERSON, false);
		else if (walk->kind == WALK_INDIVIDUALS)
			walk_lanes(block, lane, walk, WALK_INDIVIDUALS, false);
		else if (walk->kind == WALK_BY_LOTTERY)
			walk_lanes(block, lane, walk, WALK_BY_LOTTERY, false);
		else if (walk->kind == WALK_EXTREMES)
			walk_lanes(block, lane, walk, WALK_EXTREMES, false);
		else if (walk->kind == WALK_LIST)
			walk_lanes(block, lane, walk, WALK_LIST, false);
		else
			walk_lanes(block, lane, walk, WALK_HISTOGRAM, false);
}

#undef kernel
#undef NAME
#undef TARGET
#undef LANES
#undef VECTORS
#undef MAX
#undef MIN
#undef SUM
#undef ABOVE_SELECT
#undef COUNT_ABOVE
