#include "postgres.h"

#include "core/base/work.h"
#include "report/envy_pairs.h"

static int
compare_most_envy(const void *left, const void *right, void *highest)
{
	int a = *(const int *) left;
	int b = *(const int *) right;
	int order = (((double *) highest)[a] < ((double *) highest)[b]) -
	            (((double *) highest)[a] > ((double *) highest)[b]);

	return order ? order : a - b;
}

static void
choose_most_envious(const GroupEnvySums *totals, int groups, bool *is_chosen)
{
	double *highest = WORK_ALLOC(double, groups);
	int *order = WORK_ALLOC(int, groups);

	for (int envier = 0; envier < groups; envier++)
	{
		work_check_interrupts();
		order[envier] = envier;
		for (int envied = 0; envied < groups; envied++)
			highest[envier] = fmax(highest[envier], group_envy_rate(totals, envier, envied));
	}
	qsort_arg(order, groups, sizeof(int), compare_most_envy, highest);
	for (int i = 0; i < MAX_MAPPED_GROUPS * MAX_MAPPED_GROUPS; i++)
		is_chosen[order[i / MAX_MAPPED_GROUPS] * groups + order[i % MAX_MAPPED_GROUPS]] = true;
}

/* A pair's interval depends on its rate and its smaller group, so among that group's pairs the
 * highest rate is the worst. */
static void
choose_worst_of(const Population *population, const GroupEnvySums *totals, int own, int width,
                bool *is_chosen)
{
	const EnvyGroup *groups = population->groups;
	int count = population->group_count;
	int worst = own * count + own;
	double highest = -1;

	work_check_interrupts();
	is_chosen[worst] = true;
	for (int other = 0; other < count; other++)
	{
		int pairs[] = {own * count + other, other * count + own};

		if (other == own || groups[other].people < groups[own].people ||
		    !group_is_known(groups[other].values, width))
			continue;
		for (int i = 0; i < 2; i++)
			if (group_envy_rate(totals, pairs[i] / count, pairs[i] % count) > highest)
			{
				worst = pairs[i];
				highest = group_envy_rate(totals, worst / count, worst % count);
			}
	}
	is_chosen[worst] = true;
}

bool *
choose_pairs(const Population *population, const GroupEnvySums *totals, int width)
{
	int groups = population->group_count;
	bool *is_chosen = WORK_ALLOC(bool, (size_t) groups *groups);

	choose_most_envious(totals, groups, is_chosen);
	for (int own = 0; own < groups; own++)
		choose_worst_of(population, totals, own, width, is_chosen);
	return is_chosen;
}
