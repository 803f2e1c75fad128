#include "postgres.h"

#include "model/lottery.h"
#include "pg/settings.h"

void
reject_overflow(void)
{
	ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
	        errmsg("features are too large for the model to score"),
	        errhint("Rescale them, or leave the row out."));
}

const double *
nearest_lottery(const Model *model, const double *features, double *squared_distance)
{
	int point;

	neighbors_find(model, features, &point, squared_distance);
	return model->numbers + neighbors_lottery_at(model, checked_choice(point));
}

static void
mixture_lottery(const Model *model, const double *features, double *lottery)
{
	int choices[MAX_MEMBERS];
	double total = 0;

	mixture_choose(model, features, 0, model->parts, choices);
	for (int i = 0; i < model->parts; i++)
	{
		lottery[checked_choice(choices[i])] += model->numbers[i];
		total += model->numbers[i];
	}

	/* So that a certain outcome has probability 1, not 1.0000000000000002. */
	if (total != 1)
		for (int outcome = 0; outcome < model->outcomes; outcome++)
			lottery[outcome] /= total;
}

void
model_lottery(const Model *model, const double *features, double *lottery)
{
	double squared_distance;

	if (model->kind == MODEL_MIXTURE)
		mixture_lottery(model, features, lottery);
	else
		memcpy(lottery, nearest_lottery(model, features, &squared_distance),
		       model->outcomes * sizeof(double));
}
