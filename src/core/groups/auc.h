/* The area under the ROC curve and its interval, from one pass over rising scores. */
#ifndef ENVYFREE_CORE_GROUPS_AUC_H
#define ENVYFREE_CORE_GROUPS_AUC_H

#include "core/groups/rates.h"

/* The rows of one label. A row's place is the other label's weight below it, ties as half. */
typedef struct AucSide
{
	double scale; /* a power of two that brings the side's total weight near 1 */
	WeightedCount passed;
	WeightedCount tied;
	double places;             /* the sum of weight * place */
	double mean_place;         /* weighted by the weights' squares */
	double squared_deviations; /* from that mean, weighted likewise */
	double people;             /* if they have several rows: their effective number; else 0 */
} AucSide;

typedef struct Auc
{
	double score;
	AucSide sides[2]; /* negative, positive */
} Auc;

/* `confusion` has all the rows that will be added. */
extern Auc auc_begin(const Confusion *confusion);

/* Scores must not fall from one call to the next. */
extern void auc_add(Auc *auc, double score, bool positive, const WeightedCount *rows);

/* Call it after the last auc_add(), and before the functions below. */
extern void auc_finish(Auc *auc);

/* The pairs that are in the right order, of all pairs of a positive and a negative. */
extern Rate auc_rate(const Auc *auc);

/*
 * A score interval: every area that lies within z standard errors of the measured one, by the
 * variance that would hold at that area. That is Newcombe's form of Hanley and McNeil's, scaled up
 * if DeLong's estimate shows that it is too low for these scores, and more if a label has few rows.
 */
extern Range auc_interval(const Auc *auc, double confidence);

/* Two-sided, by the same variances at the area that the two would share. */
extern double auc_p_value(const Auc *a, const Auc *b);

#endif
