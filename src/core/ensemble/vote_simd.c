#include "core/ensemble/vote.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/cpu.h"
#include "core/base/magnitude.h"

/* Up to this many classes, a vector pass for each is the fastest way. */
#define FEW_CLASSES 12

/* VoteRow that lie this close together are ranked with a table, and others by sorting. */
#define TABLE_SIZE 2048

bool
shares_from_weights(const double *weights, int members, uint64_t *shares)
{
	/* Dividing by the largest first keeps the sum finite. */
	double largest = weights ? largest_magnitude(weights, members) : 1;
	double sum = weights ? 0 : members;

	if (largest == 0)
		return false;
	for (int i = 0; weights && i < members; i++)
		sum += weights[i] / largest;

	double scale = (double) ALL_SHARES / sum;

	for (int i = 0; i < members; i++)
		shares[i] = (int64_t) (weights ? weights[i] / largest * scale : scale);
	return true;
}

CPU_INLINE void
labels_widen_body(int64_t *restrict labels, const void *restrict integers, int count, int size)
{
	if (size == sizeof(int32_t))
		for (int i = 0; i < count; i++)
			labels[i] = ((const int32_t *) integers)[i];
	else if (size == sizeof(int16_t))
		for (int i = 0; i < count; i++)
			labels[i] = ((const int16_t *) integers)[i];
	else
		for (int i = 0; i < count; i++)
			labels[i] = ((const uint8_t *) integers)[i];
}

CPU_DISPATCH(labels_widen, (int64_t *labels, const void *integers, int count, int size),
             (labels, integers, count, size))

CPU_INLINE void
shares_changed_body(const int64_t *before, const int64_t *after, const uint64_t *shares,
                    int members, uint64_t *sum)
{
	uint64_t changed = 0;

	for (int i = 0; i < members; i++)
		changed += shares[i] & -(uint64_t) (before[i] != after[i]);
	*sum = changed;
}

CPU_DISPATCH(shares_changed,
             (const int64_t *before, const int64_t *after, const uint64_t *shares, int members,
              uint64_t *sum),
             (before, after, shares, members, sum))

typedef struct LabelRange
{
	int64_t lowest;
	int64_t highest;
} LabelRange;

CPU_INLINE LabelRange
label_range(const int64_t *labels, int count)
{
	LabelRange range = {INT64_MAX, INT64_MIN};

	for (int i = 0; i < count; i++)
	{
		range.lowest = labels[i] < range.lowest ? labels[i] : range.lowest;
		range.highest = labels[i] > range.highest ? labels[i] : range.highest;
	}
	return range;
}

/* The smallest label above one that is not the highest. */
CPU_INLINE int64_t
next_label(const int64_t *labels, int count, int64_t label)
{
	/* Smaller labels wrap round to the top. */
	uint64_t base = (uint64_t) label + 1;
	uint64_t nearest = UINT64_MAX;

	for (int i = 0; i < count; i++)
		nearest = (uint64_t) labels[i] - base < nearest ? (uint64_t) labels[i] - base : nearest;
	return (int64_t) (base + nearest);
}

static int
compare_labels(const void *a, const void *b)
{
	int64_t first = *(const int64_t *) a;
	int64_t second = *(const int64_t *) b;

	return (first > second) - (first < second);
}

static int
rank_by_sorting(const int64_t *labels, int count, int64_t *classes, uint16_t *ranks)
{
	int found = 1;

	qsort(memcpy(classes, labels, count * sizeof(int64_t)), count, sizeof(int64_t), compare_labels);
	for (int i = 1; i < count; i++)
		if (classes[i] != classes[found - 1])
			classes[found++] = classes[i];
	for (int i = 0; i < count; i++)
		ranks[i] =
		    (int64_t *) bsearch(&labels[i], classes, found, sizeof(int64_t), compare_labels) -
		    classes;
	return found;
}

