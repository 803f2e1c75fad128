/*
 * envy_summary of lotteries: it keeps each person and each distinct lottery, and walks at the end.
 */
#include "postgres.h"

#include "core/envy/person.h"
#include "core/envy/totals.h"
#include "envy/row.h"
#include "envy/summary.h"
#include "pg/job.h"

#define FIRST_CAPACITY 4

/* Once there is a person, the table's contents follow, and then the people. */
typedef struct LotterySummary
{
	SummaryHead head;
	LotteryTable table;
} LotterySummary;

static inline size_t
people_offset(int outcomes, int64 capacity)
{
	return offsetof(LotterySummary, table) + lottery_table_size(outcomes, capacity);
}

static inline size_t
people_bytes(int outcomes, int64 people)
{
	return people * person_size(outcomes) * sizeof(double);
}

static inline double *
person_at(const LotterySummary *state, int64 number)
{
	int outcomes = state->table.outcomes;

	return (double *) ((char *) state + people_offset(outcomes, state->table.capacity) +
	                   people_bytes(outcomes, number));
}

static bool
is_valid(const void *bytes, size_t size)
{
	const LotterySummary *state = bytes;
	const SummaryHead *head = &state->head;

	if (!summary_head_is_valid(head))
		return false;
	if (head->people == 0)
		return true;

	size_t room = size - offsetof(LotterySummary, table);

	return state->table.outcomes == head->outcomes && (size_t) head->people <= room &&
	       people_bytes(state->table.outcomes, head->people) <= room &&
	       lottery_table_is_valid(&state->table,
	                              room - people_bytes(state->table.outcomes, head->people),
	                              head->people);
}

static const StateKind lottery_summary = {STATE_TAG('E', 'L', 'S', 2), sizeof(LotterySummary),
                                          is_valid};
STATE_REGISTER(lottery_summary)

static LotterySummary *
with_empty_table(LotterySummary *state, int outcomes)
{
	state = state_reserve(state, people_offset(outcomes, FIRST_CAPACITY) +
	                                 people_bytes(outcomes, FIRST_CAPACITY));
	state->head.outcomes = outcomes;
	lottery_table_init(&state->table, outcomes, FIRST_CAPACITY);
	return state;
}

/* Makes room for one more lottery, and for `people` in all, of whom `stored` are there already. */
static inline LotterySummary *
with_room(LotterySummary *state, int64 stored, int64 people)
{
	int outcomes = state->table.outcomes;
	bool grows = lottery_table_is_full(&state->table);
	size_t offset = people_offset(outcomes, state->table.capacity * (grows ? 2 : 1));

	state = state_reserve(state, offset + people_bytes(outcomes, people));
	if (unlikely(grows))
	{
		memmove((char *) state + offset, person_at(state, 0), people_bytes(outcomes, stored));
		lottery_table_grow(&state->table);
	}
	return state;
}

PG_FUNCTION_INFO_V1(envy_lotteries_step);
Datum
envy_lotteries_step(PG_FUNCTION_ARGS)
{
	LotterySummary *state = state_for_update(fcinfo, &lottery_summary);
	Vector utility;
	Vector lottery;

	if (!state)
		state = state_new(&lottery_summary, sizeof(LotterySummary));
	if (!summary_accept_row(&state->head, fcinfo))
		return state_result(fcinfo, state);
	if (!vectors_read(&utility, PG_GETARG_DATUM(1), "utility", &lottery, PG_GETARG_DATUM(2),
	                  "allocation"))
	{
		state->head.skipped++;
		return state_result(fcinfo, state);
	}
	check_utility(&utility, (int) state->head.outcomes);

	Expectation own = check_lottery(&lottery, &utility);
	int64 people = state->head.people;

	if (people == 0)
		state = with_empty_table(state, utility.length);
	state = with_room(state, people, people + 1);
	lottery_table_add(&state->table, lottery.values, 1);
	person_fill(person_at(state, people), utility.values, own, utility.length);
	state->table.has_lopsided_person |=
	    person_is_lopsided(person_at(state, people), utility.length);
	check_comparisons(++state->head.people, state->table.count);
	return state_result(fcinfo, state);
}

static void *
merge(void *into, const void *from)
{
	LotterySummary *state = into;
	const LotterySummary *other = from;
	int64 stored = state->head.people;

	summary_merge_heads(&state->head, &other->head);
	if (other->head.people == 0)
		return state;
	if (stored == 0)
		state = with_empty_table(state, other->table.outcomes);
	for (int i = 0; i < other->table.count; i++)
	{
		const LotteryEntry *entry = lottery_table_entry(&other->table, i);

		work_check_interrupts();
		state = with_room(state, stored, state->head.people);
		lottery_table_add(&state->table, entry->probabilities, entry->holders);
	}
	state->table.has_lopsided_person |= other->table.has_lopsided_person;
	memcpy(person_at(state, stored), person_at(other, 0),
	       people_bytes(other->table.outcomes, other->head.people));
	check_comparisons(state->head.people, state->table.count);
	return state;
}

PG_FUNCTION_INFO_V1(envy_lotteries_combine);
Datum
envy_lotteries_combine(PG_FUNCTION_ARGS)
{
	return state_combine(fcinfo, &lottery_summary, merge);
}

PG_FUNCTION_INFO_V1(envy_lotteries_final);
Datum
envy_lotteries_final(PG_FUNCTION_ARGS)
{
	const LotterySummary *state = state_read(fcinfo, 0, &lottery_summary);
	EnvyTotals totals = {0};

	if (state && state->head.people > 0)
	{
		check_comparisons(state->head.people, state->table.count);

		Job job = job_begin();

		walk_totals(&(Walk){.lotteries = lotteries_pack(&state->table, NULL),
		                    .persons = person_at(state, 0),
		                    .people = state->head.people,
		                    .tolerance = state->head.tolerance},
		            &totals);
		job_end(&job);
	}
	return summary_record(fcinfo, state ? &state->head : NULL, &totals, "lotteries");
}
