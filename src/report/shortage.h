/* The signs that a check could not have failed. Each gives the cause in plain words, or NULL. */
#ifndef ENVYFREE_REPORT_SHORTAGE_H
#define ENVYFREE_REPORT_SHORTAGE_H

#include "report/reporter.h"

/* So much of so much: rows, or their weight. */
typedef struct Lost
{
	double lost;
	double of;
} Lost;

/*
 * Whether a group has lost more than max_skipped. A small one has not if that could be chance, at
 * the rate at which the others of `everyone` lose theirs.
 */
extern bool group_is_lost(const Reporter *reporter, Lost group, double rows, Lost everyone);
extern const char *describe_loss(const char *group, Lost lost, const char *what);

/* `attributes` is a List of SourceColumns. */
extern const char *too_many_unknown(const Reporter *reporter, List *attributes, Lost unknown);

/* Far fewer rows than usual, and too many missing for chance. */
extern bool has_collapsed(double rows, double usual);

/*
 * Whether everyone has the same of something, and earlier periods make that no matter of chance.
 * `minority` counts those who differ. Call it once in each period, with a key for the series.
 */
extern bool is_suspiciously_uniform(Reporter *reporter, const void *key, size_t key_size,
                                    double minority, double people);

#endif
