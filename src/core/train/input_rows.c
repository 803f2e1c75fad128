#include "core/train/input_rows.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/base/work.h"
#include "core/boost/bins.h"

/* A coefficient for fewer people would fit only noise. */
#define MIN_INDICATED 5
#define INDICATED_ONE_IN 200

Inputs
choose_inputs(const People *people, const int *categories)
{
	int features = people->features;
	double *fills = WORK_ALLOC(double, features);
	double *indicators = WORK_ALLOC(double, 2 * MAX_FEATURES);
	int (*counts)[MAX_BINS] =
	    work_alloc(features, sizeof(*counts)); /* the missing, then each code */
	Inputs inputs = {features, .fills = fills, .indicators = indicators};
	double enough = fmax(MIN_INDICATED, (double) people->count / INDICATED_ONE_IN);

	for (int i = 0; i < people->count; i++)
	{
		work_check_interrupts();
		for (int f = 0; f < features; f++)
			if (isnan(people->rows[i][f]))
				counts[f][0]++;
			else if (categories[f] > 0)
				counts[f][1 + (int) people->rows[i][f]]++;
			else
				fills[f] += people->rows[i][f] / 2 / people->count;
	}
	for (int f = 0; f < features; f++)
	{
		double mean = fills[f] * (people->count / fmax(1, people->count - counts[f][0]));

		fills[f] = isfinite(2 * mean) ? 2 * mean : mean;
		for (int code = INDICATES_MISSING;
		     code < categories[f] && inputs_count(&inputs) < MAX_FEATURES; code++)
			if (counts[f][1 + code] >= enough && counts[f][1 + code] < people->count)
			{
				indicators[2 * inputs.indicator_count] = f;
				indicators[2 * inputs.indicator_count++ + 1] = code;
			}
	}
	work_free(counts);
	return inputs;
}

People
people_as_inputs(const People *people, const Inputs *inputs, const int *categories,
                 const double *tree_outputs)
{
	int count = inputs_count(inputs);
	size_t length = count + 2 * people->outcomes;
	People result = {people->count, count, people->outcomes,
	                 WORK_ALLOC(const double *, people->count)};
	double *rows = NULL;

	for (int i = 0; i < people->count; i++)
	{
		bool is_same = count == people->features;

		work_check_interrupts();
		for (int f = 0; f < people->features && is_same; f++)
			is_same = !isnan(people->rows[i][f]) && categories[f] == 0;
		result.rows[i] = people->rows[i];
		if (is_same)
			continue;
		rows = rows ? rows : work_alloc(people->count, length * sizeof(double));

		double *row = rows + i * length;
		double *outputs = inputs_fill(inputs, people->rows[i], row);

		for (int f = 0; f < people->features; f++)
			row[f] = categories[f] > 0 ? 0 : row[f];
		for (int t = 0; t < inputs->tree_outputs; t++)
			outputs[t] = tree_outputs[(size_t) i * inputs->tree_outputs + t];
		memcpy(row + count, person_utility(people, i), 2 * people->outcomes * sizeof(double));
		result.rows[i] = row;
	}
	return result;
}
