#include "core/train/certify.h"

#include <math.h>

#include "core/train/drafts.h"

#define HALVINGS 9

/*
 * Stops close half of the gap to this share of the rate that would pass, and from there on lie STEP
 * of the limit apart.
 */
#define HALVED_UP_TO 0.7
#define STEP 0.02

/* The simple rules alone are drafted too, at the last of these. */
static const double lambdas[] = {0, 1, 3, 7, 15, 30, 55, 100, 200};
#define LAMBDAS ((int) (sizeof(lambdas) / sizeof(lambdas[0])))

typedef struct Certification
{
	Training *training;
	const Goal *goal;
	const Holdout *holdout;
	const EnvyLimit *limit;
	double passing_rate;
	Drafting drafting;
	DraftMix constant;
	DraftMix drafts[LAMBDAS + 1];
	int count;
	DraftMix passed; /* the last stop that did; at first it has no mix */
} Certification;

/* The blends of two mixes. Where they cannot be blended, both are the second. */
typedef struct ChainLink
{
	const DraftMix *from;
	const DraftMix *to;
	Mix *joined;
	ChoiceMatrix *matrix;
} ChainLink;

double
people_to_certify(const EnvyLimit *limit)
{
	return 2 * (floor(log(fmin(1 - limit->confidence, 0.49)) / log1p(-limit->rate)) + 1);
}

/* The highest measured rate that the held-out people would certify. */
static double
find_passing_rate(const EnvyLimit *limit, int people)
{
	double rate = 0;

	for (int i = 1; i <= HALVINGS; i++)
	{
		double higher = rate + ldexp(limit->rate, -i);

		if (pair_rate_bound(higher, envy_trials(people), limit->confidence).high <= limit->rate)
			rate = higher;
	}
	return rate;
}

static ChainLink
link_new(const Certification *certification, const DraftMix *from, const DraftMix *to)
{
	const Training *training = certification->training;

	if (mix_used_count(training->scaling, from->mix) + mix_used_count(training->scaling, to->mix) >
	    training->max_components)
		from = &certification->constant;
	if (certification->goal->is_deterministic || !from->mix)
		from = to;

	Mix *joined = mix_join(training->scaling, (Mix *[]){from->mix, to->mix}, 2);

	return (ChainLink){from, to, joined, choice_matrix_new(certification->drafting.scored, joined)};
}

static void
link_free(ChainLink *link)
{
	choice_matrix_free(link->matrix);
	mix_free(link->joined);
}

static MixScore
score_at(const Certification *certification, const ChainLink *link, double share)
{
	mix_blend(link->joined, link->from->mix, link->to->mix, share);
	return choice_matrix_score(link->matrix, link->joined->weights, certification->goal->tolerance);
}

/* The largest share that seems to keep to the rate, or `least` if none above it does. */
static double
furthest_share(const Certification *certification, const ChainLink *link, double least, double rate)
{
	double most = 1;

	if (link->to->score.rate <= rate)
		return 1;
	for (int i = 0; i < HALVINGS && link->from != link->to; i++)
	{
		double share = (least + most) / 2;

		*(score_at(certification, link, share).rate <= rate ? &least : &most) = share;
	}
	return least;
}

static void
make_drafts(Certification *certification)
{
	bool has_rules = certification->training->method == METHOD_DIRECT;

	for (int i = 0; i < LAMBDAS + has_rules; i++)
	{
		Goal goal = goal_at(certification->goal, lambdas[i < LAMBDAS ? i : LAMBDAS - 1]);

		work_progress("searching", i, LAMBDAS + has_rules);
		certification->drafting.training.effort = i < LAMBDAS ? EFFORT_DRAFT : EFFORT_RULES;

		DraftMix draft = draft_fit(&certification->drafting, &goal);

		if (goal.shares)
		{
			bool saves = draft.saves;

			draft = draft_judge(&certification->drafting, &goal,
			                    direct_reweigh(certification->training, &goal, draft.mix));
			draft.saves = saves;
		}
		/* A saving that may be luck is not worth any envy, unless there is no other way. */
		if (draft.saves || !certification->constant.mix || certification->constant.score.rate > 0)
			certification->drafts[certification->count++] = draft;
	}
}

/* Where the chain leaves from: the cheapest mix that is well within the limit, or else the fairest.
 */
