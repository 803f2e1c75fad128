#include "core/remedy/rule_program.h"

#include <math.h>
#include <string.h>

#include "core/base/work.h"
#include "core/lp/lp.h"

#define CONSTANTS 2
#define MIN_WEIGHT 1e-7

/* A rule that would lower the mean cost by less is not worth another round. */
#define MIN_GAIN 2e-5
#define MAX_ROUNDS 300

/* Of selecting a person, over not doing so. The dearer error costs 1. */
static double
selection_cost(const FairTask *task, int cell)
{
	return (cell % 2 ? -task->error_costs[1] : task->error_costs[0]) /
	       fmax(task->error_costs[0], task->error_costs[1]);
}

/* The cost, and each rate's numerator. */
static void
predict(const FairTask *task, const double *rule, double weight, double *column)
{
	double *selected = WORK_ALLOC(double, task->cells);
	double *rates = column + 1;
	double total = 0;

	for (int i = 0; i < task->people; i++)
	{
		const double *chances = task->chances + (size_t) i * task->cells;
		double share = task->weights[i].weight * rule_selects(rule, chances, task->cells);

		total += task->weights[i].weight;
		for (int cell = 0; cell < task->cells; cell++)
			selected[cell] += share * chances[cell];
	}
	work_check_interrupts();
	for (int cell = 0; cell < task->cells; cell++)
		column[0] += (selected[cell] *= weight / total) * selection_cost(task, cell);
	for (int f = 0; f < task->family_count; rates += task->families[f++].groups)
		for (int cell = 0; cell < task->cells; cell++)
			if (task->families[f].group_of[cell] != NOT_COMPARED)
				rates[task->families[f].group_of[cell]] += selected[cell];
	work_free(selected);
}

static void
divide_by_totals(const RuleProgram *program, double *column)
{
	for (int i = 0; i < program->rate_count; i++)
		column[1 + i] /= program->totals[i];
}

double *
predicted_rates(const RuleProgram *program, const FairMix *mix)
{
	double *column = WORK_ALLOC(double, 1 + program->rate_count);

	for (int k = 0; k < mix->count; k++)
		predict(program->task, mix->rules + (size_t) k * program->task->cells, mix->weights[k],
		        column);
	divide_by_totals(program, column);
	return column;
}

static double *
column_of(const RuleProgram *program, int rule)
{
	return program->columns + (size_t) rule * (1 + program->rate_count);
}

static void
add_rule(RuleProgram *program, const double *rule)
{
	size_t cells = program->task->cells;

	if (program->count == program->capacity)
	{
		program->capacity = 2 * program->capacity + 16;
		program->rules = work_resize(program->rules, program->capacity, cells * sizeof(double));
		program->columns = work_resize(program->columns, program->capacity,
		                               (1 + program->rate_count) * sizeof(double));
	}

	double *column =
	    memset(column_of(program, program->count), 0, (1 + program->rate_count) * sizeof(double));

	memcpy(program->rules + program->count++ * cells, rule, cells * sizeof(double));
	predict(program->task, rule, 1, column);
	divide_by_totals(program, column);
}

FairMix
cheapest_rule(const FairTask *task)
{
	FairMix mix = {1, WORK_ALLOC(double, task->cells), WORK_ALLOC(double, 1)};

	mix.weights[0] = 1;
	for (int cell = 0; cell < task->cells; cell++)
		mix.rules[cell] = selection_cost(task, cell);
	return mix;
}

RuleProgram
rule_program_new(const FairTask *task)
{
	RuleProgram program = {task, .rules = WORK_ALLOC(double, 0), .columns = WORK_ALLOC(double, 0)};
	double *constant = WORK_ALLOC(double, task->cells);

	for (int f = 0; f < task->family_count; f++)
		program.rate_count += task->families[f].groups;
	program.margins = WORK_ALLOC(Range, program.rate_count);

	double *everyone = WORK_ALLOC(double, 1 + program.rate_count);
	double *all = WORK_ALLOC(double, task->cells);

	for (int cell = 0; cell < task->cells; cell++)
		all[cell] = -1;
	predict(task, all, 1, everyone);
	program.totals = everyone + 1;
	add_rule(&program, constant);
	add_rule(&program, all);
	add_rule(&program, cheapest_rule(task).rules);
	return program;
}

static int
least_certain(const Range *margins, int count)
{
	int widest = 0;

	for (int i = 1; i < count; i++)
		if (margins[i].low + margins[i].high > margins[widest].low + margins[widest].high)
			widest = i;
	return widest;
}

static void
add_limits(const FairTask *task, Lp *lp, int lowest, int highest)
{
	int ends[] = {lowest, highest};
	double ratio = task->min_ratio;

	lp_set_column(lp, lowest, 0, -INFINITY, INFINITY);
	lp_set_column(lp, highest, 0, -INFINITY, INFINITY);
	if (task->max_difference < 1)
		lp_add_row(lp, 2, ends, (double[]){-1, 1}, -INFINITY, task->max_difference);
	if (ratio > 0)
		lp_add_row(lp, 2, ends,
		           task->favors_negative ? (double[]){-ratio, 1} : (double[]){-1, ratio}, -INFINITY,
		           task->favors_negative ? 1 - ratio : 0);
}

