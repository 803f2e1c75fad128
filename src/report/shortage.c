#include "postgres.h"

#include <math.h>

#include "core/groups/rate_gaps.h"
#include "report/format.h"
#include "report/shortage.h"

#define COLLAPSED_SHARE 0.2
#define MIN_DROP_DEVIATIONS 3

/* To see hardly any where so many are expected has a chance of under 1 in 20,000. */
#define MIN_EXPECTED_ROWS 15
#define MIN_EXPECTED_MINORITY 10

/* Of the periods in which people differed, with older ones fading. */
typedef struct Variety
{
	double minority;
	double people;
	double uniform_people; /* since the last of them */
} Variety;

bool
group_is_lost(const Reporter *reporter, Lost group, double rows, Lost everyone)
{
	double share = group.lost / group.of;
	double others = (everyone.lost - group.lost) / (everyone.of - group.of);

	if (!(share > reporter->settings.max_skipped))
		return false;
	return rows >= MIN_GROUP_PEOPLE ||
	       !(binomial_interval(share, rows, reporter->settings.confidence).low <= others);
}

const char *
describe_loss(const char *group, Lost lost, const char *what)
{
	return psprintf("the group %s has lost %s of its %s", group,
	                lost.lost >= lost.of ? "all" : format_value(lost.lost / lost.of, UNIT_SHARE),
	                what);
}

const char *
too_many_unknown(const Reporter *reporter, List *attributes, Lost unknown)
{
	const char *names = "";

	if (!(unknown.lost / unknown.of > reporter->settings.max_skipped))
		return NULL;
	for (int i = 0; i < list_length(attributes); i++)
		names = psprintf("%s%s%s", names, i > 0 ? " or " : "",
		                 ((SourceColumn *) list_nth(attributes, i))->name);
	return psprintf("%s is unknown for %s of %s people", names, format_count((int64) unknown.lost),
	                format_count((int64) unknown.of));
}

bool
has_collapsed(double rows, double usual)
{
	return usual >= MIN_EXPECTED_ROWS && rows < COLLAPSED_SHARE * usual;
}

bool
share_has_dropped(const UsualShare *share, Lost now, double floor)
{
	double usual = share->usual.lost / share->usual.of;
	double variance = usual * (1 - usual) * (1 / now.of + 1 / share->usual.of);

	return now.lost * (1 - usual) < floor * usual * (now.of - now.lost) &&
	       usual - now.lost / now.of > MIN_DROP_DEVIATIONS * sqrt(variance);
}

bool
share_is_held(UsualShare *share, Lost now, bool is_short)
{
	share->short_periods = is_short ? share->short_periods + 1 : 0;
	if (is_short && share->short_periods <= MAX_SHORT_PERIODS)
		return true;
	share->usual = (Lost){share->usual.lost * MONITOR_FADE + now.lost,
	                      share->usual.of * MONITOR_FADE + now.of};
	return false;
}

bool
is_suspiciously_uniform(Reporter *reporter, const void *key, size_t key_size, double minority,
                        double people)
{
	if (!reporter->periods)
		return minority == 0;

	Variety *variety = reporter_series(reporter, key, key_size, sizeof(Variety));

	variety->uniform_people += people;
	if (minority > 0)
		*variety = (Variety){variety->minority * MONITOR_FADE + minority,
		                     variety->people * MONITOR_FADE + variety->uniform_people};
	return minority == 0 &&
	       !(variety->uniform_people * variety->minority / variety->people < MIN_EXPECTED_MINORITY);
}
