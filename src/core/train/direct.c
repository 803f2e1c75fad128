/*
 * The direct method. Cross-validation chooses the hyperparameters, several descents run from random
 * starts, and the best of their classifiers become one mix.
 */
#include "core/train/method.h"

#include <math.h>

#include "core/train/choice_matrix.h"
#include "core/train/descent.h"
#include "core/train/steps.h"
#include "core/train/weights.h"

#define FOLDS 5
#define MAX_PER_FOLD 4096

/* Cross-validation stops adding folds at this many held-out people, or fewer for a large model. */
#define ENOUGH_VALIDATED 3000

#define STARTS 3

/*
 * The length of each kind of run. With n people, it takes this many times sqrt(n) steps, or times n
 * / 10 below 100 people. People beyond MAX_COUNTED_PEOPLE add no steps.
 */
#define FULL_RUN 55
#define DRAFT_RUN 25
#define FINE_TUNING_RUN 40
#define REPAIR_RUN 10
#define MAX_COUNTED_PEOPLE 12000

/*
 * The grid that cross-validation searches. The first HARD_SETTINGS end with hard choices, in order
 * of falling decay. The others stay nearly soft, which keeps wider margins between scores. That
 * helps only on small samples, so they are tried only below FEW_PEOPLE.
 */
static const Hyperparameters grid[] = {{1e-2, 1}, {1e-3, 1},   {1e-4, 1},   {1e-5, 1},
                                       {1e-6, 1}, {1e-3, 0.1}, {2e-4, 0.1}, {4e-5, 0.1}};
#define GRID_SIZE ((int) (sizeof(grid) / sizeof(grid[0])))
#define HARD_SETTINGS 5
#define FEW_PEOPLE 2000

/*
 * The people that the descent runs on, and a subset of them on which mixes and weights are scored.
 */
typedef struct TrainingSet
{
	Training *training;
	const Goal *goal;
	Tiles *tiles;
	Tiles *scored;
	int constant;
} TrainingSet;

static TrainingSet
training_set_new(Training *training, const Goal *goal, const People *people, int max_scored)
{
	People scored = people_at_most(people, max_scored);

	return (TrainingSet){
	    training, goal, tiles_new_full(training->scaling, people, &training->random),
	    tiles_new(training->scaling, &scored), cheapest_outcome(training->scaling, people)};
}

static void
training_set_free(TrainingSet *set)
{
	tiles_free(set->tiles);
	tiles_free(set->scored);
}

static void
run(const TrainingSet *set, Mix *mix, Hyperparameters hyperparameters, int length,
    bool is_fine_tuning)
{
	Training *training = set->training;
	double people = fmin(training->people.count, MAX_COUNTED_PEOPLE);
	int steps = affordable_steps(length * fmin(sqrt(people), people / 10), training->scaling,
	                             training->components);

	descend(mix, set->tiles, &(Descent){*set->goal, hyperparameters, steps, is_fine_tuning},
	        &training->random);
}

static Mix *
run_from_scratch(const TrainingSet *set, Hyperparameters hyperparameters, int length)
{
	Training *training = set->training;
	Mix *mix =
	    mix_random(training->scaling, training->components, set->constant, &training->random);

	run(set, mix, hyperparameters, length, false);
	return mix;
}

static Mix *
run_draft(const TrainingSet *set, Hyperparameters hyperparameters)
{
	Mix *mix = run_from_scratch(set, hyperparameters, DRAFT_RUN);

	if (set->training->optimize_weights)
		optimize_weights(mix, set->scored, set->goal, WEIGHTS_ROUGH_GAP);
	return mix;
}

/*
 * For each setting of the grid, summed over the folds: its held-out objective minus that of the
 * best constant, and the variance of that difference.
 */
typedef struct Validation
{
	int folds;
	int held;
	int grid;
	double differences[GRID_SIZE];
	double variances[GRID_SIZE];
} Validation;

