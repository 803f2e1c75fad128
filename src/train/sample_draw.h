/* From a sample's distinct rows and their counts to a shuffled list of people. */
#ifndef ENVYFREE_TRAIN_SAMPLE_DRAW_H
#define ENVYFREE_TRAIN_SAMPLE_DRAW_H

#include "core/base/people.h"
#include "train/sample.h"

typedef struct SampleCounts
{
	int64 usable;
	int64 skipped;
	int64 copies; /* of other rows in the sample, if those were left out */
	bool is_cut;  /* for want of room */
} SampleCounts;

/* Up to `capacity` people, who point into the sample. Without `keeps_copies`, a row comes once. */
extern People sample_draw(const Sample *sample, bool keeps_copies, SampleCounts *counts);

extern void notice_copies(int64 copies);

#endif
