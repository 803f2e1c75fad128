#include "core/envy/lotteries.h"

#include "core/base/work.h"

/* A sparse term needs a load of its own, where dense terms share theirs across a tile. */
#define SPARSE_TERM_COST 1.3

static double
lottery_total(const LotteryEntry *entry, int outcomes)
{
	double total = 0;

	for (int y = 0; y < outcomes; y++)
		total += entry->probabilities[y];
	return total;
}

/* The most outcomes that any one lottery can give. */
static int
widest_support(const LotteryTable *table)
{
	int widest = 1;

	for (int i = 0; i < table->count && widest < table->outcomes; i++)
	{
		const LotteryEntry *entry = lottery_table_entry(table, i);
		int support = 0;

		work_check_interrupts();
		for (int y = 0; y < table->outcomes; y++)
			support += entry->probabilities[y] != 0;
		widest = support > widest ? support : widest;
	}
	return widest;
}

static void
pack_one(Lotteries *lotteries, int position, const LotteryEntry *entry)
{
	size_t term = (size_t) position * lotteries->terms;
	double total = lottery_total(entry, lotteries->outcomes);

	if (!lotteries->term_outcomes)
	{
		for (int y = 0; y < lotteries->terms; y++)
			lotteries->probabilities[term + y] = entry->probabilities[y] / total;
		return;
	}
	for (int y = 0; y < lotteries->outcomes; y++)
		if (entry->probabilities[y] != 0)
		{
			lotteries->term_outcomes[term] = y;
			lotteries->probabilities[term++] = entry->probabilities[y] / total;
		}
}

Lotteries
lotteries_pack(const LotteryTable *table, const int *order)
{
	int dense_terms = table->outcomes - 1;
	int support = widest_support(table);
	/* With one term, envy is a plain difference of utilities, and has no rounding of its own. */
	bool sparse =
	    support == 1 || table->has_lopsided_person || support * SPARSE_TERM_COST < dense_terms;
	Lotteries lotteries = {.outcomes = table->outcomes,
	                       .count = (table->count + LOTTERY_TILE - 1) / LOTTERY_TILE * LOTTERY_TILE,
	                       .terms = sparse ? support : dense_terms};

	lotteries.holders = WORK_ALLOC(double, lotteries.count);
	lotteries.probabilities = work_alloc(lotteries.count, lotteries.terms * sizeof(double));
	if (sparse)
		lotteries.term_outcomes = work_alloc(lotteries.count, lotteries.terms * sizeof(int32_t));
	for (int i = 0; i < lotteries.count; i++)
	{
		int place = i < table->count ? i : table->count - 1;
		const LotteryEntry *entry = lottery_table_entry(table, order ? order[place] : place);

		work_check_interrupts();
		pack_one(&lotteries, i, entry);
		lotteries.holders[i] = i == place ? (double) entry->holders : 0;
		lotteries.unshared += lotteries.unshared == i && lotteries.holders[i] == 1;
	}
	return lotteries;
}

void
lotteries_free(Lotteries *lotteries)
{
	work_free(lotteries->holders);
	work_free(lotteries->probabilities);
	if (lotteries->term_outcomes)
		work_free(lotteries->term_outcomes);
}

int
lotteries_fitting(const Lotteries *lotteries, size_t bytes, size_t extra)
{
	size_t term_size = sizeof(double) + (lotteries->term_outcomes ? sizeof(int32_t) : 0);
	size_t tile_size = LOTTERY_TILE * (sizeof(double) + extra + lotteries->terms * term_size);

	return (int) (bytes / tile_size + 1) * LOTTERY_TILE;
}

Lotteries
lotteries_slice(const Lotteries *lotteries, int first, int count)
{
	Lotteries slice = *lotteries;
	size_t first_term = (size_t) first * lotteries->terms;

	slice.count = count < lotteries->count - first ? count : lotteries->count - first;
	slice.unshared -= first;
	slice.holders += first;
	slice.probabilities += first_term;
	if (slice.term_outcomes)
		slice.term_outcomes += first_term;
	return slice;
}
