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

/* The rates that a measure compares: one, or for equalized odds two. */
typedef struct MeasuredMetrics
{
	int count;
	Metric metrics[2];
} MeasuredMetrics;

extern const MeasuredMetrics measured_metrics[];

/* One class of one table. */
typedef struct Comparison
{
	const GroupAudit *audit;
	const GroupTable *table;
	int class_index;
	bool has_reference;      /* the user named one for these attributes */
	int references[2];       /* by metric_needs_label(); NO_GROUP for none */
	const char *label_fault; /* says which side of the decision has no labels, if one has none */

	/* With weights: how heavy each cell's rows are, by metric_needs_label(); else NULL.
	 */
	const Confusion *profiles;
	bool is_weighted; /* by the probabilities of `membership`, in place of the inferred rates */
} Comparison;

/* One metric of one group. The numbers are NaN where undefined. */
typedef struct GroupEstimate
{
	Rate rate;
	double value;
	Range interval;
	const GroupCounts *reference; /* or NULL */
	Parity parity[FORM_COUNT];    /* with that */
	double p_value;
	const char *note; /* or NULL */
} GroupEstimate;

extern int audit_metric_count(const GroupAudit *audit);
extern int audit_measure_count(const GroupAudit *audit);

/* These allocate in the current context. `reference` is from reference_match(). */
extern Comparison comparison_begin(const GroupAudit *audit, const GroupTable *table,
                                   int class_index, List *reference);

/* The name of what the metric counts as selected or positive. */
extern const char *comparison_class(const Comparison *comparison, Metric metric);

/* For a group of its table, or of a stratum that the table pools. */
extern Rate comparison_rate(const Comparison *comparison, const GroupCounts *group, Metric metric);

/* A table in which every compared group counts in full, and the highest is the benchmark. */
extern RateTable *comparison_extremes(const Comparison *comparison, Metric metric);

/* The gap between the lowest and the highest group, in each form. */
extern void comparison_gaps(const Comparison *comparison, Measure measure, Gap gaps[FORM_COUNT],
                            const char **note);

/* `selection` has the standings behind the impact ratio. */
extern GroupEstimate comparison_estimate(const Comparison *comparison, const Standings *selection,
                                         int group, Metric metric);

/* Why a group is not compared. */
extern const char *why_left_out(const GroupCounts *group, Metric metric);

/* The measure of this name, in any letter case. `where` is for the error. */
extern Measure measure_named(const char *name, const char *where);

/* Whether the scores of a group are clearly higher where the label is negative. */
extern bool comparison_is_backwards(const Comparison *comparison, const GroupCounts *group);

#endif
