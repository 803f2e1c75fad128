#include "postgres.h"

#include "assign/neighbors.h"
#include "assign/solve.h"
#include "core/base/hash.h"
#include "core/base/limits.h"
#include "core/base/work.h"
#include "core/train/scaling.h"
#include "train/evaluate.h"

#define HELD_OUT_ONE_IN 4
#define MIN_ROWS_FOR_HOLDOUT 8

/* All of a state's people, or the part that is kept or held out, in the state's order. */
typedef struct NeighborsSample
{
	AssignProblem problem;
	int features;
	int64 rows;
} NeighborsSample;

static const double *
features_of(const NeighborsSample *sample, int agent)
{
	return sample->problem.agents[agent].utility - sample->features;
}

static NeighborsSample
empty_like(const NeighborsSample *sample)
{
	NeighborsSample empty = {.problem = sample->problem, .features = sample->features};

	empty.problem.agents = WORK_ALLOC(Agent, sample->problem.count);
	empty.problem.count = 0;
	return empty;
}

static void
add_copies(NeighborsSample *sample, Agent agent, int64 copies)
{
	agent.copies = copies;
	sample->rows += copies;
	if (copies > 0)
		sample->problem.agents[sample->problem.count++] = agent;
}

/* A model sees only features, so people with the same features share one lottery. */
static void
form_cohorts(NeighborsSample *sample)
{
	AssignProblem *problem = &sample->problem;

	problem->cohorts = 0;
	for (int i = 0; i < problem->count; i++)
	{
		problem->cohorts += i == 0 || memcmp(features_of(sample, i - 1), features_of(sample, i),
		                                     sample->features * sizeof(double)) != 0;
		problem->agents[i].cohort = problem->cohorts - 1;
	}
}

static Model *
build_model(const NeighborsSample *sample, const double *lotteries, const ModelDetails *details)
{
	const AssignProblem *problem = &sample->problem;
	Model *model =
	    model_new(MODEL_NEIGHBORS, problem->cohorts, problem->outcomes, sample->features, details);

	memcpy(model->numbers, lotteries,
	       (size_t) problem->cohorts * problem->outcomes * sizeof(double));
	for (int i = 0; i < problem->count; i++)
		for (int feature = 0; feature < sample->features; feature++)
			model->numbers[neighbors_feature_at(model, problem->agents[i].cohort, feature)] =
			    features_of(sample, i)[feature];
	return model_finish(model);
}

/* The rows point into the state, where features, utility and loss follow each other. */
static People
people_of(const NeighborsSample *sample)
{
	int count = sample->problem.count;
	const double **rows = WORK_ALLOC(const double *, count);
	int64_t *copies = WORK_ALLOC(int64_t, count);

	for (int i = 0; i < count; i++)
	{
		rows[i] = features_of(sample, i);
		copies[i] = sample->problem.agents[i].copies;
	}
	return (People){count, sample->features, sample->problem.outcomes, rows, copies};
}

static FitEvaluation
evaluation_of(const NeighborsSample *sample, const double *lotteries)
{
	People people = people_of(sample);
	double losses[MAX_OUTCOMES];

	for (int outcome = 0; outcome < people.outcomes; outcome++)
		losses[outcome] = constant_loss(&people, outcome);
	return (FitEvaluation){build_model(sample, lotteries, &(ModelDetails){}),
	                       lowest_position(losses, people.outcomes), NULL,
	                       sample->problem.tolerance, DEFAULT_CONFIDENCE};
}

/* The model has to keep everyone, so a second one, fitted without some rows, stands in for it. */
static void
describe_stand_in(JsonBuilder *json, const NeighborsSample *everyone)
{
	NeighborsSample kept = empty_like(everyone);
	NeighborsSample held = empty_like(everyone);
	FitEvaluation evaluation = {};
	People held_people = {};

	for (int i = 0; i < everyone->problem.count; i++)
	{
		Agent agent = everyone->problem.agents[i];
		int64 rounding = (int64) (hash_mix(i + 1) % HELD_OUT_ONE_IN);
		int64 copies = (agent.copies + rounding) / HELD_OUT_ONE_IN;

		add_copies(&held, agent, copies);
		add_copies(&kept, agent, agent.copies - copies);
	}
	if (everyone->rows >= MIN_ROWS_FOR_HOLDOUT && held.rows > 0 && kept.rows > 0)
	{
		form_cohorts(&kept);
		evaluation = evaluation_of(&kept, solve_lotteries(&kept.problem));
		held_people = people_of(&held);
	}
	describe_holdout(json, &evaluation, &held_people);
}

Model *
neighbors_fit(const AssignState *state, const NeighborsOptions *options)
{
	NeighborsSample everyone = {assign_state_problem(state, options->tolerance), state->features,
	                            state->rows};
	People people = people_of(&everyone);
	ModelDetails details = options->names;
	JsonBuilder json = {};

	form_cohorts(&everyone);
	model_check_shape(MODEL_NEIGHBORS, everyone.problem.cohorts, state->outcomes, state->features);

	double *lotteries = solve_lotteries(&everyone.problem);
	FitEvaluation evaluation = evaluation_of(&everyone, lotteries);

	json_open_object(&json, NULL);
	json_open_object(&json, "options");
	json_add_number(&json, "tolerance", options->tolerance);
	json_close_object(&json);
	describe_rows(&json, state->rows, state->skipped, state->rows);
	json_add_integer(&json, "constant_outcome", evaluation.constant + 1);
	describe_in_sample(&json, &evaluation, &people);
	describe_stand_in(&json, &everyone);
	json_close_object(&json);
	details.training = json_finish(&json);
	return build_model(&everyone, lotteries, &details);
}
