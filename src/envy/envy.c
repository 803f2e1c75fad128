#include "envy/envy.h"

#include <math.h>

#include "base/work.h"
#include "envy/lottery_table.h"
#include "envy/person.h"
#include "envy/walk.h"

EnvyTotals
envy_totals(const double *utility, const double *lotteries, int64_t people, int outcomes,
            double tolerance)
{
	EnvyTotals totals = {0};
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

static double
per_pair(const EnvyTotals *totals, double sum)
{
	return totals->people < 2 ? NAN : sum / (double) envy_pair_count(totals->people);
}

double
envy_rate(const EnvyTotals *totals)
{
	return per_pair(totals, (double) totals->envious_pairs);
}

double
envy_mean(const EnvyTotals *totals)
{
	return per_pair(totals, totals->envy_sum);
}

Range
envy_rate_interval(const EnvyTotals *totals, double confidence)
{
	return kl_interval(envy_rate(totals), envy_trials(totals->people), confidence);
}

double
envy_people_for_margin(double margin, double confidence)
{
	return 2 * ceil(log(2 / (1 - confidence)) / (2 * margin * margin));
}
