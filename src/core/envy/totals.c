#include "core/envy/totals.h"

#include "core/base/work.h"
#include "core/envy/person.h"

/* Bounds the memory for people's own sums. */
#define PEOPLE_PER_TOTAL (1 << 18)

void
walk_totals(const Walk *walk, EnvyTotals *totals)
{
	for (int64_t first = 0; first < walk->people; first += PEOPLE_PER_TOTAL)
	{
		Walk part = walk_of_people(walk, first, PEOPLE_PER_TOTAL);
		double sum = 0;

		part.kind = WALK_BY_PERSON;
		part.by_person = WORK_ALLOC(PersonEnvy, part.people);
		walk_run(&part);
		for (int64_t i = 0; i < part.people; i++)
		{
			const PersonEnvy *envy = &part.by_person[i];

			totals->envious_pairs += (int64_t) envy->envies;
			totals->max_envy = envy->max > totals->max_envy ? envy->max : totals->max_envy;
			sum += envy->sum;
		}
		totals->envy_sum += sum;
		totals->people += part.people;
		work_free(part.by_person);
	}
}

EnvyTotals
envy_totals(const double *utility, const double *lotteries, int64_t people, int outcomes,
            double tolerance)
{
	EnvyTotals totals = {};
	double *persons = work_alloc(people, person_size(outcomes) * sizeof(double));
	LotteryTable *table = lottery_table_new(outcomes);

	for (int64_t i = 0; i < people; i++)
	{
		const double *wishes = utility + i * outcomes;
		const double *lottery = lotteries + i * outcomes;
		double *person = persons + i * person_size(outcomes);
		double total;

		work_check_interrupts();
		person_fill(person, wishes, lottery_expectation(wishes, lottery, outcomes, &total),
		            outcomes);
		table->has_lopsided_person |= person_is_lopsided(person, outcomes);
		table = lottery_table_with_room(table);
		lottery_table_add(table, lottery, 1);
	}

	Lotteries packed = lotteries_pack(table, NULL);

	walk_totals(
	    &(Walk){.lotteries = packed, .persons = persons, .people = people, .tolerance = tolerance},
	    &totals);
	lotteries_free(&packed);
	work_free(table);
	work_free(persons);
	return totals;
}
