/* Judges an analysis of a review: each group against the reference, to both sides. */
#ifndef ENVYFREE_REPORT_REVIEW_FINDINGS_H
#define ENVYFREE_REPORT_REVIEW_FINDINGS_H

#include "report/group_tables.h"
#include "review/analysis.h"

#define MAX_REVIEW_GAPS 3

typedef struct ReviewGap
{
	const char *measure;
	const char *limit_key;
	GapForm form;
	double highest_limit;
} ReviewGap;

typedef struct ReviewPlan ReviewPlan;

/* What a section says of its analysis. `which` is a position among its gaps. */
typedef struct ReviewKind
{
	int gap_count;
	ReviewGap gaps[MAX_REVIEW_GAPS]; /* the first is reported if none has a limit */
	void (*measure)(const ReviewPlan *plan, const Analysis *analysis);
	Parity (*gap)(const ReviewPlan *plan, const GroupCounts *group, const GroupCounts *reference,
	              int which, double confidence);

	/* The lowest and highest outcome of a group. */
	Range (*outcomes)(const ReviewPlan *plan, const GroupCounts *group);

	/* Adds to the finding what there is to say of its worst group. */
	void (*describe)(const ReviewPlan *plan, const GroupCounts *group, const GroupCounts *reference,
	                 Draft *draft);
} ReviewKind;

struct ReviewPlan
{
	const ReviewKind *kind;
	GroupRequest request;
	void *own; /* the section's */
	List *reference;
	double min_size; /* smaller groups are measured too, but cannot fail */
	double limits[MAX_REVIEW_GAPS];
};

/* A section fills in the request between these two. */
extern ReviewPlan *review_plan_begin(Spec *spec, const ReviewKind *kind);
extern ReviewPlan *review_plan_end(Spec *spec, ReviewPlan *plan);

/* For a ReportSection. */
extern void review_run(const void *plan, Source *source, Reporter *reporter);
extern void review_report_nothing(const void *plan, Reporter *reporter);

/* clang-format off */
#define REVIEW_AUDITED_KEYS(title) \
	{"groups", "Groups", true}, {"weight", title ": weights"}, {"count", title ": people in a row"}, \
	{"person", title ": person"}, {"reference", title ": compared with"}, \
	{"min_size", title ": smallest group"}, {"membership", title ": inferred groups"}, \
	{"max_difference", "Widest gap allowed", true}, {NULL}
/* clang-format on */

#endif
