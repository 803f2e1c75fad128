#include "postgres.h"

#include "base/work.h"
#include "model/lottery.h"
#include "model/mixture.h"
#include "train/trial.h"

static int
compare_weights(const void *a, const void *b, void *mix)
{
	double first = ((const Mix *) mix)->weights[*(const int *) a];
	double second = ((const Mix *) mix)->weights[*(const int *) b];

	if (first != second)
		return first > second ? -1 : 1;
	return *(const int *) a - *(const int *) b;
}

Model *
mix_to_model(const Mix *mix, const Scaling *scaling, const ModelDetails *details)
{
	int *order = WORK_ALLOC(int, mix->count + 1);
	int count = 0;
	double total = 0;

	for (int k = 0; k <= mix->count; k++)
		if (mix->weights[k] > 0)
		{
			order[count++] = k;
			total += mix->weights[k];
		}
	qsort_arg(order, count, sizeof(int), compare_weights, (void *) mix);

	size_t rows = (size_t) count * scaling->outcomes;
	double *weights = WORK_ALLOC(double, count + rows + rows * scaling->features);
	double *intercepts = weights + count;
	double *coefficients = intercepts + rows;

	for (int i = 0; i < count; i++)
	{
		size_t row = (size_t) i * scaling->outcomes;

		work_check_interrupts();
		weights[i] = mix->weights[order[i]] / total;
		if (order[i] == mix->count)
			intercepts[row + mix->constant] = 1;
		else
			for (int y = 0; y < scaling->outcomes; y++)
				intercepts[row + y] =
				    scaling_undo(scaling, mix_classifier(mix, order[i]) + y * scaling->width,
				                 coefficients + (row + y) * scaling->features);
	}

	Model *model = mixture_new(&(MixtureParts){count, scaling->outcomes, scaling->features, weights,
	                                           intercepts, coefficients, *details});

	work_free(order);
	work_free(weights);
	return model;
}

Trial
trial_run(const Model *model, const People *people, double tolerance)
{
	size_t outcomes = people->outcomes;
	double *utility = WORK_ALLOC(double, people->count *outcomes);
	double *lotteries = WORK_ALLOC(double, people->count *outcomes);
	long double loss = 0;

	for (int i = 0; i < people->count; i++)
	{
		double *lottery = lotteries + i * outcomes;

		work_check_interrupts();
		model_lottery(model, people->rows[i], lottery);
		memcpy(utility + i * outcomes, person_utility(people, i), outcomes * sizeof(double));
		for (size_t y = 0; y < outcomes; y++)
			loss += lottery[y] * person_loss(people, i)[y];
	}

	Trial trial = {(double) (loss / people->count),
	               envy_totals(utility, lotteries, people->count, people->outcomes, tolerance)};

	work_free(utility);
	work_free(lotteries);
	return trial;
}

double
constant_loss(const People *people, int outcome)
{
	long double sum = 0;

	for (int i = 0; i < people->count; i++)
		sum += person_loss(people, i)[outcome];
	return (double) (sum / people->count);
}
