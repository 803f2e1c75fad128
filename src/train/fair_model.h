/* Stores a remedy as a mixture that describes its own training. */
#ifndef ENVYFREE_TRAIN_FAIR_MODEL_H
#define ENVYFREE_TRAIN_FAIR_MODEL_H

#include "core/remedy/remedy.h"
#include "train/fair_groups.h"

typedef struct FairFit
{
	FitTable *table;
	Jsonb *options;
	Measure measure;
	List *outcomes; /* the names of the negative and the positive decision */
	FairGroups groups;
	Forest trees; /* which give each cell's chance */
	FairTask task;
	Remedy remedy;
} FairFit;

/* It also raises the notices. */
extern Model *fair_model(const FairFit *fit);

#endif
