/*
 * The direct method. Cross-validation chooses the hyperparameters, several descents run, one from
 * the simple rules and the others from random starts, and the best of their classifiers become one
 * mix.
 */
#include "core/train/method.h"

#include <math.h>
#include <string.h>

#include "core/train/choice_matrix.h"
#include "core/train/descent.h"
#include "core/train/steps.h"
#include "core/train/training_set.h"
#include "core/train/weights.h"

#define FOLDS 5
#define MAX_PER_FOLD 4096

/* Cross-validation stops adding folds at this many held-out people, or fewer for a large model. */
#define ENOUGH_VALIDATED 3000

#define STARTS 3
#define QUICK_STARTS 2

/*
 * The length of each kind of run. With n people, it takes this many times sqrt(n) steps, or times n
 * / 10 below 100 people. People beyond MAX_COUNTED_PEOPLE add no steps.
 */
#define FULL_RUN 55
#define QUICK_RUN 40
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
#define RULES_SETTING GRID_SIZE
#define FEW_PEOPLE 2000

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
	Mix *mix = mix_random(training->scaling, training->components, &training->random);

	run(set, mix, hyperparameters, length, false);
	return mix;
}

/* The rules share the classifiers by their weights. The constants' part stays random. */
static Mix *
run_from_rules(const TrainingSet *set, Hyperparameters hyperparameters, int length)
{
	Training *training = set->training;
	const Mix *rules = set->rules;
	Mix *mix = mix_random(training->scaling, training->components, &training->random);
	double passed = 0;

	for (int k = 0, rule = 0; k < mix->count; k++)
	{
		while (rule < rules->count && passed + rules->weights[rule] <= (k + 0.5) / mix->count)
			passed += rules->weights[rule++];
		if (!mix_is_constant(training->scaling, rules, rule))
			memcpy(mix_classifier(mix, k), mix_classifier(rules, rule), mix->size * sizeof(float));
	}
	run(set, mix, hyperparameters, length, mix_used_count(training->scaling, rules) > 0);
	return mix;
}

static Mix *
run_draft(const TrainingSet *set, Hyperparameters hyperparameters)
{
	return settle_weights(set, run_from_scratch(set, hyperparameters, DRAFT_RUN),
	                      WEIGHTS_ROUGH_GAP);
}

static Mix *
rules_alone(const TrainingSet *set, double gap)
{
	return settle_weights(set, mix_new(set->training->scaling, 0), gap);
}

/*
 * For each setting of the grid and for the rules alone, summed over the folds: its held-out
 * objective minus that of the best constant, and the variance of that difference.
 */
