/* Comparing a table's groups: each with a reference, and the highest with the lowest. */
#ifndef ENVYFREE_GROUPS_COMPARE_H
#define ENVYFREE_GROUPS_COMPARE_H

#include "core/groups/rate_gaps.h"
#include "groups/audit.h"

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

/* What each measure compares. Equalized odds compares the false positive rate too. */
extern const Metric measured_metrics[];

/* One class of one table. */
typedef struct Comparison
{
	const GroupAudit *audit;
	const GroupTable *table;
	int class_index;
	RateGaps selection;
	int references[2];       /* by metric_needs_label(); NO_GROUP for none */
	const char *label_fault; /* says which side of the decision has no labels, if one has none */
} Comparison;

/* One metric of one group. The numbers are NaN where undefined. */
typedef struct GroupEstimate
{
	Rate rate;
	double value;
	Range interval;
	const GroupCounts *reference; /* or NULL */
	double difference;
	double ratio;
	double p_value;
	const char *note; /* or NULL */
} GroupEstimate;

extern int audit_metric_count(const GroupAudit *audit);
extern int audit_measure_count(const GroupAudit *audit);

/* These allocate in the current context. `reference` is from reference_match(). */
extern Comparison comparison_begin(const GroupAudit *audit, const GroupTable *table,
                                   int class_index, List *reference);
extern Gap comparison_gap(const Comparison *comparison, Measure measure, const char **note);
extern GroupEstimate comparison_estimate(const Comparison *comparison, int group, Metric metric);

#endif
