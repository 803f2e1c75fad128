#include "postgres.h"

#include "core/base/work.h"
#include "core/groups/pooling.h"
#include "groups/benchmark.h"

typedef struct RateSource
{
	const Comparison *comparison;
	Metric metric;
	bool is_flipped;
} RateSource;

static Rate
source_rate(const RateSource *source, const GroupCounts *group)
{
	Rate rate = comparison_rate(source->comparison, group, source->metric);

	work_check_interrupts();
	return source->is_flipped ? rate_complement(rate) : rate;
}

static void
pool_pairs(const RateTable *table, int other, RatePair *pairs)
{
	const RateSource *source = table->context;
	PooledPair *pooled = WORK_ALLOC(PooledPair, table->count);
	ListCell *cell;

	foreach (cell, source->comparison->table->strata)
	{
		const GroupTable *stratum = lfirst(cell);
		Rate others = {};

		for (int i = 0; i < stratum->group_count; i++)
			if (stratum->groups[i].pooled == other)
				others = source_rate(source, &stratum->groups[i]);
		for (int i = 0; i < stratum->group_count; i++)
			pooled_add(&pooled[stratum->groups[i].pooled],
			           (RatePair){source_rate(source, &stratum->groups[i]), others});
	}
	for (int i = 0; i < table->count; i++)
	{
		pairs[i] = pooled_rates(&pooled[i]);

		/* A person with rows in several strata is still one person. */
		if (source->comparison->audit->request->person)
		{
			pairs[i].own.trials = fmin(pairs[i].own.trials, table->rates[i].trials);
			pairs[i].other.trials = fmin(pairs[i].other.trials, table->rates[other].trials);
		}
	}
	work_free(pooled);
}

/* A group is not treated best for being in lenient strata, so each is ranked by how it fares in its
 * own. */
static void
standardise(RateTable *table, const RateSource *source)
{
	double *expected = WORK_ALLOC(double, table->count);
	Rate everyone = {};
	ListCell *cell;

	foreach (cell, source->comparison->table->strata)
	{
		const GroupTable *stratum = lfirst(cell);
		Rate all = {};

		for (int i = 0; i < stratum->group_count; i++)
		{
			Rate rate = source_rate(source, &stratum->groups[i]);

			all = (Rate){all.part + rate.part, all.whole + rate.whole};
		}
		for (int i = 0; i < stratum->group_count && rate_is_defined(all); i++)
			expected[stratum->groups[i].pooled] +=
			    source_rate(source, &stratum->groups[i]).whole * rate_value(all);
		everyone = (Rate){everyone.part + all.part, everyone.whole + all.whole};
	}
	for (int i = 0; i < table->count; i++)
	{
		Rate *rate = &table->rates[i];

		if (expected[i] > 0)
			rate->part = rate->whole * fmin(1, rate->part / expected[i] * rate_value(everyone));
	}
}

static GroupRole
role_of(const GroupTable *table, const GroupCounts *group, Metric metric, Rate rate)
{
	int64 people =
	    Min(group_people(group, metric), group->repeats ? group->repeats->people : PG_INT64_MAX);

	if (group->is_unknown || !rate_is_defined(rate))
		return ROLE_NONE;
	if (!group_is_compared(table, group, metric))
		return ROLE_EXCLUDED;
	return people < MIN_GROUP_PEOPLE ? ROLE_SMALL : ROLE_FULL;
}

RateTable *
benchmark_table(const Comparison *comparison, Metric metric, bool is_flipped)
{
	const GroupTable *groups = comparison->table;
	RateTable *table = comparison_extremes(comparison, metric);

	table->min_benchmark_rows = MIN_GROUP_PEOPLE;
	table->has_reference = comparison->has_reference;
	table->reference = comparison->references[metric_needs_label(metric)];
	/* Whether a high error rate helps or harms depends on the decision. */
	table->is_two_sided = metric_needs_label(metric);
	for (int i = 0; i < table->count; i++)
	{
		if (is_flipped)
			table->rates[i] = rate_complement(table->rates[i]);
		table->roles[i] = role_of(groups, &groups->groups[i], metric, table->rates[i]);
	}
	if (groups->strata)
	{
		RateSource *source = WORK_ALLOC(RateSource, 1);

		*source = (RateSource){comparison, metric, is_flipped};
		table->pair_with = pool_pairs;
		table->context = source;
		standardise(table, source);
	}
	return table;
}
