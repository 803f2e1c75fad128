/* The direct method: choosing a recipe, several starts, and making one mix of them. */
#include "train/method.h"

#include <math.h>

#include "train/descent.h"
#include "train/panel.h"
#include "train/steps.h"
#include "train/weights.h"

#define FOLDS 5
#define MOST_PER_FOLD 4096

/* Folds are used until this many people have judged, or fewer where the shape is wide. */
#define ENOUGH_JUDGES 3000

#define STARTS 3

/* Steps, per square root of the number of people, or for a handful per ten of them. */
#define FULL_RUN 55
#define DRAFT_RUN 25
#define POLISH_RUN 40
#define REPAIR_RUN 10
#define MOST_COUNTED_PEOPLE 12000

/*
 * Falling decays, and then a few that stay nearly soft. Those keep wider margins, which pays only
 * on few people with clear-cut tastes.
 */
static const Recipe recipes[] = {{1e-2, 1}, {1e-3, 1},   {1e-4, 1},   {1e-5, 1},
                                 {1e-6, 1}, {1e-3, 0.1}, {2e-4, 0.1}, {4e-5, 0.1}};
#define RECIPES ((int) (sizeof(recipes) / sizeof(recipes[0])))
#define HARD_RECIPES 5
#define FEW_PEOPLE 2000

/* People to descend on, and those of them to set weights and compare mixes by. */
typedef struct Lesson
{
	Training *training;
	const Goal *goal;
	Tiles *tiles;
	Tiles *judges;
	int constant;
} Lesson;

static Lesson
lesson_new(Training *training, const Goal *goal, const People *people, int most_judges)
{
	People judges = people_at_most(people, most_judges);

	return (Lesson){training, goal, tiles_new_full(training->scaling, people, &training->random),
	                tiles_new(training->scaling, &judges),
	                cheapest_outcome(training->scaling, people)};
}

static void
lesson_free(Lesson *lesson)
{
	tiles_free(lesson->tiles);
	tiles_free(lesson->judges);
}

static void
run(const Lesson *lesson, Mix *mix, Recipe recipe, int length, bool is_polish)
{
	Training *training = lesson->training;
	double people = fmin(training->people.count, MOST_COUNTED_PEOPLE);
	int steps = affordable_steps(length * fmin(sqrt(people), people / 10), training->scaling,
	                             training->components);

	descend(mix, lesson->tiles, &(Descent){*lesson->goal, recipe, steps, is_polish},
	        &training->random);
}

static Mix *
run_from_scratch(const Lesson *lesson, Recipe recipe, int length)
{
	Training *training = lesson->training;
	Mix *mix =
	    mix_random(training->scaling, training->components, lesson->constant, &training->random);

	run(lesson, mix, recipe, length, false);
	return mix;
}

static Mix *
run_draft(const Lesson *lesson, Recipe recipe)
{
	Mix *mix = run_from_scratch(lesson, recipe, DRAFT_RUN);

	if (lesson->training->optimize_weights)
		optimize_weights(mix, lesson->judges, lesson->goal, WEIGHTS_ROUGH_GAP);
	return mix;
}

/* Summed over folds: the objective less the best constant's, and that difference's variance. */
typedef struct Validation
{
	int folds;
	int held;
	int recipes;
	double differences[RECIPES];
	double variances[RECIPES];
} Validation;

static void
validate_fold(Training *training, const Goal *goal, Validation *validation, int fold)
{
	const People *people = &training->people;
	int held = validation->held;
	People judges = people_slice(people, fold * held, held);
	People rest = people_slice(people, 0, (int) fmin(people->count - held, 4 * ENOUGH_TO_JUDGE));

	rest.rows = WORK_ALLOC(const double *, rest.count);
	for (int i = 0; i < rest.count; i++)
		rest.rows[i] = people->rows[((fold + 1) * held + i) % people->count];

	Lesson lesson = lesson_new(training, goal, &rest, MOST_PER_FOLD);
	Tiles *unseen = tiles_new(training->scaling, &judges);

	for (int d = 0; d < validation->recipes; d++)
	{
		work_progress("validating", fold * validation->recipes + d,
		              validation->folds * validation->recipes);
		if (isinf(validation->differences[d]))
			continue;

		Mix *mix = run_draft(&lesson, recipes[d]);
		Panel *panel = panel_new(unseen, mix);
		Verdict verdict = panel_judge(panel, mix->weights, goal->tolerance);

		validation->differences[d] += verdict_objective(verdict, goal) - panel->losses[mix->count];
		validation->variances[d] += pow(panel_saving_error(panel), 2);
		panel_free(panel);
		mix_free(mix);
	}
	lesson_free(&lesson);
	tiles_free(unseen);
	work_free(rest.rows);
}

