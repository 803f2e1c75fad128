#include "core/remedy/certificate.h"

#include <math.h>

#include "core/base/work.h"

/* For each cell: those whom the rules do not select, and those whom they do. */
static WeightedCount *
count_decisions(const FairTask *task, const FairMix *mix)
{
	WeightedCount *sides = WORK_ALLOC(WeightedCount, 2 * task->cells);

	for (int i = 0; i < task->people; i++)
	{
		WeightedCount row = task->weights[i];
		double chance = 0;

		work_check_interrupts();
		for (int k = 0; k < mix->count; k++)
			chance += mix->weights[k] * rule_selects(mix->rules + (size_t) k * task->cells,
			                                         task->chances + (size_t) i * task->cells,
			                                         task->cells);
		for (int side = 0; side < 2; side++)
		{
			double share = fmin(fmax(side ? chance : 1 - chance, 0), 1);

			weighted_add(&sides[2 * task->cell_of[i] + side],
			             &(WeightedCount){share, share * row.weight, row.typical_weight});
		}
	}
	return sides;
}

/* The constants treat every group alike, so only the rules' part of a rate is uncertain. */
static Parity
blended(const FairMix *mix, Parity rate, bool is_negative)
{
	double share = rules_share(mix);
	double base = mix->constants[!is_negative];

	if (is_negative)
		rate = (Parity){1 - rate.value, {1 - rate.interval.high, 1 - rate.interval.low}};
	return (Parity){base + share * rate.value,
	                {base + share * rate.interval.low, base + share * rate.interval.high}};
}

static void
judge_pair(const FairTask *task, Parity low, Parity high, Certificate *all,
           FamilyCertificate *family)
{
	double below = low.value - low.interval.low;
	double above = high.interval.high - high.value;
	double difference = high.value - low.value + hypot(below, above);
	double ratio =
	    parity_interval(FORM_RATIO, low.value, low.interval, high.value, high.interval).low;
	double ratio_above = task->min_ratio * above;
	double misses[] = {[FORM_DIFFERENCE] = difference - task->max_difference,
	                   [FORM_RATIO] = task->min_ratio > 0
	                                      ? task->min_ratio * high.value - low.value +
	                                            hypot(below, ratio_above)
	                                      : -1};

	all->worst[FORM_DIFFERENCE] = fmax(all->worst[FORM_DIFFERENCE], high.value - low.value);
	all->worst[FORM_RATIO] = fmin(all->worst[FORM_RATIO], low.value / high.value);
	all->bounds[FORM_DIFFERENCE] = fmin(fmax(all->bounds[FORM_DIFFERENCE], difference), 1);
	all->bounds[FORM_RATIO] = fmin(all->bounds[FORM_RATIO], ratio);
	for (GapForm form = 0; form < FORM_COUNT; form++)
	{
		double other = form == FORM_RATIO ? ratio_above : above;

		if (misses[form] <= family->miss)
			continue;
		family->miss = misses[form];
		family->overlap = below + other > 0 ? hypot(below, other) / (below + other) : 1;
	}
}

static FamilyCertificate
judge_family(const FairTask *task, const FairMix *mix, const RateFamily *family,
             const WeightedCount *by_cell, double confidence, Certificate *all)
{
	FamilyCertificate judged = {WORK_ALLOC(Parity, family->groups), -INFINITY, 1};
	WeightedCount *sides = WORK_ALLOC(WeightedCount, 2 * family->groups);

	for (int i = 0; i < 2 * task->cells; i++)
		if (family->group_of[i / 2] != NOT_COMPARED)
			weighted_add(&sides[2 * family->group_of[i / 2] + i % 2], &by_cell[i]);
	for (int g = 0; g < family->groups; g++)
	{
		Rate rate = rate_of(&sides[2 * g + 1], &sides[2 * g]);

		judged.rates[g] = rate_is_defined(rate)
		                      ? (Parity){rate_value(rate), rate_interval(rate, confidence)}
		                      : (Parity){0.5, {0, 1}};
	}
	for (int low = 0; low < family->groups && rules_share(mix) > 0; low++)
		for (int high = 0; high < family->groups; high++)
			if (low != high)
				judge_pair(task, blended(mix, judged.rates[low], task->favors_negative),
				           blended(mix, judged.rates[high], task->favors_negative), all, &judged);
	work_free(sides);
	return judged;
}

Certificate
certificate_of(const FairTask *task, const FairMix *mix)
{
	WeightedCount *sides = count_decisions(task, mix);
	Certificate certificate = {.worst[FORM_RATIO] = 1,
	                           .bounds[FORM_RATIO] = 1,
	                           .families = WORK_ALLOC(FamilyCertificate, task->family_count)};
	double pairs = 0;
	double total = 0;

	for (int i = 0; i < task->family_count; i++)
		pairs += task->families[i].groups * (task->families[i].groups - 1) / 2.0;
	for (int i = 0; i < task->family_count; i++)
		certificate.families[i] = judge_family(task, mix, &task->families[i], sides,
		                                       1 - (1 - task->confidence) / pairs, &certificate);
	for (int cell = 0; cell < task->cells; cell++)
	{
		double weight = sides[2 * cell].weight + sides[2 * cell + 1].weight;
		double selected =
		    rules_share(mix) * sides[2 * cell + 1].weight + mix->constants[1] * weight;
		double wrong = cell % 2 ? weight - selected : selected;

		total += weight;
		certificate.selection_rate += selected;
		certificate.accuracy += weight - wrong;
		certificate.cost += wrong * task->error_costs[cell % 2];
	}
	certificate.selection_rate /= total;
	certificate.accuracy /= total;
	certificate.cost /= total;
	certificate.holds = certificate.bounds[FORM_DIFFERENCE] <= task->max_difference &&
	                    certificate.bounds[FORM_RATIO] >= task->min_ratio;
	work_free(sides);
	return certificate;
}
