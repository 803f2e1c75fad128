/* Comparing a panel's groups: each with a reference, and the highest with the lowest. */
#ifndef ENVYFREE_GROUPS_COMPARE_H
#define ENVYFREE_GROUPS_COMPARE_H

#include "groups/audit.h"
#include "groups/spread.h"

typedef enum Measure
{
	MEASURE_DEMOGRAPHIC_PARITY, /* the only one that needs no label */
	MEASURE_EQUAL_OPPORTUNITY,
	MEASURE_PREDICTIVE_EQUALITY,
	MEASURE_EQUALIZED_ODDS,
	MEASURE_PREDICTIVE_PARITY,
	MEASURE_ACCURACY_PARITY,
	MEASURE_COUNT
} Measure;

/* Ends with NULL. */
extern const char *const measure_names[];

/* What each measure compares, except equalized odds, which compares two. */
extern const Metric measured_metrics[];

/* One class of one panel. */
typedef struct Comparison
{
	const GroupAudit *audit;
	const Panel *panel;
	int class_index;
	Spread selection;
} Comparison;

/* One metric of one group. The numbers are NaN where undefined. */
typedef struct GroupEstimate
{
	Rate rate;
	double value;
	Range interval;
	const Group *reference; /* or NULL */
	double difference;
	double ratio;
	double p_value;
	const char *note; /* or NULL */
} GroupEstimate;

extern int audit_metric_count(const GroupAudit *audit);
extern int audit_measure_count(const GroupAudit *audit);

/* These allocate in the current context. */
extern Comparison comparison_begin(const GroupAudit *audit, const Panel *panel, int class_index);
extern Gap comparison_gap(const Comparison *comparison, Measure measure, const char **note);

/* `reference` may be NO_GROUP. An impact ratio has its own: the most selected group. */
extern GroupEstimate comparison_estimate(const Comparison *comparison, int group, Metric metric,
                                         int reference);

#endif
