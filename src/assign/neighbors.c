#include "postgres.h"

#include <math.h>

#include "assign/neighbors.h"
#include "base/hash.h"
#include "base/work.h"
#include "envy/envy.h"
#include "model/lottery.h"
#include "pg/json.h"

#define HELD_OUT_ONE_IN 4
#define FEWEST_ROWS_FOR_HOLDOUT 8
#define MOST_AUDITED 10000

/* Some copies of some of a roster's people, in its order. */
typedef struct Group
{
	AssignProblem problem;
	int features;
	int64 rows;
} Group;

static const double *
features_of(const Group *group, int claimant)
{
	return group->problem.claimants[claimant].utility - group->features;
}

static Group
empty_like(const Group *group)
{
	Group empty = {.problem = group->problem, .features = group->features};

	empty.problem.claimants = WORK_ALLOC(Claimant, group->problem.count);
	empty.problem.count = 0;
	return empty;
}

static void
add_copies(Group *group, Claimant claimant, int64 copies)
{
	claimant.copies = copies;
	group->rows += copies;
	if (copies > 0)
		group->problem.claimants[group->problem.count++] = claimant;
}

/* A model sees only features, so people with the same features share one lottery. */
static void
seat_by_features(Group *group)
{
	AssignProblem *problem = &group->problem;

	problem->seats = 0;
	for (int i = 0; i < problem->count; i++)
	{
		problem->seats += i == 0 || memcmp(features_of(group, i - 1), features_of(group, i),
		                                   group->features * sizeof(double)) != 0;
		problem->claimants[i].seat = problem->seats - 1;
	}
}

static Model *
build_model(const Group *group, const double *lotteries, const ModelDetails *details)
{
	const AssignProblem *problem = &group->problem;
	Model *model =
	    model_new(MODEL_NEIGHBORS, problem->seats, problem->outcomes, group->features, details);

	memcpy(model->numbers, lotteries, (size_t) problem->seats * problem->outcomes * sizeof(double));
	for (int i = 0; i < problem->count; i++)
		for (int feature = 0; feature < group->features; feature++)
			model->numbers[neighbors_feature_at(model, problem->claimants[i].seat, feature)] =
			    features_of(group, i)[feature];
	return model_finish(model);
}

static double
mean_loss(const Group *group, int outcome)
{
	double mean = 0;

	for (int i = 0; i < group->problem.count; i++)
	{
		const Claimant *claimant = &group->problem.claimants[i];

		mean += (double) claimant->copies / (double) group->rows * claimant->loss[outcome];
	}
	return mean;
}

static int
best_constant(const Group *group)
{
	double least = INFINITY;
	int best = 0;

	for (int outcome = 0; outcome < group->problem.outcomes; outcome++)
	{
		double loss = mean_loss(group, outcome);

		if (loss < least)
		{
			least = loss;
			best = outcome;
		}
	}
	return best;
}

/* The loss is over all of the group, and the envy over at most MOST_AUDITED, at even steps. */
static void
describe_trial(JsonBuilder *json, const char *key, const Model *model, const Group *group,
               int constant, bool with_interval)
{
	size_t outcomes = model->outcomes;
	int64 people = Min(group->rows, MOST_AUDITED);
	double *utility = work_alloc(people, outcomes * sizeof(double));
	double *lotteries = work_alloc(people, outcomes * sizeof(double));
	double loss = 0;
	double squared_distance;
	int64 passed = 0;
	int64 audited = 0;

	for (int i = 0; i < group->problem.count; i++)
	{
		const Claimant *claimant = &group->problem.claimants[i];
		const double *lottery = nearest_lottery(model, features_of(group, i), &squared_distance);

		work_check_interrupts();
		loss += (double) claimant->copies / (double) group->rows *
		        expected_value(claimant->loss, lottery, model->outcomes);
		passed += claimant->copies;
		for (; audited < (PairCount) passed * people / group->rows; audited++)
		{
			memcpy(utility + audited * outcomes, claimant->utility, outcomes * sizeof(double));
			memcpy(lotteries + audited * outcomes, lottery, outcomes * sizeof(double));
		}
	}

	EnvyTotals envy =
	    envy_totals(utility, lotteries, people, model->outcomes, group->problem.tolerance);
	Range interval = envy_rate_interval(&envy, DEFAULT_CONFIDENCE);

	json_open_object(json, key);
	json_add_integer(json, "people", people);
	json_add_number(json, "loss", loss);
	json_add_number(json, "constant_loss", mean_loss(group, constant));
	json_add_number(json, "mean_envy", envy_mean(&envy));
	json_add_number(json, "envy_rate", envy_rate(&envy));
	if (with_interval)
	{
		json_add_number(json, "ci_low", interval.low);
		json_add_number(json, "ci_high", interval.high);
	}
	json_close_object(json);
	work_free(utility);
	work_free(lotteries);
}

/* The model has to keep everyone, so a second one, fitted without these rows, stands in for it. */
static void
describe_holdout(JsonBuilder *json, const Group *everyone)
{
	Group kept = empty_like(everyone);
	Group held = empty_like(everyone);

	for (int i = 0; i < everyone->problem.count; i++)
	{
		Claimant claimant = everyone->problem.claimants[i];
		int64 rounding = (int64) (hash_mix(i + 1) % HELD_OUT_ONE_IN);
		int64 copies = (claimant.copies + rounding) / HELD_OUT_ONE_IN;

		add_copies(&held, claimant, copies);
		add_copies(&kept, claimant, claimant.copies - copies);
	}
	if (everyone->rows < FEWEST_ROWS_FOR_HOLDOUT || held.rows == 0 || kept.rows == 0)
	{
		json_add_text(json, "holdout", NULL);
		return;
	}
	seat_by_features(&kept);

	Model *model = build_model(&kept, assign_lotteries(&kept.problem), &(ModelDetails){0});

	describe_trial(json, "holdout", model, &held, best_constant(&kept), true);
}

Model *
neighbors_fit(const Roster *roster, const NeighborsOptions *options)
{
	Group everyone = {roster_problem(roster, options->tolerance), roster->features, roster->rows};
	ModelDetails details = options->names;
	int constant = best_constant(&everyone);
	JsonBuilder json = {0};

	seat_by_features(&everyone);
	model_check_shape(MODEL_NEIGHBORS, everyone.problem.seats, roster->outcomes, roster->features);

	double *lotteries = assign_lotteries(&everyone.problem);

	json_open_object(&json, NULL);
	json_open_object(&json, "options");
	json_add_number(&json, "tolerance", options->tolerance);
	json_close_object(&json);
	json_add_integer(&json, "rows_seen", roster->rows + roster->skipped);
	json_add_integer(&json, "rows_skipped", roster->skipped);
	json_add_integer(&json, "rows_used", roster->rows);
	json_add_integer(&json, "constant_outcome", constant + 1);
	describe_trial(&json, "in_sample", build_model(&everyone, lotteries, &details), &everyone,
	               constant, false);
	describe_holdout(&json, &everyone);
	json_close_object(&json);
	details.training = json_finish(&json);
	return build_model(&everyone, lotteries, &details);
}
