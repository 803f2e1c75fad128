#include "train/method.h"

#include <math.h>
#include <string.h>

#include "train/descent.h"
#include "train/panel.h"
#include "train/weights.h"

#define DECAYS 6
#define MOST_STARTS 32

static Descent
plan(const Goal *goal, double decay, int steps)
{
	return (Descent){*goal, decay, 0.1, steps, (int) 2, 0.5};
}

void
direct_choose_decay(Training *training, const Goal *goal)
{
	const People *people = &training->people;
	int folds = people->count < 2000 ? 3 : 1;
	int held = people->count / 4 < 4096 ? people->count / 4 : 4096;
	double scores[DECAYS + 1] = {0};
	People rest = *people;

	if (held < 2)
		return;
	rest.count -= held;
	rest.rows = WORK_ALLOC(const double *, rest.count);
	for (int fold = 0; fold < folds; fold++)
	{
		People judges = people_slice(people, fold * held, held);

		for (int i = 0; i < rest.count; i++)
			rest.rows[i] = people->rows[((fold + 1) * held + i) % people->count];

		Tiles *tiles = tiles_new_full(training->scaling, &rest, &training->random);
		Tiles *unseen = tiles_new(training->scaling, &judges);
		int constant = cheapest_outcome(training->scaling, &rest);

		for (int d = 0; d <= DECAYS; d++)
		{
			Mix *mix =
			    d ? mix_random(training->scaling, training->components, constant, &training->random)
			      : mix_new(training->scaling, 0, constant);
			Descent descent = plan(goal, pow(10, -1 - d), 1500);

			work_progress("validating", fold * DECAYS + d, folds * DECAYS + 1);
			if (d)
				descend(mix, tiles, &descent, &training->random);
			scores[d] += mix_objective(mix, unseen, goal);
			mix_free(mix);
		}
		tiles_free(tiles);
		tiles_free(unseen);
	}

	int best = lowest_position(scores, DECAYS + 1);

	if (best > 0)
		training->decay = pow(10, -1 - best);
}

Mix *
direct_fit(Training *training, const Goal *goal)
{
	const Scaling *scaling = training->scaling;
	int constant = cheapest_outcome(scaling, &training->people);

	if (isnan(training->decay))
		return mix_new(scaling, 0, constant);

	People judges = people_at_most(&training->people, ENOUGH_TO_JUDGE);
	Tiles *tiles = tiles_new_full(scaling, &training->people, &training->random);
	Tiles *seen = tiles_new(scaling, &judges);
	int starts = 3;
	Mix *mixes[MOST_STARTS];
	double objectives[MOST_STARTS];

	for (int s = 0; s < starts; s++)
	{
		Descent descent = plan(goal, training->decay, 3000);

		work_progress("training", s, starts);
		mixes[s] = mix_random(scaling, training->components, constant, &training->random);
		descend(mixes[s], tiles, &descent, &training->random);
		objectives[s] = mix_objective(mixes[s], seen, goal);
	}

	Mix *mix = mixes[lowest_position(objectives, starts)];

	if (training->optimize_weights)
		optimize_weights(mix, seen, goal, 1e-4);
	tiles_free(tiles);
	tiles_free(seen);
	return mix;
}