static int
rank_by_table(const int64_t *labels, int count, LabelRange range, int64_t *classes, uint16_t *ranks)
{
	uint16_t table[TABLE_SIZE];
	int size = (int) (range.highest - range.lowest) + 1;
	int found = 0;

	memset(table, 0, size * sizeof(uint16_t));
	for (int i = 0; i < count; i++)
		table[labels[i] - range.lowest] = 1;
	for (int i = 0; i < size; i++)
	{
		int present = table[i];

		classes[found] = range.lowest + i;
		table[i] = found;
		found += present;
	}
	for (int i = 0; i < count; i++)
		ranks[i] = table[labels[i] - range.lowest];
	return found;
}

/* Lists the distinct labels in order, and counts them. If they are many, it also fills `ranks`. */
CPU_INLINE int
list_classes(const int64_t *labels, int count, int64_t *classes, uint16_t *ranks)
{
	LabelRange range = label_range(labels, count);
	int found = 1;

	classes[0] = range.lowest;
	for (int64_t last = range.lowest; last != range.highest; classes[found++] = last)
	{
		if (found == FEW_CLASSES)
			return (uint64_t) range.highest - (uint64_t) range.lowest < TABLE_SIZE
			           ? rank_by_table(labels, count, range, classes, ranks)
			           : rank_by_sorting(labels, count, classes, ranks);
		last = last + 1 == range.highest ? range.highest : next_label(labels, count, last);
	}
	return found;
}

CPU_INLINE void
labels_rank_body(const int64_t *labels, int count, uint16_t *ranks, int *class_count)
{
	int64_t classes[MAX_ROW_LABELS];
	int found = *class_count = list_classes(labels, count, classes, ranks);

	if (found > FEW_CLASSES)
		return;
	memset(ranks, 0, count * sizeof(uint16_t));
	for (int rank = 1; rank < found; rank++)
		for (int i = 0; i < count; i++)
			ranks[i] += labels[i] >= classes[rank];
}

CPU_DISPATCH(labels_rank, (const int64_t *labels, int count, uint16_t *ranks, int *classes),
             (labels, count, ranks, classes))

CPU_INLINE int
weigh_classes(const int64_t *labels, const uint64_t *shares, int members, int64_t *classes,
              uint64_t *weights)
{
	uint16_t ranks[MAX_MEMBERS];
	int count = list_classes(labels, members, classes, ranks);

	if (count > FEW_CLASSES)
	{
		memset(weights, 0, count * sizeof(uint64_t));
		for (int i = 0; i < members; i++)
			weights[ranks[i]] += shares[i];
		return count;
	}
	for (int rank = 0; rank < count; rank++)
	{
		uint64_t sum = 0;

		for (int i = 0; i < members; i++)
			sum += shares[i] & -(uint64_t) (labels[i] == classes[rank]);
		weights[rank] = sum;
	}
	return count;
}

CPU_INLINE void
vote_count_body(const int64_t *labels, const uint64_t *shares, int members, Vote *vote)
{
	int64_t classes[MAX_MEMBERS];
	uint64_t weights[MAX_MEMBERS];
	int count = weigh_classes(labels, shares, members, classes, weights);
	uint64_t first = 0;
	uint64_t second = 0;
	uint64_t total = 0;
	int winner = 0;

	for (int rank = 0; rank < count; rank++)
	{
		uint64_t lighter = weights[rank] < first ? weights[rank] : first;

		first = weights[rank] > first ? weights[rank] : first;
		second = lighter > second ? lighter : second;
		total += weights[rank];
	}
	for (int rank = count - 1; rank >= 0; rank--)
		/* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): count <= MAX_MEMBERS. */
		winner = first - weights[rank] <= TIED_SHARES ? rank : winner;
	*vote = (Vote){classes[winner], first - second, total};
}

CPU_DISPATCH(vote_count, (const int64_t *labels, const uint64_t *shares, int members, Vote *vote),
             (labels, shares, members, vote))
