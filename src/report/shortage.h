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

/* A part of each period's rows, such as a group. Start from {}. */
typedef struct UsualShare
{
	Lost usual; /* with older periods fading */
	int short_periods;
} UsualShare;

/* After so many periods, a part that has shrunk or gone is taken to be as it now is. */
#define MAX_SHORT_PERIODS 28

static inline double
expected_rows(const UsualShare *share, double everyone)
{
	return everyone * share->usual.lost / share->usual.of;
}

/* Whether its odds against the rest are under `floor` of the usual, by far more than chance. */
extern bool share_has_dropped(const UsualShare *share, Lost now, double floor);

/* Adds a period. One that `is_short` is left out, and then it returns true, but not for ever. */
extern bool share_is_held(UsualShare *share, Lost now, bool is_short);

/*
 * Whether everyone has the same of something, and earlier periods make that no matter of chance.
 * `minority` counts those who differ. Call it once in each period, with a key for the series.
 */
extern bool is_suspiciously_uniform(Reporter *reporter, const void *key, size_t key_size,
                                    double minority, double people);

#endif
