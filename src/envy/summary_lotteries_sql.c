/*
 * envy_summary of lotteries: it keeps each person and each distinct lottery, and walks at the end.
 * Past the limits it keeps a sample instead.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "core/envy/person.h"
#include "core/envy/totals.h"
#include "envy/row.h"
#include "envy/sampling.h"
#include "envy/summary.h"
#include "pg/job.h"
#include "pg/settings.h"

#define FIRST_CAPACITY 4

/* Of the state's room. The rest is for the sample that would replace it. */
#define EXACT_SHARE 0.85

/* Once there is a person, the table's contents follow, and then the people. */
typedef struct LotterySummary
{
	SummaryHead head;
	int64 is_sampled; /* then a Reservoir takes the table's place */
	LotteryTable table;
} LotterySummary;

static inline Reservoir *
reservoir_of(const LotterySummary *state)
{
	return (Reservoir *) &state->table;
}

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
		return !state->is_sampled;

	size_t room = size - offsetof(LotterySummary, table);

	if (state->is_sampled)
		return reservoir_is_valid(reservoir_of(state), room) &&
		       reservoir_of(state)->outcomes == head->outcomes;
	return state->table.outcomes == head->outcomes && (size_t) head->people <= room &&
	       people_bytes(state->table.outcomes, head->people) <= room &&
	       lottery_table_is_valid(&state->table,
	                              room - people_bytes(state->table.outcomes, head->people),
	                              head->people);
}

static const StateKind lottery_summary = {STATE_TAG('E', 'L', 'S', 3), sizeof(LotterySummary),
                                          is_valid, true};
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

static inline bool
can_count(int outcomes, int64 people, int64 lotteries, double room)
{
	double bytes = (double) people_offset(outcomes, (int64) pg_nextpower2_64(lotteries + 1)) +
	               (double) people_bytes(outcomes, people) + walk_memory(outcomes, lotteries);

	return (double) people * (double) lotteries <= max_comparisons && bytes <= EXACT_SHARE * room;
}

/* `people` of those in an exact state. */
static void
add_to_sample(Reservoir *reservoir, const LotterySummary *exact, int64 people)
{
	LotteryDealer dealer = {&exact->table};

	for (int64 i = 0; i < people; i++)
	{
		work_check_interrupts();
		reservoir_add(reservoir, person_at(exact, i), deal_lottery(&dealer));
	}
}

/* A new state, with a sample of the people that are stored. */
static LotterySummary *
as_sample(const LotterySummary *exact, int64 stored)
{
	int outcomes = (int) exact->head.outcomes;
	int capacity =
	    reservoir_capacity(outcomes, SAMPLE_MEMORY_SHARE * max_memory_bytes(), MAX_SAMPLED_PEOPLE);
	LotterySummary *state =
	    state_reserve(state_new(&lottery_summary, sizeof(LotterySummary)),
	                  offsetof(LotterySummary, table) + reservoir_size(outcomes, capacity));
	StateHeader header = state->head.header;

	state->head = exact->head;
	state->head.header = header;
	state->is_sampled = true;
	reservoir_init(reservoir_of(state), outcomes, capacity, 0);
	add_to_sample(reservoir_of(state), exact, stored);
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
	if (unlikely(!state->is_sampled && people > 0 &&
	             !can_count(utility.length, people + 1, state->table.count, state_room(fcinfo))))
		state = as_sample(state, people);
	state->head.people++;
	if (state->is_sampled)
	{
		double person[MAX_OUTCOMES + 1];

		person_fill(person, utility.values, own, utility.length);
		reservoir_add(reservoir_of(state), person, lottery.values);
		return state_result(fcinfo, state);
	}
	state = with_room(state, people, people + 1);
	lottery_table_add(&state->table, lottery.values, 1);
	person_fill(person_at(state, people), utility.values, own, utility.length);
	state->table.has_lopsided_person |=
	    person_is_lopsided(person_at(state, people), utility.length);
	return state_result(fcinfo, state);
}

/* Lotteries that both have are counted twice for memory, and once for the comparisons. */
static bool
can_merge(const LotterySummary *state, const LotterySummary *other)
{
	int outcomes = state->table.outcomes;
	int64 both = state->table.count + other->table.count;
	double bytes = (double) people_offset(outcomes, (int64) pg_nextpower2_64(both + 1)) +
	               (double) people_bytes(outcomes, state->head.people);

	return (double) state->head.people * Max(state->table.count, other->table.count) <=
	           max_comparisons &&
	       bytes <= state_room_to_merge();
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
		state = with_empty_table(state, (int) other->head.outcomes);
	if (!state->is_sampled && (other->is_sampled || !can_merge(state, other)))
		state = as_sample(state, stored);
	if (state->is_sampled)
	{
		if (other->is_sampled)
			reservoir_merge(reservoir_of(state), reservoir_of(other));
		else
			add_to_sample(reservoir_of(state), other, other->head.people);
		return state;
	}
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
	EnvyTotals totals = {};

	if (!state || state->head.people == 0)
		return summary_record(fcinfo, state ? &state->head : NULL, envy_figures(&totals), 0,
		                      "lotteries");

	Job job = job_begin();
	EnvyFigures figures;

	if (!state->is_sampled && (double) state->head.people * state->table.count <= max_comparisons)
	{
		walk_totals(&(Walk){.lotteries = lotteries_pack(&state->table, NULL),
		                    .persons = person_at(state, 0),
		                    .people = state->head.people,
		                    .tolerance = state->head.tolerance},
		            &totals);
		figures = envy_figures(&totals);
	}
	else
	{
		SampledPeople people = reservoir_people(
		    reservoir_of(state->is_sampled ? state : as_sample(state, state->head.people)));

		figures = estimate_envy(&people, &people, state->head.tolerance, sampled_pairs(1));
		notice_estimate(state->head.people);
	}
	job_end(&job);
	return summary_record(fcinfo, &state->head, figures, totals.envious_pairs, "lotteries");
}
