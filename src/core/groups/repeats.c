#include "core/groups/repeats.h"

#include <math.h>
#include <string.h>

void
repeats_finish(Repeats *repeats)
{
	for (int a = 0; a < CONFUSION_CELLS; a++)
	{
		repeats->sums[a] += repeats->own[a];
		for (int b = 0; b < CONFUSION_CELLS; b++)
			repeats->products[a][b] += repeats->own[a] * repeats->own[b];
	}
	memset(repeats->own, 0, sizeof(repeats->own));
}

void
repeats_add(Repeats *repeats, int64_t person, ConfusionCell cell, double share)
{
	if (person != repeats->person || repeats->people == 0)
	{
		repeats_finish(repeats);
		repeats->people++;
	}
	repeats->person = person;
	repeats->own[cell] += share;
}

static double
sum_of(const double *by_cell, int cells)
{
	double sum = 0;

	for (int cell = 0; cell < CONFUSION_CELLS; cell++)
		sum += cells >> cell & 1 ? by_cell[cell] : 0;
	return sum;
}

static double
product_of(const Repeats *repeats, int cells, int others)
{
	double sum = 0;

	for (int cell = 0; cell < CONFUSION_CELLS; cell++)
		sum += cells >> cell & 1 ? sum_of(repeats->products[cell], others) : 0;
	return sum;
}

double
repeats_people(const Repeats *repeats, int cells)
{
	double sum = sum_of(repeats->sums, cells);
	double squares = product_of(repeats, cells, cells);

	return squares > 0 ? sum * sum / squares : 0;
}

Rate
repeats_discount(const Repeats *repeats, Metric metric, Rate rate)
{
	int part = metric_part(metric);
	int rest = metric_whole(metric) & ~part;
	double p = rate_value(rate);
	double whole = sum_of(repeats->sums, part | rest);
	double squares = (1 - p) * (1 - p) * product_of(repeats, part, part) -
	                 2 * p * (1 - p) * product_of(repeats, part, rest) +
	                 p * p * product_of(repeats, rest, rest);
	double trials =
	    squares > 0 ? fmin(rate.trials, p * (1 - p) * whole * whole / squares) : rate.trials;
	double scarcer = fmin(repeats_people(repeats, part), repeats_people(repeats, rest));

	/* A trial for each person needs no estimate. Any more rests on those on the scarcer side. */
	rate.trials = fmax(fmin(trials, fmax(1, repeats_people(repeats, part | rest))),
	                   trials * student_discount(scarcer));
	return rate;
}