/* Too much decay shows in every fold alike, so one can rule it out. Too little is erratic. */
static void
rule_out_decays(Validation *validation)
{
	int best = lowest_position(validation->differences, HARD_RECIPES);
	double bar = validation->differences[best] + 2 * sqrt(validation->variances[best]);

	for (int d = 0; d < best && validation->differences[d] > bar; d++)
		validation->differences[d] = INFINITY;
}

bool
direct_choose_recipe(Training *training, const Goal *goal)
{
	/* Envy needs two people to show. */
	Validation validation = {
	    .recipes = training->people.count < FEW_PEOPLE ? RECIPES : HARD_RECIPES,
	    .held = (int) fmin(fmax(2, (double) training->people.count / FOLDS), MOST_PER_FOLD)};
	int enough_judges = affordable_steps(ENOUGH_JUDGES, training->scaling, training->components);

	training->recipe = recipes[0];
	if (training->people.count < 2 * validation.held)
		return false;
	while (validation.folds < FOLDS && validation.folds * validation.held < enough_judges &&
	       (validation.folds + 1) * validation.held <= training->people.count)
		validation.folds++;
	for (int fold = 0; fold < validation.folds; fold++)
	{
		validate_fold(training, goal, &validation, fold);
		rule_out_decays(&validation);
	}

	int best = lowest_position(validation.differences, validation.recipes);

	training->recipe = recipes[best];

	/* The best of several would often beat the constant by luck alone. */
	return validation.differences[best] + sqrt(validation.variances[best]) < 0;
}

/*
 * The weights' program picks among everything learned. The surplus goes in rounds, after each of
 * which the classifiers that remain get to fill the gaps.
 */
static void
prune(const Lesson *lesson, Mix *mix)
{
	int wanted = lesson->training->components;

	while (mix->count > wanted)
	{
		int kept = wanted + (mix->count - wanted) / 3;

		optimize_weights(mix, lesson->judges, lesson->goal, WEIGHTS_ROUGH_GAP);
		while (mix->count > kept)
			mix_drop(mix, lowest_position(mix->weights, mix->count));
		run(lesson, mix, lesson->training->recipe, kept > wanted ? REPAIR_RUN : POLISH_RUN, true);
	}
}

static Mix *
run_several(const Lesson *lesson)
{
	const Training *training = lesson->training;
	int count = STARTS + training->optimize_weights;
	Mix *mixes[STARTS + 1];
	double objectives[STARTS + 1];

	for (int i = 0; i < count; i++)
	{
		work_progress("training", i, count);
		if (i < STARTS)
			mixes[i] = run_from_scratch(lesson, training->recipe, FULL_RUN);
		else
		{
			mixes[i] = mix_join(training->scaling, mixes, STARTS);
			prune(lesson, mixes[i]);
		}
		objectives[i] = mix_objective(mixes[i], lesson->judges, lesson->goal);
	}

	Mix *best = mixes[lowest_position(objectives, count)];

	for (int i = 0; i < count; i++)
		if (mixes[i] != best)
			mix_free(mixes[i]);
	if (training->optimize_weights)
		optimize_weights(best, lesson->judges, lesson->goal, WEIGHTS_FINE_GAP);
	return best;
}

Mix *
direct_fit(Training *training, const Goal *goal)
{
	Lesson lesson = lesson_new(training, goal, &training->people,
	                           training->is_draft ? MOST_PER_FOLD : ENOUGH_TO_JUDGE);
	Mix *mix = training->is_draft ? run_draft(&lesson, training->recipe) : run_several(&lesson);

	lesson_free(&lesson);
	return mix;
}
