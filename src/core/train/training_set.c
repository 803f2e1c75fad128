#include "core/train/training_set.h"

#include "core/train/candidates.h"
#include "core/train/quotas.h"
#include "core/train/weights.h"

#define MAX_RULES 5

/* Above this lambda, smoother lotteries are worth more components. */
#define DEAR_LAMBDA 10

/* So light a component gains nothing, but costs time in scoring and makes many pairs barely
 * envious. */
#define TRACE 2e-3

/* The constant is to cause as little envy as it can. */
#define CONSTANT_LAMBDA 1e4

/* The classifier that reads features and has the least weight above 0. */
static int
lightest_used(const Scaling *scaling, const Mix *mix)
{
	int lightest = -1;

	for (int k = 0; k < mix->count; k++)
		if (mix->weights[k] > 0 && !mix_is_constant(scaling, mix, k) &&
		    (lightest < 0 || mix->weights[k] < mix->weights[lightest]))
			lightest = k;
	return lightest;
}

static void
drop_unused(const Scaling *scaling, Mix *mix, bool keeps_constants)
{
	for (int k = mix->count - 1; k >= 0; k--)
		if (mix->weights[k] == 0 && !(keeps_constants && mix_is_constant(scaling, mix, k)))
			mix_drop(mix, k);
}

/* Gives weight to at most `most` classifiers that read features. */
static void
weigh(const TrainingSet *set, Mix *mix, int most, double gap)
{
	const Scaling *scaling = set->training->scaling;
	const Goal *goal = set->goal;

	for (int k = 0; goal->is_deterministic && goal->shares && k < mix->count; k++)
		if (!mix_is_constant(scaling, mix, k))
			shift_to_shares(mix_classifier(mix, k), set->scored, goal->shares);
	if (goal->is_deterministic)
		keep_best_component(mix, set->scored, goal);
	else
		optimize_weights(mix, set->scored, goal, gap);
	for (int used; (used = mix_used_count(scaling, mix)) > most;)
	{
		drop_unused(scaling, mix, true);
		for (int kept = most + (used - most) / 3; used > kept; used--)
			mix_drop(mix, lightest_used(scaling, mix));
		optimize_weights(mix, set->scored, goal, gap);
	}
	for (int k = 0; k <= mix->count && !goal->shares; k++)
		mix->weights[k] = mix->weights[k] < TRACE ? 0 : mix->weights[k];
	drop_unused(scaling, mix, false);
}

/* All the weight is where it was in the first. Frees that. */
static Mix *
extended(const Scaling *scaling, Mix *first, Mix *second)
{
	Mix *joined = mix_join(scaling, (Mix *[]){first, second}, 2);

	mix_blend(joined, first, second, first->count == 0 && second->weights[second->count] < 1);
	mix_free(first);
	return joined;
}

TrainingSet
training_set_new(Training *training, const Goal *goal, const People *people, int max_scored)
{
	const Scaling *scaling = training->scaling;
	People scored = people_at_most(people, max_scored);
	bool may_grow = goal->lambda > DEAR_LAMBDA || training->effort == EFFORT_QUICK;
	TrainingSet set = {training,
	                   goal,
	                   may_grow ? training->max_components : training->components,
	                   tiles_new_full(scaling, people, &training->random),
	                   tiles_new(scaling, &scored),
	                   .constants = goal->shares ? all_constants(scaling) : mix_new(scaling, 0)};

	set.rules = training->optimize_weights ? simple_rules(people, set.scored) : mix_new(scaling, 0);
	if (set.rules->count > 0)
	{
		set.rules = extended(scaling, set.rules, set.constants);
		weigh(&set, set.rules, MAX_RULES, WEIGHTS_ROUGH_GAP);
	}
	return set;
}

void
training_set_free(TrainingSet *set)
{
	tiles_free(set->tiles);
	tiles_free(set->scored);
	mix_free(set->rules);
	mix_free(set->constants);
}

Mix *
settle_weights(const TrainingSet *set, Mix *mix, double gap)
{
	const Training *training = set->training;

	if (!training->optimize_weights)
		return mix;
	mix = extended(training->scaling, extended(training->scaling, mix, set->rules), set->constants);
	weigh(set, mix, set->max_components, gap);
	return mix;
}

Mix *
best_constant(Training *training, const Goal *goal)
{
	if (!goal->shares)
		return mix_new(training->scaling, 0);

	People scored = people_at_most(&training->people, MAX_SCORED_PEOPLE);
	Goal fair = goal_at(goal, CONSTANT_LAMBDA);
	TrainingSet set = {training, &fair, .scored = tiles_new(training->scaling, &scored)};
	Mix *constants = all_constants(training->scaling);

	fair.tolerance = 0;
	weigh(&set, constants, 0, WEIGHTS_FINE_GAP);
	tiles_free(set.scored);
	return constants;
}
