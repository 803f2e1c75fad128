/*
 * The most accurate decision found whose gaps are certified to keep their limits.
 *
 * The rules are chosen by the predicted chances, not by the held-out people's true cells, so they
 * cannot fit those people's luck. All that the search learns from them is each group's rate: how
 * far it is from its prediction, and how wide its interval. It corrects by those and solves again
 * until the certificate holds. Failing that, it moves towards a constant decision, which has no
 * gap.
 */
#ifndef ENVYFREE_CORE_REMEDY_REMEDY_H
#define ENVYFREE_CORE_REMEDY_REMEDY_H

#include "core/remedy/certificate.h"

typedef struct Remedy
{
	FairMix mix;
	Certificate certificate;
	Certificate unconstrained; /* of the rule that minds only the errors */
	bool is_forced;            /* it had to move towards a constant */
} Remedy;

extern Remedy find_remedy(const FairTask *task);

#endif
