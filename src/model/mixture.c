#include "postgres.h"

#include "miscadmin.h"

#include "model/mixture.h"

Model *
mixture_new(const MixtureParts *parts)
{
	Model *model = model_new(MODEL_MIXTURE, parts->components, parts->outcomes, parts->features,
	                         &parts->details);
	const double *intercept = parts->intercepts;
	const double *coefficient = parts->coefficients;

	for (int component = 0; component < model->parts; component++)
	{
		model->numbers[component] = parts->weights[component];
		for (int outcome = 0; outcome < model->outcomes; outcome++)
		{
			CHECK_FOR_INTERRUPTS();
			model->numbers[mixture_intercept_at(model, component, outcome)] = *intercept++;
			for (int feature = 0; feature < model->features; feature++)
				model->numbers[mixture_coefficient_at(model, component, outcome, feature)] =
				    *coefficient++;
		}
	}
	return model_finish(model);
}
