#include "postgres.h"

#include "groups/membership.h"
#include "review/means.h"

static void
measure_groups(const Counting *counting, const double *of_cell)
{
	GroupRows *rows = counting->cells->rows;
	MeanSums *sums = WORK_ALLOC(MeanSums, counting->group_count);
	Mean *means = WORK_ALLOC(Mean, counting->group_count);

	for (GroupRow row = rows_rewind(rows); rows_next(rows, &row);)
		mean_add(&sums[row_group(counting, &row)], of_cell ? of_cell[row.cell] : row.values[0],
		         row.weighted.weight);
	for (GroupRow row = rows_rewind(rows); rows_next(rows, &row);)
		mean_add_again(&sums[row_group(counting, &row)],
		               of_cell ? of_cell[row.cell] : row.values[0], &row.weighted, row.person);
	for (int i = 0; i < counting->group_count; i++)
	{
		means[i] = mean_finish(&sums[i]);
		counting->groups[i].figures = &means[i];
	}
	work_free(sums);
}

/* The first ratio is the mean, and the second the mean square, both from an origin among the
 * amounts. */
static void
amount_terms(const void *origin, const GroupRow *row, double *parts, double *wholes)
{
	parts[0] = row->values[0] - *(const double *) origin;
	parts[1] = parts[0] * parts[0];
	wholes[0] = wholes[1] = 1;
}

static void
infer_means(const Counting *counting)
{
	GroupRows *rows = counting->cells->rows;
	Mean *means = WORK_ALLOC(Mean, counting->group_count);
	MeanSums all = {};

	for (GroupRow row = rows_rewind(rows); rows_next(rows, &row);)
		mean_add(&all, row.values[0], row.weighted.weight);

	double origin = all.origin + all.sum / all.weight;
	const InferredRatio *ratios = infer_ratios(counting, 2, amount_terms, &origin);

	for (int i = 0; i < counting->group_count; i++, ratios += 2)
	{
		means[i] = (Mean){origin + ratios[0].value,
		                  ratios[0].variance,
		                  0,
		                  fmax(0, ratios[0].trials),
		                  ratios[1].value - ratios[0].value * ratios[0].value,
		                  all.amounts,
		                  origin + ratios[0].weighted};
		counting->groups[i].figures = &means[i];
	}
}

static void
allow_for_few(const GroupTable *table)
{
	double spread = 0;
	double freedom = 0;

	for (int i = 0; i < table->group_count; i++)
	{
		const Mean *mean = table->groups[i].figures;

		work_check_interrupts();
		if (!(mean->spread >= 0 && mean->people > 1))
			continue;
		spread += mean->spread * (mean->people - 1);
		freedom += mean->people - 1;
	}
	for (int i = 0; i < table->group_count; i++)
		mean_allow_for_few(table->groups[i].figures, spread / freedom);
}

void
measure_means(const Analysis *analysis, const double *of_cell)
{
	ListCell *cell;

	foreach (cell, analysis->audit.countings)
		if (analysis->audit.request->membership)
			infer_means(lfirst(cell));
		else
			measure_groups(lfirst(cell), of_cell);
	foreach (cell, analysis->audit.tables)
		allow_for_few(lfirst(cell));
}
