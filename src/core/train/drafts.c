#include "core/train/drafts.h"

#define SCORED_ONE_IN 5

Drafting
drafting_begin(const Training *training, const Goal *goal)
{
	const People *people = &training->people;
	int count = (int) fmin((double) people->count / SCORED_ONE_IN, MAX_SCORED_PEOPLE);
	People scored = people_slice(people, 0, count);
	Drafting drafting = {*training, tiles_new(training->scaling, &scored)};

	drafting.training.people =
	    people_slice(people, count, (int) fmin(people->count - count, 2 * MAX_SCORED_PEOPLE));
	drafting.training.effort = EFFORT_DRAFT;
	drafting.constant = draft_judge(&drafting, goal, training->constant).score;
	return drafting;
}

DraftMix
draft_judge(const Drafting *drafting, const Goal *goal, Mix *mix)
{
	ChoiceMatrix *matrix = choice_matrix_new(drafting->scored, mix);
	DraftMix draft = {mix, goal->lambda,
	                  choice_matrix_score(matrix, mix->weights, goal->tolerance)};

	draft.saves = drafting->constant.loss - draft.score.loss > choice_matrix_saving_error(matrix) &&
	              mix_used_count(drafting->training.scaling, mix) > 0;
	choice_matrix_free(matrix);
	return draft;
}
