#include "core/envy/lottery_table.h"

#include <assert.h>
#include <string.h>

#include "core/base/cpu.h"
#include "core/base/hash.h"
#include "core/base/work.h"

#define FIRST_CAPACITY 16
#define SLOTS_PER_ENTRY 2

/* A slot holds an entry's number plus one, or 0 if it is free. */
static inline uint32_t *
slots_of(const LotteryTable *table)
{
	return (uint32_t *) (table + 1);
}

static inline size_t
entry_size(int outcomes)
{
	return sizeof(LotteryEntry) + outcomes * sizeof(double);
}

LotteryEntry *
lottery_table_entry(const LotteryTable *table, int number)
{
	char *entries = (char *) (slots_of(table) + SLOTS_PER_ENTRY * table->capacity);

	return (LotteryEntry *) (entries + number * entry_size(table->outcomes));
}

size_t
lottery_table_size(int outcomes, int64_t capacity)
{
	return sizeof(LotteryTable) +
	       capacity * (SLOTS_PER_ENTRY * sizeof(uint32_t) + entry_size(outcomes));
}

static void
free_slots(LotteryTable *table)
{
	memset(slots_of(table), 0, SLOTS_PER_ENTRY * table->capacity * sizeof(uint32_t));
}

void
lottery_table_init(LotteryTable *table, int outcomes, int64_t capacity)
{
	assert(capacity > 0 && (capacity & (capacity - 1)) == 0);
	*table = (LotteryTable){.outcomes = outcomes, .capacity = capacity};
	free_slots(table);
}

/* A sum of independent terms, so that it vectorises. */
CPU_INLINE void
hash_lottery_body(const double *lottery, int outcomes, uint64_t *hash)
{
	uint64_t sum = 0;
	uint64_t salt = 0;

	for (int y = 0; y < outcomes; y++)
	{
		uint64_t bits;

		memcpy(&bits, &lottery[y], sizeof(bits));
		salt += UINT64_C(0x9e3779b97f4a7c15);
		sum += hash_mix(bits ^ salt);
	}
	*hash = sum;
}

static void hash_lottery(const double *lottery, int outcomes, uint64_t *hash);
CPU_DISPATCH(hash_lottery, (const double *lottery, int outcomes, uint64_t *hash),
             (lottery, outcomes, hash))

/* The lottery's slot, or the free one where it belongs. */
static uint32_t *
find_slot(const LotteryTable *table, const double *lottery)
{
	uint64_t mask = SLOTS_PER_ENTRY * table->capacity - 1;
	uint64_t position;

	for (hash_lottery(lottery, table->outcomes, &position);; position++)
	{
		uint32_t *slot = &slots_of(table)[position & mask];

		/* Equal numbers with other bits, such as -0, only cost an extra entry. */
		if (*slot == 0 ||
		    memcmp((const void *) lottery,
		           (const void *) lottery_table_entry(table, *slot - 1)->probabilities,
		           table->outcomes * sizeof(double)) == 0)
			return slot;
	}
}

void
lottery_table_grow(LotteryTable *table)
{
	const LotteryEntry *entries = lottery_table_entry(table, 0);

	table->capacity *= 2;
	memmove(lottery_table_entry(table, 0), entries, table->count * entry_size(table->outcomes));
	free_slots(table);
	for (int i = 0; i < table->count; i++)
	{
		work_check_interrupts();
		*find_slot(table, lottery_table_entry(table, i)->probabilities) = i + 1;
	}
}

LotteryTable *
lottery_table_new(int outcomes)
{
	LotteryTable *table = work_alloc(lottery_table_size(outcomes, FIRST_CAPACITY), 1);

	lottery_table_init(table, outcomes, FIRST_CAPACITY);
	return table;
}

LotteryTable *
lottery_table_with_room(LotteryTable *table)
{
	if (lottery_table_is_full(table))
	{
		table = work_resize(table, lottery_table_size(table->outcomes, 2 * table->capacity), 1);
		lottery_table_grow(table);
	}
	return table;
}

int
lottery_table_add(LotteryTable *table, const double *lottery, int64_t holders)
{
	assert(!lottery_table_is_full(table) && holders > 0);

	uint32_t *slot = find_slot(table, lottery);

	if (*slot == 0)
	{
		LotteryEntry *entry = lottery_table_entry(table, table->count);

		entry->holders = 0;
		memcpy(entry->probabilities, lottery, table->outcomes * sizeof(double));
		*slot = ++table->count;
	}
	lottery_table_entry(table, *slot - 1)->holders += holders;
	return *slot - 1;
}

bool
lottery_table_is_valid(const LotteryTable *table, size_t size, int64_t people)
{
	int64_t capacity = table->capacity;
	int64_t taken = 0;

	if (capacity < 1 || capacity > INT32_MAX || (capacity & (capacity - 1)) != 0 ||
	    table->count < 0 || table->count > capacity ||
	    lottery_table_size(table->outcomes, capacity) > size)
		return false;
	for (int64_t i = 0; i < SLOTS_PER_ENTRY * capacity; i++)
	{
		if (slots_of(table)[i] > (uint32_t) table->count)
			return false;
		taken += slots_of(table)[i] != 0;
	}
	for (int i = 0; i < table->count; i++)
	{
		int64_t holders = lottery_table_entry(table, i)->holders;

		if (holders < 1 || holders > people)
			return false;
		people -= holders;
	}
	return people == 0 && taken <= table->count;
}
