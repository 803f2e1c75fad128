/* Quick mixes for several goals, each judged on a fifth of the training people that it did not see.
 */
#ifndef ENVYFREE_CORE_TRAIN_DRAFTS_H
#define ENVYFREE_CORE_TRAIN_DRAFTS_H

#include "core/train/choice_matrix.h"
#include "core/train/method.h"

#define MIN_PEOPLE_TO_DRAFT 10

typedef struct Drafting
{
	Training training;
	Tiles *scored;
	MixScore constant;
} Drafting;

typedef struct DraftMix
{
	Mix *mix;
	double lambda;
	MixScore score;
	bool saves; /* on the constant's loss, by more than luck would */
} DraftMix;

extern Drafting drafting_begin(const Training *training, const Goal *goal);

extern DraftMix draft_judge(const Drafting *drafting, const Goal *goal, Mix *mix);

static inline DraftMix
draft_fit(Drafting *drafting, const Goal *goal)
{
	return draft_judge(drafting, goal, method_fit(&drafting->training, goal));
}

#endif
