#include "postgres.h"

#include "core/base/work.h"
#include "groups/chances.h"
#include "groups/membership.h"

static void
add_rows(const Counting *counting, Inference **by_stratum, int count, RatioTerms terms,
         const void *context)
{
	GroupRows *rows = counting->cells->rows;
	double *parts = WORK_ALLOC(double, 2 * count);

	for (GroupRow row = rows_rewind(rows); rows_next(rows, &row);)
	{
		const double *chances = row.values + list_length(counting->request->values.sql);
		int stratum = counting->stratum_of[counting->cells->cells[row.cell].combination];

		if (isnan(chances[0]))
			continue;
		terms(context, &row, memset(parts, 0, 2 * sizeof(double) * count), parts + count);
		inference_add(by_stratum[stratum], chances, &row.weighted, parts, parts + count);
	}
}

InferredRatio *
infer_ratios(const Counting *counting, int count, RatioTerms terms, const void *context)
{
	InferredRatio *ratios = work_alloc(counting->group_count, count * sizeof(InferredRatio));
	Inference **by_stratum = WORK_ALLOC(Inference *, counting->strata);

	for (int i = 0; i < counting->strata; i++)
		by_stratum[i] = inference_new(chance_count(counting->request), count);
	add_rows(counting, by_stratum, count, terms, context);
	for (int i = 0; i < counting->strata; i++)
		inference_solve(by_stratum[i]);
	add_rows(counting, by_stratum, count, terms, context);
	for (int i = 0; i < grouping_count(counting->cells->combinations); i++)
	{
		const GroupCounts *group = counting->group_of[i];

		work_check_interrupts();
		for (int ratio = 0; ratio < count; ratio++)
			ratios[(group - counting->groups) * count + ratio] =
			    group->is_unknown ? (InferredRatio){NAN, NAN, NAN, NAN, NAN}
			                      : inference_ratio(by_stratum[counting->stratum_of[i]], ratio,
			                                        group->values[0]->number);
	}
	return ratios;
}

static int
rate_count(const GroupRequest *request)
{
	return request->label ? METRIC_AUC : METRIC_BASE_RATE;
}

/* For each cell: its parts, and then its wholes. */
typedef struct CellTerms
{
	int count;
	double *terms;
} CellTerms;

static void
rate_terms(const void *context, const GroupRow *row, double *parts, double *wholes)
{
	const CellTerms *cells = context;
	const double *terms = cells->terms + (size_t) row->cell * 2 * cells->count;

	memcpy(parts, terms, cells->count * sizeof(double));
	memcpy(wholes, terms + cells->count, cells->count * sizeof(double));
}

void
infer_rates(const Counting *counting)
{
	int count = rate_count(counting->request);
	CellTerms cells = {count, WORK_ALLOC(double, counting->cells->count * 2 * count)};
	double *terms = cells.terms;

	for (size_t i = 0; i < counting->cells->count; i++, terms += 2 * count)
		for (int metric = 0; metric < count; metric++)
		{
			ConfusionCell cell = counted_cell(counting, &counting->cells->cells[i], metric);

			work_check_interrupts();
			terms[metric] = metric_part(metric) >> cell & 1;
			terms[count + metric] = metric_whole(metric) >> cell & 1;
		}

	const InferredRatio *ratios = infer_ratios(counting, count, rate_terms, &cells);

	for (int i = 0; i < counting->group_count; i++)
	{
		GroupCounts *group = &counting->groups[i];
		WeightedCount people = group->labelled;

		if (group->is_unknown)
			continue;
		weighted_add(&people, &group->unlabelled);
		group->inferred = WORK_ALLOC(Rate, count);
		for (int metric = 0; metric < count; metric++)
			group->inferred[metric] = inferred_rate(ratios[(size_t) i * count + metric], &people);
	}
}
