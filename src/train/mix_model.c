#include "postgres.h"

#include "core/base/limits.h"
#include "core/base/work.h"
#include "train/mix_model.h"

static int
compare_weights(const void *a, const void *b, void *mix)
{
	double first = ((const Mix *) mix)->weights[*(const int *) a];
	double second = ((const Mix *) mix)->weights[*(const int *) b];

	if (first != second)
		return first > second ? -1 : 1;
	return *(const int *) a - *(const int *) b;
}

static void
store_classifier(Model *model, int component, const Scaling *scaling, const float *coefficients)
{
	double raw[MAX_FEATURES];

	for (int y = 0; y < model->outcomes; y++)
	{
		work_check_interrupts();
		model->numbers[mixture_intercept_at(model, component, y)] =
		    scaling_undo(scaling, coefficients + y * scaling->width, raw);
		for (int feature = 0; feature < scaling->features; feature++)
			model->numbers[mixture_coefficient_at(model, component, y, feature)] = raw[feature];
	}
}

Model *
mix_to_model(const Mix *mix, const Scaling *scaling)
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

	Model *model =
	    model_new(MODEL_MIXTURE, count, scaling->outcomes, scaling->features, &(ModelDetails){});

	for (int i = 0; i < count; i++)
	{
		model->numbers[i] = mix->weights[order[i]] / total;
		if (order[i] == mix->count)
			memcpy(model->numbers + mixture_intercept_at(model, i, 0), scaling->ranks,
			       scaling->outcomes * sizeof(double));
		else
			store_classifier(model, i, scaling, mix_classifier(mix, order[i]));
	}
	work_free(order);
	return model_finish(model);
}
