#include "core/ensemble/tandem.h"

#include "core/base/cpu.h"

CPU_INLINE void
tandem_mark_body(uint64_t *batch, int row, const int64_t *before, const int64_t *after, int members,
                 bool *any)
{
	uint64_t *restrict words = batch + (size_t) (row / 64) * members;
	uint64_t bit = UINT64_C(1) << row % 64;
	uint64_t marked = 0;

	for (int i = 0; i < members; i++)
	{
		uint64_t mark = before[i] != after[i] ? bit : 0;

		words[i] |= mark;
		marked |= mark;
	}
	*any = marked != 0;
}

CPU_DISPATCH(tandem_mark,
             (uint64_t *batch, int row, const int64_t *before, const int64_t *after, int members,
              bool *any),
             (batch, row, before, after, members, any))

CPU_INLINE void
tandem_count_body(const uint64_t *restrict batch, int members, uint64_t *restrict counts)
{
	for (int i = 0; i < members; counts += members - i, i++)
	{
		uint64_t own[BATCH_WORDS];
		uint64_t any = 0;

		for (int word = 0; word < BATCH_WORDS; word++)
			any |= own[word] = batch[word * members + i];
		for (int j = i; any && j < members; j++)
		{
			int both = 0;

			for (int word = 0; word < BATCH_WORDS; word++)
				both += __builtin_popcountll(own[word] & batch[word * members + j]);
			counts[j - i] += both;
		}
	}
}

CPU_DISPATCH(tandem_count, (const uint64_t *batch, int members, uint64_t *counts),
             (batch, members, counts))
