/*
 * Distinct lotteries, and how many people hold each. The table is flat, so that it can lie inside
 * an aggregate's state: this header, then the hash slots, then a count and a lottery for each
 * entry.
 */
#ifndef ENVYFREE_CORE_ENVY_LOTTERY_TABLE_H
#define ENVYFREE_CORE_ENVY_LOTTERY_TABLE_H

#include <stddef.h>
#include <stdint.h>

typedef struct LotteryTable
{
	int32_t outcomes;
	int32_t count;
	int64_t capacity;            /* a power of two */
	int64_t has_lopsided_person; /* among the holders: see person_is_lopsided() */
} LotteryTable;

static_assert(sizeof(LotteryTable) % sizeof(double) == 0, "what follows it must stay aligned");

typedef struct LotteryEntry
{
	int64_t holders;
	double probabilities[];
} LotteryEntry;

extern size_t lottery_table_size(int outcomes, int64_t capacity);

/* Both need lottery_table_size() bytes at `table`. Growing doubles the capacity. */
extern void lottery_table_init(LotteryTable *table, int outcomes, int64_t capacity);
extern void lottery_table_grow(LotteryTable *table);

static inline bool
lottery_table_is_full(const LotteryTable *table)
{
	return table->count == table->capacity;
}

/* For a table in memory of its own: a new one, and the same one moved if it had to grow. */
extern LotteryTable *lottery_table_new(int outcomes);
extern LotteryTable *lottery_table_with_room(LotteryTable *table);

/* Returns the lottery's number. The table must not be full. */
extern int lottery_table_add(LotteryTable *table, const double *lottery, int64_t holders);

extern LotteryEntry *lottery_table_entry(const LotteryTable *table, int number);

/* Whether `size` bytes from outside begin with a usable table of `people` holders in all. */
extern bool lottery_table_is_valid(const LotteryTable *table, size_t size, int64_t people);

#endif