static void
validate_fold(Training *training, const Goal *goal, Validation *validation, int fold)
{
	const People *people = &training->people;
	int held = validation->held;
	People scored = people_slice(people, fold * held, held);
	People rest = people_slice(people, 0, (int) fmin(people->count - held, 4 * MAX_SCORED_PEOPLE));

	rest.rows = WORK_ALLOC(const double *, rest.count);
	for (int i = 0; i < rest.count; i++)
		rest.rows[i] = people->rows[((fold + 1) * held + i) % people->count];

	TrainingSet set = training_set_new(training, goal, &rest, MAX_PER_FOLD);
	Tiles *unseen = tiles_new(training->scaling, &scored);

	for (int d = 0; d < validation->grid; d++)
	{
		work_progress("validating", fold * validation->grid + d,
		              validation->folds * validation->grid);
		if (isinf(validation->differences[d]))
			continue;

		Mix *mix = run_draft(&set, grid[d]);
		ChoiceMatrix *matrix = choice_matrix_new(unseen, mix);
		MixScore score = choice_matrix_score(matrix, mix->weights, goal->tolerance);

		validation->differences[d] += objective_value(score, goal) - matrix->losses[mix->count];
		validation->variances[d] += pow(choice_matrix_saving_error(matrix), 2);
		choice_matrix_free(matrix);
		mix_free(mix);
	}
	training_set_free(&set);
	tiles_free(unseen);
	work_free(rest.rows);
}

/*
 * Skips, in later folds, the decays that are stronger than the best one and clearly worse. Too much
 * decay hurts in every fold alike. Too little hurts only in some, so weaker decays are kept.
 */
static void
rule_out_decays(Validation *validation)
{
	int best = lowest_position(validation->differences, HARD_SETTINGS);
	double threshold = validation->differences[best] + 2 * sqrt(validation->variances[best]);

	for (int d = 0; d < best && validation->differences[d] > threshold; d++)
		validation->differences[d] = INFINITY;
}

bool
direct_tune(Training *training, const Goal *goal)
{
	/* A fold has at least two people, since envy is measured on pairs. */
	Validation validation = {
	    .grid = training->people.count < FEW_PEOPLE ? GRID_SIZE : HARD_SETTINGS,
	    .held = (int) fmin(fmax(2, (double) training->people.count / FOLDS), MAX_PER_FOLD)};
	int enough_validated =
	    affordable_steps(ENOUGH_VALIDATED, training->scaling, training->components);

	training->hyperparameters = grid[0];
	if (training->people.count < 2 * validation.held)
		return false;
	while (validation.folds < FOLDS && validation.folds * validation.held < enough_validated &&
	       (validation.folds + 1) * validation.held <= training->people.count)
		validation.folds++;
	for (int fold = 0; fold < validation.folds; fold++)
	{
		validate_fold(training, goal, &validation, fold);
		rule_out_decays(&validation);
	}

	int best = lowest_position(validation.differences, validation.grid);

	training->hyperparameters = grid[best];

	/*
	 * The best of several settings would often beat the constant by chance, so it must win by a
	 * standard error.
	 */
	return validation.differences[best] + sqrt(validation.variances[best]) < 0;
}

/*
 * Cuts a pooled mix down to the wanted number of classifiers. Each round optimises the weights,
 * drops the lightest two thirds of the surplus, and fine-tunes the classifiers that remain.
 */
static void
prune_classifiers(const TrainingSet *set, Mix *mix)
{
	int wanted = set->training->components;

	while (mix->count > wanted)
	{
		int kept = wanted + (mix->count - wanted) / 3;

		optimize_weights(mix, set->scored, set->goal, WEIGHTS_ROUGH_GAP);
		while (mix->count > kept)
			mix_drop(mix, lowest_position(mix->weights, mix->count));
		run(set, mix, set->training->hyperparameters, kept > wanted ? REPAIR_RUN : FINE_TUNING_RUN,
		    true);
	}
}

static Mix *
run_several(const TrainingSet *set)
{
	const Training *training = set->training;
	int count = STARTS + training->optimize_weights;
	Mix *mixes[STARTS + 1];
	double objectives[STARTS + 1];

	for (int i = 0; i < count; i++)
	{
		work_progress("training", i, count);
		if (i < STARTS)
			mixes[i] = run_from_scratch(set, training->hyperparameters, FULL_RUN);
		else
		{
			mixes[i] = mix_join(training->scaling, mixes, STARTS);
			prune_classifiers(set, mixes[i]);
		}
		objectives[i] = mix_objective(mixes[i], set->scored, set->goal);
	}

	Mix *best = mixes[lowest_position(objectives, count)];

	for (int i = 0; i < count; i++)
		if (mixes[i] != best)
			mix_free(mixes[i]);
	if (training->optimize_weights)
		optimize_weights(best, set->scored, set->goal, WEIGHTS_FINE_GAP);
	return best;
}

Mix *
direct_fit(Training *training, const Goal *goal)
{
	TrainingSet set = training_set_new(training, goal, &training->people,
	                                   training->is_draft ? MAX_PER_FOLD : MAX_SCORED_PEOPLE);
	Mix *mix = training->is_draft ? run_draft(&set, training->hyperparameters) : run_several(&set);

	training_set_free(&set);
	return mix;
}
