/* Holds people out, and lets validation choose between linear inputs and a first stage. */
#include "postgres.h"

#include <math.h>

#include "core/base/limits.h"
#include "core/train/certify.h"
#include "core/train/first_stage.h"
#include "core/train/input_rows.h"
#include "core/train/regression.h"
#include "pg/settings.h"
#include "train/fit.h"

/* By default. Fewer than the least would say nothing, and a small sample needs its rows. */
#define HELD_SHARE 0.1
#define MIN_HELD 20
#define MAX_HELD 10000
#define FRONTIER_HELD_SHARE 0.15

/* For max_envy_rate. Past both limits, more rows would hardly tighten the certificate. */
#define CERTIFYING_SHARE 0.3
#define MAX_CERTIFYING 30000
#define AMPLE_CERTIFYING_FACTOR 50

/* Trees slow scoring down, so they must add this share to what linear inputs gain. */
#define MIN_STAGE_GAIN 0.02

/* The figures on training rows are a glance, for comparing with those on held-out rows. */
#define MAX_SEEN_AUDITED 2000

#define MAX_GROWN_COMPONENTS 40

/* A row of inputs, and its tiles, with room for the sample beside them. */
#define BYTES_PER_INPUT 40

/* Rounded down, but 0.3 of 10 people is 3. */
static int
share_of(double share, int people)
{
	return (int) (share * people + 1e-6);
}

static double
needed_to_certify(const FitOptions *options)
{
	return people_to_certify(&(EnvyLimit){options->max_envy_rate, 0, options->confidence});
}

static int
persons_to_hold(const FitOptions *options, int persons, Effort effort)
{
	if (!isnan(options->holdout))
		return share_of(options->holdout, persons);
	if (!isnan(options->max_envy_rate))
		return (int) Min(share_of(CERTIFYING_SHARE, persons),
		                 Max(MAX_CERTIFYING, AMPLE_CERTIFYING_FACTOR * needed_to_certify(options)));

	int held = share_of(effort == EFFORT_QUICK ? FRONTIER_HELD_SHARE : HELD_SHARE, persons);

	/* A frontier cannot do without a pair. */
	if (effort == EFFORT_QUICK && persons > 2)
		return Min(Max(held, 2), MAX_HELD);
	return held < MIN_HELD ? 0 : Min(held, MAX_HELD);
}

static void
check_certifiable(const FitData *data, const FitOptions *options, int persons, int held, int kept)
{
	double needed = needed_to_certify(options);
	double share = isnan(options->holdout) ? CERTIFYING_SHARE : options->holdout;

	if (kept >= needed)
		return;
	ereport(
	    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	    errmsg("certifying a max_envy_rate of %g needs at least %.0f people, but there are %d",
	           options->max_envy_rate, ceil(needed / share * Max(1, held) / Max(1, kept) - 1e-6),
	           persons),
	    errdetail(
	        "The certificate takes %.0f held-out people%s, even for a model that causes no envy. A "
	        "useful model takes several times as many.",
	        needed, kept < held ? ", drawn by their weights" : ""),
	    data->counts.is_cut
	        ? errhint("Training uses a sample: raise max_rows or envyfree.max_memory.")
	    : data->counts.copies > 0 ? errhint("Identical rows count as one person. If they are "
	                                        "different people, set the option copies_are_people.")
	                              : errhint("Add people, raise max_envy_rate, or use lambda."));
}

static Basis *
basis_new(const Fit *fit, Basis basis, const People *people, const double *outputs, Effort effort)
{
	const FitOptions *options = fit->options;
	Basis *result = memcpy(palloc(sizeof(Basis)), &basis, sizeof(Basis));
	People rows = people_as_inputs(people, &basis.inputs, fit->data->categories, outputs);
	double storable = (double) MODEL_MAX_NUMBERS / rows.outcomes / (rows.features + 2) - 1;

	result->scaling = scaling_new(&rows, options->method == METHOD_DIRECT);
	if (options->method == METHOD_DIRECT)
		shrink_idle_inputs(&result->scaling, &rows);
	result->training = (Training){
	    .method = options->method,
	    .scaling = &result->scaling,
	    .people = rows,
	    .components = options->components,
	    .max_components = options->may_grow
	                          ? (int) Max(options->components, Min(storable, MAX_GROWN_COMPONENTS))
	                          : options->components,
	    .optimize_weights = options->optimize_weights,
	    .effort = effort,
	    .random = {hash_mix((uint64) options->seed + 1)},
	    .hyperparameters = {NAN},
	    .beats_constant = options->method == METHOD_CONVEX};
	return result;
}