typedef struct Validation
{
	int folds;
	int held;
	double differences[GRID_SIZE + 1];
	double variances[GRID_SIZE + 1];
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
	double constant = mix_objective(training->constant, unseen, goal);

	if (set.rules->count == 0)
		validation->differences[RULES_SETTING] = INFINITY;
	for (int d = 0; d <= RULES_SETTING; d++)
	{
		work_progress("validating", fold + (double) d / (RULES_SETTING + 1), validation->folds);
		if (isinf(validation->differences[d]))
			continue;

		Mix *mix =
		    d == RULES_SETTING ? rules_alone(&set, WEIGHTS_ROUGH_GAP) : run_draft(&set, grid[d]);
		ChoiceMatrix *matrix = choice_matrix_new(unseen, mix);
		MixScore score = choice_matrix_score(matrix, mix->weights, goal->tolerance);

		validation->differences[d] += objective_value(score, goal) - constant;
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

void
direct_tune(Training *training, const Goal *goal)
{
	/* A fold has at least two people, since envy is measured on pairs. */
	Validation validation = {
	    .held = (int) fmin(fmax(2, (double) training->people.count / FOLDS), MAX_PER_FOLD)};
	int enough_validated =
	    affordable_steps(ENOUGH_VALIDATED, training->scaling, training->components);

	training->hyperparameters = grid[0];
	if (training->people.count < 2 * validation.held)
		return;
	for (int d = HARD_SETTINGS; d < GRID_SIZE && training->people.count >= FEW_PEOPLE; d++)
		validation.differences[d] = INFINITY;
	/* For a range of prices a rough choice will do. */
	for (int d = 0; d < GRID_SIZE && training->effort == EFFORT_QUICK; d += 2)
		validation.differences[d] = INFINITY;
	while (validation.folds < FOLDS && validation.folds * validation.held < enough_validated &&
	       (validation.folds + 1) * validation.held <= training->people.count)
		validation.folds++;
	for (int fold = 0; fold < validation.folds; fold++)
	{
		validate_fold(training, goal, &validation, fold);
		rule_out_decays(&validation);
	}

	int best = lowest_position(validation.differences, GRID_SIZE);

	training->hyperparameters = grid[best];
	training->prefers_rules = validation.differences[RULES_SETTING] < validation.differences[best];
	best = training->prefers_rules ? RULES_SETTING : best;
	training->validated = validation.differences[best] / validation.folds;

	/*
	 * The best of several settings would often beat the constant by chance, so it must win by a
	 * standard error.
	 */
	training->beats_constant = validation.differences[best] + sqrt(validation.variances[best]) < 0;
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

/* One mix from the classifiers of all starts. */
static Mix *
pool(const TrainingSet *set, Mix *const *starts, int count)
{
	const Training *training = set->training;
	Mix *mix = mix_join(training->scaling, starts, count);

	if (set->goal->is_deterministic)
		return mix;
	if (mix->count <= set->max_components)
		run(set, mix, training->hyperparameters, REPAIR_RUN, true);
	else
		prune_classifiers(set, mix);
	return mix;
}

static Mix *
run_several(const TrainingSet *set)
{
	const Training *training = set->training;
	int starts = training->effort == EFFORT_QUICK ? QUICK_STARTS : STARTS;
	int length = training->effort == EFFORT_QUICK ? QUICK_RUN : FULL_RUN;
	int count = starts + training->optimize_weights;
	Mix *mixes[STARTS + 1];
	double objectives[STARTS + 1];

	for (int i = 0; i < count; i++)
	{
		work_progress("training", i, count);
		mixes[i] = i == starts ? pool(set, mixes, starts)
		                       : (i == 0 ? run_from_rules : run_from_scratch)(
		                             set, training->hyperparameters, length);
		objectives[i] = mix_objective(mixes[i], set->scored, set->goal);
	}

	/* The weights are yet to choose among a deterministic pool, and to meet any bounds. */
	bool takes_pool = set->goal->is_deterministic || set->goal->shares;
	Mix *best = mixes[takes_pool ? count - 1 : lowest_position(objectives, count)];

	for (int i = 0; i < count; i++)
		if (mixes[i] != best)
			mix_free(mixes[i]);
	return settle_weights(set, best,
	                      training->effort == EFFORT_QUICK ? WEIGHTS_ROUGH_GAP : WEIGHTS_FINE_GAP);
}

Mix *
direct_fit(Training *training, const Goal *goal)
{
	bool is_draft = training->effort == EFFORT_DRAFT;
	TrainingSet set = training_set_new(training, goal, &training->people,
	                                   is_draft ? MAX_PER_FOLD : MAX_SCORED_PEOPLE);
	bool has_rules_alone = (training->prefers_rules || training->effort == EFFORT_RULES) &&
	                       (set.rules->count > 0 || !goal->omits_constant);
	Mix *mix = has_rules_alone ? rules_alone(&set, WEIGHTS_FINE_GAP)
	           : is_draft      ? run_draft(&set, training->hyperparameters)
	                           : run_several(&set);

	training_set_free(&set);
	return mix;
}

Mix *
direct_reweigh(Training *training, const Goal *goal, Mix *mix)
{
	People scored = people_at_most(&training->people, MAX_SCORED_PEOPLE);
	TrainingSet set = training_set_new(training, goal, &scored, MAX_SCORED_PEOPLE);

	mix = settle_weights(&set, mix, WEIGHTS_ROUGH_GAP);
	training_set_free(&set);
	return mix;
}
