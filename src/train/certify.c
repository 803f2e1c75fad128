/*
 * Giving the best constant a share of the weight scales all envy by the rest. So every mix lies at
 * the end of a path, from the constant, along which loss falls and the envy rate rises.
 *
 * The training rows pick a few such paths and put them in order. The held-out rows then test along
 * them up to the first failure. As the order was fixed beforehand, a model that breaks the limit is
 * returned only if the first such model passes its test, and so the confidence holds.
 */
#include "postgres.h"

#include <math.h>

#include "train/certify.h"
#include "train/panel.h"
#include "train/trial.h"

#define HALVINGS 10
#define JUDGED_ONE_IN 5

/* The recipe is chosen once, at a lambda from the middle of the range. */
#define MIDDLE_LAMBDA 3

static const double lambdas[] = {0, 1, 3, 7, 15, 30, 55, 100, 200};
#define DRAFTS ((int) lengthof(lambdas))

typedef struct Candidate
{
	Mix *mix;
	double lambda;
	double saving;          /* in loss against the constant, with all the weight */
	double expected_saving; /* with the share that is likely to be certified */
} Candidate;

typedef struct Search
{
	Training *training;
	const People *held;
	const EnvyLimit *limit;
	double tolerance; /* in training's units */
	double passing_rate;
	Candidate candidates[DRAFTS];
} Search;

double
people_to_certify(const EnvyLimit *limit)
{
	return 2 * (floor(log(2 / (1 - limit->confidence)) / -log1p(-limit->rate)) + 1);
}

/* The highest measured rate that the held-out people would certify. */
static double
find_passing_rate(const EnvyLimit *limit, int people)
{
	double rate = 0;

	for (int i = 1; i <= HALVINGS; i++)
	{
		double higher = rate + ldexp(limit->rate, -i);

		if (kl_interval(higher, envy_trials(people), limit->confidence).high <= limit->rate)
			rate = higher;
	}
	return rate;
}

/* Gives the classifiers `share` of the weight, above 0, and the constant the rest. */
static void
set_share(Mix *mix, double share)
{
	double learned = 0;

	for (int k = 0; k < mix->count; k++)
		learned += mix->weights[k];
	for (int k = 0; k < mix->count; k++)
		mix->weights[k] = learned > 0 ? mix->weights[k] / learned * share : share / mix->count;
	mix->weights[mix->count] = 1 - share;
}

typedef bool (*Test)(const Search *search, const Mix *mix, void *context);

/* The largest share that passes, or `least` if none above it does. Rates rise with the share. */
static double
largest_share(const Search *search, Mix *mix, double least, Test passes, void *context)
{
	double most = 1;

	for (int i = 0; i <= HALVINGS && least < 1; i++)
	{
		double share = i == 0 ? 1 : (least + most) / 2;

		set_share(mix, share);
		*(passes(search, mix, context) ? &least : &most) = share;
	}
	return least;
}

static bool
seems_to_pass(const Search *search, const Mix *mix, void *panel)
{
	return panel_judge(panel, mix->weights, search->tolerance).rate <= search->passing_rate;
}

static bool
is_certified(const Search *search, const Mix *mix, void *unused)
{
	Model *model = mix_to_model(mix, search->training->scaling, &(ModelDetails){0});
	Trial trial = trial_run(model, search->held, search->limit->tolerance);

	pfree(model);
	return envy_rate_interval(&trial.envy, search->limit->confidence).high <= search->limit->rate;
}

static Candidate
draft(const Search *search, Training *training, const Tiles *judges, double lambda)
{
	Mix *mix = method_fit(training, &(Goal){lambda, search->tolerance});
	Panel *panel = panel_new(judges, mix);

	set_share(mix, 1);

	double loss = panel_judge(panel, mix->weights, search->tolerance).loss;
	double saving = panel->losses[mix->count] - loss;

	/* A saving that may be luck is not worth any envy. */
	if (saving <= panel_saving_error(panel))
		saving = 0;

	double share = largest_share(search, mix, 0, seems_to_pass, panel);

	panel_free(panel);
	return (Candidate){mix, lambda, saving, saving * share};
}

/* Returns the most promising. */
static Candidate *
make_drafts(Search *search)
{
	const People *people = &search->training->people;
	int judged = Min(people->count / JUDGED_ONE_IN, ENOUGH_TO_JUDGE);
	People judges = people_slice(people, 0, judged);
	Tiles *tiles = tiles_new(search->training->scaling, &judges);
	Training training = *search->training;
	Candidate *best = search->candidates;

	training.people =
	    people_slice(people, judged, Min(people->count - judged, 2 * ENOUGH_TO_JUDGE));
	training.is_draft = true;
	for (int i = 0; i < DRAFTS; i++)
	{
		work_progress("searching", i, DRAFTS);
		search->candidates[i] = draft(search, &training, tiles, lambdas[i]);
		if (search->candidates[i].expected_saving >= best->expected_saving)
			best = &search->candidates[i];
	}
	tiles_free(tiles);
	return best;
}

/* The candidate that saves the least among those that save more. */
static Candidate *
next_cheaper(Search *search, const Candidate *candidate)
{
	Candidate *next = NULL;

	for (Candidate *other = search->candidates; other < search->candidates + DRAFTS; other++)
		if (other->saving > candidate->saving && (!next || other->saving < next->saving))
			next = other;
	return next;
}

/* Each path is joined where it saves as much as the end of the one before. NULL if none passes. */
static Candidate *
last_certified(Search *search, Candidate *candidate)
{
	Candidate *passed = NULL;

	for (; candidate; candidate = next_cheaper(search, candidate))
	{
		work_progress("certifying", 0, 1);

		double start = passed ? passed->saving / candidate->saving : 0;
		double share = largest_share(search, candidate->mix, start, is_certified, NULL);

		if (share == start)
			break;
		set_share(candidate->mix, share);
		passed = candidate;
		if (share < 1)
			break;
	}
	return passed;
}

Mix *
certified_fit(Training *training, const People *held, const EnvyLimit *limit, double *lambda)
{
	const Scaling *scaling = training->scaling;
	/* No envy exceeds the span. */
	Search search = {.training = training,
	                 .held = held,
	                 .limit = limit,
	                 .tolerance = fmin(1, span_share(&scaling->utility, limit->tolerance, 0)),
	                 .passing_rate = find_passing_rate(limit, held->count)};
	Candidate *chosen = NULL;

	if (training->method == METHOD_DIRECT)
		direct_choose_recipe(training, &(Goal){MIDDLE_LAMBDA, search.tolerance});
	if (training->people.count >= 2 * JUDGED_ONE_IN)
		chosen = make_drafts(&search);
	if (chosen && chosen->expected_saving > 0)
	{
		mix_free(chosen->mix);
		chosen->mix = method_fit(training, &(Goal){chosen->lambda, search.tolerance});
		chosen = last_certified(&search, chosen);
	}
	else
		chosen = NULL;
	*lambda = chosen ? chosen->lambda : NAN;
	return chosen ? chosen->mix : mix_new(scaling, 0, cheapest_outcome(scaling, &training->people));
}