static Goal
goal_of(const Fit *fit, const Basis *basis)
{
	Goal goal = fit->options->goal;

	/* Beside lambda a tolerance only changes the description. No envy exceeds MAX_SPANS. */
	if (!isnan(fit->options->max_envy_rate))
		goal.tolerance =
		    fmin(MAX_SPANS, span_share(&basis->scaling.utility, fit->options->tolerance, 0));
	return goal;
}

/* On the first `count` people. It gives up early if no weights can meet the bounds on shares. */
static void
tune(const Fit *fit, Basis *basis, int count)
{
	Training *training = &basis->training;
	Goal goal = goal_of(fit, basis);
	int all = training->people.count;

	goal.lambda = isnan(goal.lambda) ? MIDDLE_LAMBDA : goal.lambda;
	training->constant = best_constant(training, &goal);
	if (!goal.is_deterministic)
		fit_meets_shares(&(Fit){fit->data, fit->options, goal, basis}, training->constant, true);
	training->people.count = count;
	if (training->method == METHOD_DIRECT)
		direct_tune(training, &goal);
	training->people.count = all;
}

/* NULL if there is to be none. */
static Basis *
two_stage_basis(const Fit *fit, const Basis *linear, const People *people)
{
	StageChoice choice = fit->options->first_stage;
	FirstStage stage = {people_at_most(people, first_stage_size(people, max_memory_bytes())),
	                    fit->data->categories, &linear->scaling, max_memory_bytes()};
	Basis basis = {linear->inputs};

	basis.inputs.tree_outputs = 2 * people->outcomes;

	bool is_possible = stage.people.count > 0 && inputs_count(&basis.inputs) <= MAX_FEATURES;

	if (choice == STAGE_ALWAYS && !is_possible)
		ereport(
		    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		    errmsg(
		        "options.first_stage needs more people or memory, or fewer outcomes and features"));
	if (choice == STAGE_NEVER || fit->options->method == METHOD_CONVEX || !is_possible ||
	    (choice == STAGE_IF_BETTER && !first_stage_is_promising(&stage, &linear->training.people)))
		return NULL;

	double *outputs = first_stage_fit(&stage, &basis.trees);

	return basis.trees.count > 0
	           ? basis_new(fit, basis, &stage.people, outputs, linear->training.effort)
	           : NULL;
}

static Basis *
choose_basis(const Fit *fit, const People *rows, Effort effort)
{
	Inputs inputs = choose_inputs(rows, fit->data->categories);
	People people =
	    people_at_most(rows, (int) Min(PG_INT32_MAX, max_memory_bytes() / BYTES_PER_INPUT /
	                                                     inputs_count(&inputs)));
	Basis *linear = basis_new(fit, (Basis){inputs}, &people, NULL, effort);
	Basis *staged = two_stage_basis(fit, linear, &people);
	int count = staged ? staged->training.people.count : people.count;

	if (staged)
		tune(fit, staged, count);
	if (staged && fit->options->first_stage == STAGE_ALWAYS)
		return staged;
	tune(fit, linear, count);

	double to_beat =
	    linear->training.validated * (linear->training.beats_constant ? 1 + MIN_STAGE_GAIN : 1);

	return staged && staged->training.validated <= to_beat ? staged : linear;
}

static People
as_served(const Fit *fit, People people)
{
	const Basis *basis = fit->basis;

	return people_as_inputs(
	    &people, &basis->inputs, fit->data->categories,
	    basis->inputs.tree_outputs > 0 ? first_stage_outputs(&basis->trees, &people) : NULL);
}

Fit
fit_begin(const FitData *data, const FitOptions *options, Effort effort)
{
	const People *people = &data->people;
	int persons = count_persons(people, data->roles);
	int held_persons = persons_to_hold(options, persons, effort);
	int boundary = skip_persons(people, data->roles, held_persons);
	People first = people_slice(people, 0, boundary);
	People rest = people_slice(people, boundary, people->count - boundary);
	People held =
	    independent_rows(&first, data->roles, &(Random){hash_mix((uint64) options->seed + 2)});
	Fit fit = {data, options};

	if (!isnan(options->max_envy_rate))
		check_certifiable(data, options, persons, held_persons, held.count);
	rest = evenly_weighted_rows(&rest, data->roles);
	fit.basis = choose_basis(&fit, &rest, effort);
	fit.goal = goal_of(&fit, fit.basis);
	fit.held = as_served(&fit, held);
	fit.seen = as_served(&fit, people_at_most(&rest, MAX_SEEN_AUDITED));
	return fit;
}
