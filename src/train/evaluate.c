#include "postgres.h"

#include "core/base/limits.h"
#include "core/envy/totals.h"
#include "core/base/random.h"
#include "model/numbers.h"
#include "train/evaluate.h"

#define MAX_AUDITED_COPIES 10000

static int64
total_copies(const People *people)
{
	int64 total = 0;

	for (int i = 0; i < people->count; i++)
		total += person_copies(people, i);
	return total;
}

/* Replaces the lotteries by their draws. */
static EnvyTotals
envy_of_draws(const double *utility, double *lotteries, int64 people, int outcomes,
              double tolerance)
{
	Random random = {};

	for (double *lottery = lotteries; lottery < lotteries + people * outcomes; lottery += outcomes)
	{
		int outcome = pick_share(lottery, outcomes, random_unit(&random));

		memset(lottery, 0, outcomes * sizeof(double));
		lottery[outcome] = 1;
	}
	return envy_totals(utility, lotteries, people, outcomes, tolerance);
}

Evaluation
evaluate(const Model *model, const People *people, double tolerance)
{
	int outcomes = people->outcomes;
	size_t row_size = outcomes * sizeof(double);
	int64 total = total_copies(people);
	int64 audited = people->copies ? Min(total, MAX_AUDITED_COPIES) : total;
	double *utility = work_alloc(audited, row_size);
	double *lotteries = work_alloc(audited, row_size);
	double *lottery = work_alloc(1, row_size);
	double *shares = work_alloc(1, row_size);
	bool eligible[MAX_OUTCOMES];
	long double loss = 0;
	int64 passed = 0;
	int64 taken = 0;

	for (int i = 0; i < people->count; i++)
	{
		long double copies = (long double) person_copies(people, i);

		work_check_interrupts();
		for (int y = 0; y < outcomes; y++)
			eligible[y] = !isnan(person_loss(people, i)[y]);
		model_ops(model->kind)
		    ->lottery(model, people->rows[i], eligible, memset(lottery, 0, row_size));
		for (int y = 0; y < outcomes; y++)
		{
			loss += eligible[y] ? copies * (lottery[y] * person_loss(people, i)[y]) : 0;
			shares[y] += (double) copies * lottery[y];
		}
		passed += person_copies(people, i);
		for (; taken < (PairCount) passed * audited / total; taken++)
		{
			memcpy(utility + taken * outcomes, person_utility(people, i), row_size);
			memcpy(lotteries + taken * outcomes, lottery, row_size);
		}
	}

	Evaluation evaluation = {(double) (loss / total),
	                         envy_totals(utility, lotteries, audited, outcomes, tolerance),
	                         .shares = shares};

	evaluation.draws_envy = envy_of_draws(utility, lotteries, audited, outcomes, tolerance);
	for (int y = 0; y < outcomes; y++)
		shares[y] /= (double) total;
	work_free(utility);
	work_free(lotteries);
	work_free(lottery);
	return evaluation;
}

double
constant_loss(const People *people, int outcome)
{
	long double sum = 0;

	work_check_interrupts();
	for (int i = 0; i < people->count; i++)
		sum += (long double) person_copies(people, i) * person_loss(people, i)[outcome];
	return (double) (sum / total_copies(people));
}

/* Leaves the object open. */
static Evaluation
open_figures(JsonBuilder *json, const char *key, const FitEvaluation *fit, const People *people)
{
	Evaluation evaluation = evaluate(fit->model, people, fit->tolerance);

	json_open_object(json, key);
	json_add_integer(json, "people", evaluation.envy.people);
	json_add_number(json, "loss", evaluation.loss);
	json_add_number(json, "constant_loss",
	                fit->constant_model ? evaluate(fit->constant_model, people, 0).loss
	                                    : constant_loss(people, fit->constant));
	json_add_number(json, "mean_envy", envy_mean(&evaluation.envy));
	json_add_number(json, "envy_rate", envy_rate(&evaluation.envy));
	json_add_numbers(json, "shares", evaluation.shares, people->outcomes);
	json_open_object(json, "draws");
	json_add_number(json, "mean_envy", envy_mean(&evaluation.draws_envy));
	json_add_number(json, "envy_rate", envy_rate(&evaluation.draws_envy));
	json_close_object(json);
	return evaluation;
}

/* It has no interval, which on these rows would say nothing of new people. */
void
describe_in_sample(JsonBuilder *json, const FitEvaluation *fit, const People *people)
{
	open_figures(json, "in_sample", fit, people);
	json_close_object(json);
}

void
describe_holdout(JsonBuilder *json, const FitEvaluation *fit, const People *people)
{
	if (people->count == 0)
	{
		json_add_text(json, "holdout", NULL);
		return;
	}

	Evaluation evaluation = open_figures(json, "holdout", fit, people);
	Range interval = envy_rate_bound(&evaluation.envy, fit->confidence);

	json_add_number(json, "ci_low", interval.low);
	json_add_number(json, "ci_high", interval.high);
	json_close_object(json);
}

void
describe_rows(JsonBuilder *json, int64 usable, int64 skipped, int64 used)
{
	json_add_integer(json, "rows_seen", usable + skipped);
	json_add_integer(json, "rows_skipped", skipped);
	json_add_integer(json, "rows_used", used);
}
