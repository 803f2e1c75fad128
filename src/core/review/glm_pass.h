/* What one row adds to a pass of the regression in glm.h. */
#ifndef ENVYFREE_CORE_REVIEW_GLM_PASS_H
#define ENVYFREE_CORE_REVIEW_GLM_PASS_H

#include "core/review/glm_sums.h"

extern void glm_add(Glm *glm, const GlmRow *row);

/* Call it after a pass's last row. */
extern void glm_end_person(Glm *glm);

#endif
