/* The fixed limits on the shape of the input. Arrays on the stack are sized by them. */
#ifndef ENVYFREE_CORE_BASE_LIMITS_H
#define ENVYFREE_CORE_BASE_LIMITS_H

#define MAX_OUTCOMES 1000
#define MAX_FEATURES 2000
#define MAX_MEMBERS 1000         /* of an ensemble or a mixture */
#define MAX_BOUNDED_OUTCOMES 100 /* where their shares are bounded */

#endif
