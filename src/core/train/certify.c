#include "core/train/certify.h"

#include <math.h>

#include "core/train/choice_matrix.h"

#define HALVINGS 10
#define SCORED_ONE_IN 5

/* The hyperparameters are chosen once, at a lambda from the middle of the range. */
#define MIDDLE_LAMBDA 3

static const double lambdas[] = {0, 1, 3, 7, 15, 30, 55, 100, 200};
#define DRAFTS ((int) (sizeof(lambdas) / sizeof(lambdas[0])))

typedef struct ShrinkagePath
{
	Mix *mix;
	double lambda;
	double saving;          /* in loss against the constant, with all the weight */
	double expected_saving; /* with the share that is likely to be certified */
} ShrinkagePath;

typedef struct Certification
{
	Training *training;
	const Holdout *holdout;
	const EnvyLimit *limit;
	double tolerance; /* in training's units */
	double passing_rate;
	ShrinkagePath paths[DRAFTS];
} Certification;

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

typedef bool (*ShareTest)(const Certification *certification, const Mix *mix, void *context);

/* The largest share that passes, or `least` if none above it does. Rates rise with the share. */
static double
largest_share(const Certification *certification, Mix *mix, double least, ShareTest passes,
              void *context)
{
	double most = 1;

	for (int i = 0; i <= HALVINGS && least < 1; i++)
	{
		double share = i == 0 ? 1 : (least + most) / 2;

		set_share(mix, share);
		*(passes(certification, mix, context) ? &least : &most) = share;
	}
	return least;
}

static bool
seems_to_pass(const Certification *certification, const Mix *mix, void *matrix)
{
	return choice_matrix_score(matrix, mix->weights, certification->tolerance).rate <=
	       certification->passing_rate;
}

static bool
is_certified(const Certification *certification, const Mix *mix, void *unused)
{
	const EnvyLimit *limit = certification->limit;
	EnvyTotals envy = certification->holdout->envy(mix, certification->holdout->context);

	return envy_rate_bound(&envy, limit->confidence).high <= limit->rate;
}

static ShrinkagePath
draft(const Certification *certification, Training *training, const Tiles *scored, double lambda)
{
	Mix *mix = method_fit(training, &(Goal){lambda, certification->tolerance});
	ChoiceMatrix *matrix = choice_matrix_new(scored, mix);

	set_share(mix, 1);

	double loss = choice_matrix_score(matrix, mix->weights, certification->tolerance).loss;
	double saving = matrix->losses[mix->count] - loss;

	/* A saving that may be luck is not worth any envy. */
	if (saving <= choice_matrix_saving_error(matrix))
		saving = 0;

	double share = largest_share(certification, mix, 0, seems_to_pass, matrix);

	choice_matrix_free(matrix);
	return (ShrinkagePath){mix, lambda, saving, saving * share};
}

/* Trains a quick mix for each lambda, and returns the one with the highest expected saving. */
static ShrinkagePath *
make_drafts(Certification *certification)
{
	const People *people = &certification->training->people;
	int scored_count = (int) fmin((double) people->count / SCORED_ONE_IN, MAX_SCORED_PEOPLE);
	People scored = people_slice(people, 0, scored_count);
	Tiles *tiles = tiles_new(certification->training->scaling, &scored);
	Training training = *certification->training;
	ShrinkagePath *best = certification->paths;

	training.people = people_slice(people, scored_count,
	                               (int) fmin(people->count - scored_count, 2 * MAX_SCORED_PEOPLE));
	training.is_draft = true;
	for (int i = 0; i < DRAFTS; i++)
	{
		work_progress("searching", i, DRAFTS);
		certification->paths[i] = draft(certification, &training, tiles, lambdas[i]);
		if (certification->paths[i].expected_saving >= best->expected_saving)
			best = &certification->paths[i];
	}
	tiles_free(tiles);
	return best;
}

/* The path that saves the least among those that save more. */
static ShrinkagePath *
next_cheaper(Certification *certification, const ShrinkagePath *path)
{
	ShrinkagePath *next = NULL;

	for (ShrinkagePath *other = certification->paths; other < certification->paths + DRAFTS;
	     other++)
		if (other->saving > path->saving && (!next || other->saving < next->saving))
			next = other;
	return next;
}

/*
 * Tests the paths in order of saving, and returns the last model that passes, or NULL. Each path is
 * entered at the share where it saves as much as the whole of the one before it.
 */
static ShrinkagePath *
last_certified(Certification *certification, ShrinkagePath *path)
{
	ShrinkagePath *passed = NULL;

	for (; path; path = next_cheaper(certification, path))
	{
		work_progress("certifying", 0, 1);

		double start = passed ? passed->saving / path->saving : 0;
		double share = largest_share(certification, path->mix, start, is_certified, NULL);

		if (share == start)
			break;
		set_share(path->mix, share);
		passed = path;
		if (share < 1)
			break;
	}
	return passed;
}

Mix *
certified_fit(Training *training, const Holdout *holdout, const EnvyLimit *limit, double *lambda)
{
	const Scaling *scaling = training->scaling;
	/* In training's units no envy exceeds 1, so a larger tolerance changes nothing. */
	Certification certification = {.training = training,
	                               .holdout = holdout,
	                               .limit = limit,
	                               .tolerance =
	                                   fmin(1, span_share(&scaling->utility, limit->tolerance, 0)),
	                               .passing_rate = find_passing_rate(limit, holdout->people)};
	ShrinkagePath *chosen = NULL;

	if (training->method == METHOD_DIRECT)
		direct_tune(training, &(Goal){MIDDLE_LAMBDA, certification.tolerance});
	if (training->people.count >= 2 * SCORED_ONE_IN)
		chosen = make_drafts(&certification);
	if (chosen && chosen->expected_saving > 0)
	{
		mix_free(chosen->mix);
		chosen->mix = method_fit(training, &(Goal){chosen->lambda, certification.tolerance});
		chosen = last_certified(&certification, chosen);
	}
	else
		chosen = NULL;
	*lambda = chosen ? chosen->lambda : NAN;
	return chosen ? chosen->mix : mix_new(scaling, 0, cheapest_outcome(scaling, &training->people));
}