static const DraftMix *
find_origin(const Certification *certification)
{
	double safe = certification->passing_rate / 4;
	const DraftMix *origin = &certification->constant;

	for (const DraftMix *draft = certification->drafts;
	     draft < certification->drafts + certification->count; draft++)
		if (!origin->mix ||
		    (origin->score.rate > safe
		         ? draft->score.rate < origin->score.rate
		         : draft->score.rate <= safe && draft->score.loss < origin->score.loss))
			origin = draft;
	return origin;
}

/* The draft whose blend with the origin seems to lose least within the limit, or NULL. */
static const DraftMix *
most_promising(const Certification *certification, const DraftMix *origin)
{
	const DraftMix *best = NULL;
	double least = origin->score.loss;

	for (const DraftMix *draft = certification->drafts;
	     draft < certification->drafts + certification->count; draft++)
	{
		ChainLink link = link_new(certification, origin, draft);
		double share = furthest_share(certification, &link, 0, certification->passing_rate);
		double loss = share > 0 ? score_at(certification, &link, share).loss : INFINITY;

		best = loss < least ? draft : best;
		least = fmin(loss, least);
		link_free(&link);
	}
	return best;
}

/* The draft that saves the least among those that save more. */
static const DraftMix *
next_cheaper(const Certification *certification, const DraftMix *last)
{
	const DraftMix *next = NULL;

	for (const DraftMix *draft = certification->drafts;
	     draft < certification->drafts + certification->count; draft++)
		if (draft->score.loss < last->score.loss && draft->score.rate > last->score.rate &&
		    (!next || draft->score.loss > next->score.loss))
			next = draft;
	return next;
}

static bool
test(Certification *certification, DraftMix stop)
{
	const EnvyLimit *limit = certification->limit;
	EnvyTotals envy = certification->holdout->envy(stop.mix, certification->holdout->context);

	work_progress("certifying", fmin(envy_rate(&envy), limit->rate), limit->rate);
	if (envy_rate_bound(&envy, limit->confidence).high > limit->rate)
		return false;
	if (certification->passed.mix)
		mix_free(certification->passed.mix);
	certification->passed = stop;
	certification->passed.mix = mix_join(certification->training->scaling, &stop.mix, 1);
	return true;
}

/* Tests the stops of a link that are cheaper than the last. Returns whether all passed. */
static bool
follow(Certification *certification, const DraftMix *from, const DraftMix *to)
{
	ChainLink link = link_new(certification, from, to);
	double rate = certification->passed.score.rate;
	bool passes = true;

	for (double share = 0; share < 1 && passes;)
	{
		rate += fmax((HALVED_UP_TO * certification->passing_rate - rate) / 2,
		             STEP * fmax(rate, certification->limit->rate));
		share = furthest_share(certification, &link, share, rate);

		MixScore score = score_at(certification, &link, share);

		if (share > 0 && score.loss < certification->passed.score.loss)
			passes = test(certification, (DraftMix){link.joined, to->lambda, score});
	}
	link_free(&link);
	return passes;
}

static void
follow_chain(Certification *certification)
{
	const DraftMix *last = find_origin(certification);
	const DraftMix *next = most_promising(certification, last);
	const DraftMix *first =
	    certification->constant.mix && certification->constant.score.rate <= last->score.rate
	        ? &certification->constant
	        : last;
	DraftMix trained;

	if (!test(certification, *first) || (first != last && !follow(certification, first, last)))
		return;
	if (next)
	{
		Goal goal = goal_at(certification->goal, next->lambda);

		trained = draft_judge(&certification->drafting, &goal,
		                      method_fit(certification->training, &goal));
		next = &trained;
	}
	for (next = next ? next : next_cheaper(certification, last);
	     next && follow(certification, last, next); next = next_cheaper(certification, last))
		last = next;
}

Mix *
certified_fit(Training *training, const Goal *goal, const Holdout *holdout, const EnvyLimit *limit,
              double *lambda)
{
	Certification certification = {
	    training,
	    goal,
	    holdout,
	    limit,
	    find_passing_rate(limit, holdout->people),
	    .constant = {goal->omits_constant ? NULL : training->constant, NAN}};

	if (training->people.count >= MIN_PEOPLE_TO_DRAFT)
	{
		certification.drafting = drafting_begin(training, goal);
		certification.constant.score = certification.drafting.constant;
		make_drafts(&certification);
		follow_chain(&certification);
	}
	else if (certification.constant.mix)
		test(&certification, certification.constant);
	*lambda = certification.passed.lambda;
	return certification.passed.mix;
}