/*
 * Its variables are the rules' weights, and then each family's lowest and highest rate. The least
 * certain group has two of its own, so that it is not held against itself. Its rows are the
 * weights' sum, two for each rate, and the limits.
 */
static Lp *
build_program(const RuleProgram *program)
{
	const FairTask *task = program->task;
	int count = program->count;
	Lp *lp = lp_create(count + 4 * task->family_count);
	int *columns = WORK_ALLOC(int, count + 1);
	double *values = WORK_ALLOC(double, count + 1);

	for (int k = 0; k < count; k++)
	{
		lp_set_column(lp, columns[k] = k, column_of(program, k)[0], 0, INFINITY);
		values[k] = 1;
	}
	lp_add_row(lp, count, NULL, values, 1, 1);
	values[count] = -1;
	for (int f = 0, rate = 0; f < task->family_count; f++)
	{
		int apart = least_certain(program->margins + rate, task->families[f].groups);

		for (int g = 0; g < task->families[f].groups; g++, rate++)
			for (int is_high = 0; is_high < 2; is_high++)
			{
				double margin = is_high ? program->margins[rate].high : -program->margins[rate].low;

				for (int k = 0; k < count; k++)
					values[k] = column_of(program, k)[1 + rate] + (k < CONSTANTS ? 0 : margin);
				columns[count] = count + 4 * f + 2 * (g == apart) + is_high;
				lp_add_row(lp, count + 1, columns, values, is_high ? -INFINITY : 0,
				           is_high ? 0 : INFINITY);
			}
	}
	for (int f = 0, ends = count; f < task->family_count; f++, ends += 4)
	{
		add_limits(task, lp, ends, ends + 3);
		add_limits(task, lp, ends + 2, ends + 1);
		if (task->families[f].groups > 2)
			add_limits(task, lp, ends, ends + 1);
	}
	work_free(columns);
	work_free(values);
	return lp;
}

/* Adds the rule that the prices ask for, and returns what it could gain. */
static double
add_priced_rule(RuleProgram *program, const Lp *lp, double *rule)
{
	const FairTask *task = program->task;

	for (int cell = 0; cell < task->cells; cell++)
	{
		rule[cell] = selection_cost(task, cell);
		for (int f = 0, first = 0; f < task->family_count; first += task->families[f++].groups)
		{
			int rate = first + task->families[f].group_of[cell];

			if (task->families[f].group_of[cell] != NOT_COMPARED)
				rule[cell] -= (lp_price(lp, 1 + 2 * rate) + lp_price(lp, 2 + 2 * rate)) /
				              program->totals[rate];
		}
	}
	add_rule(program, rule);

	const double *column = column_of(program, program->count - 1);
	double gain = lp_price(lp, 0) - column[0];

	for (int rate = 0; rate < program->rate_count; rate++)
		gain += lp_price(lp, 1 + 2 * rate) * (column[1 + rate] - program->margins[rate].low) +
		        lp_price(lp, 2 + 2 * rate) * (column[1 + rate] + program->margins[rate].high);
	return gain;
}

static void
read_mix(const RuleProgram *program, const Lp *lp, FairMix *mix)
{
	size_t cells = program->task->cells;
	double total = 0;

	mix->count = 0;
	for (int k = 0; k < program->count; k++)
	{
		double weight = lp_value(lp, k) > MIN_WEIGHT ? fmin(lp_value(lp, k), 1) : 0;

		if (k < CONSTANTS)
			mix->constants[k] = weight;
		else if (weight > 0 && mix->count <= 2 * program->rate_count)
		{
			memcpy(mix->rules + mix->count * cells, program->rules + k * cells,
			       cells * sizeof(double));
			total += mix->weights[mix->count++] = weight;
		}
	}
	for (int k = 0; k < mix->count; k++)
		mix->weights[k] /= total;
	if (mix->count == 0)
		mix->constants[0] = 1 - mix->constants[1];
}

/* Rules that the last mix has no use for only slow the program down. */
static void
drop_unused(RuleProgram *program, const FairMix *mix)
{
	program->count = CONSTANTS;
	for (int k = 0; k < mix->count; k++)
		add_rule(program, mix->rules + (size_t) k * program->task->cells);
}

FairMix
rule_program_solve(RuleProgram *program)
{
	int most = 2 * program->rate_count + 1;
	FairMix mix = {0,
	               work_alloc(most, program->task->cells * sizeof(double)),
	               WORK_ALLOC(double, most),
	               {1, 0}};
	double *rule = WORK_ALLOC(double, program->task->cells);
	double gain = INFINITY;

	for (int round = 0; round < MAX_ROUNDS && gain > MIN_GAIN; round++)
	{
		Lp *lp = build_program(program);

		work_progress("mixing rules", round, MAX_ROUNDS);
		gain = 0;
		if (lp_solve(lp))
		{
			read_mix(program, lp, &mix);
			gain = add_priced_rule(program, lp, rule);
		}
		lp_free(lp);
	}
	if (program->count > MAX_ROUNDS / 2)
		drop_unused(program, &mix);
	work_free(rule);
	return mix;
}
