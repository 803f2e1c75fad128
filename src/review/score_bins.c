#include "postgres.h"

#include "groups/membership.h"
#include "review/score_bins.h"

typedef struct ScoreBinning
{
	const Counting *counting;
	Bands bands;
} ScoreBinning;

static Bands
find_bands(const Cells *cells, int bins)
{
	double *scores = WORK_ALLOC(double, cells->rows->count);
	size_t count = 0;

	for (GroupRow row = rows_rewind(cells->rows); rows_next(cells->rows, &row);)
		if (cells->cells[row.cell].label != NO_LABEL)
			scores[count++] = row.values[0];

	Bands bands = bands_of(scores, count, bins);

	work_free(scores);
	return bands;
}

/* Returns the row's bin, or -1 if it has no label. */
static inline int
place_row(const ScoreBinning *binning, const GroupRow *row, double *score, bool *is_positive)
{
	int label = binning->counting->cells->cells[row->cell].label;

	if (label == NO_LABEL)
		return -1;

	int bin = band_of(&binning->bands, row->values[0]);
	double width = binning->bands.highest[bin] - binning->bands.lowest[bin];

	*score = width > 0 ? (row->values[0] - binning->bands.lowest[bin]) / width : 0;
	*is_positive = binning->counting->classes->of_label[label] != NO_CLASS;
	return bin;
}

/* For each combination, its bins. */
static BinSums *
add_up(const ScoreBinning *binning)
{
	const Cells *cells = binning->counting->cells;
	size_t bins = binning->bands.count;
	BinSums *sums = work_alloc(grouping_count(cells->combinations), bins * sizeof(BinSums));

	for (GroupRow row = rows_rewind(cells->rows); rows_next(cells->rows, &row);)
	{
		double score;
		bool is_positive;
		int bin = place_row(binning, &row, &score, &is_positive);

		if (bin >= 0)
			bin_sums_add(&sums[cells->cells[row.cell].combination * bins + bin], score, is_positive,
			             &row.weighted);
	}
	return sums;
}

/* The groups of a stratum lie together. */
static void
find_slopes(const Counting *counting, const BinSums *sums, int bins)
{
	int *sizes = WORK_ALLOC(int, counting->strata);
	int *stratum_of = WORK_ALLOC(int, counting->group_count);

	for (int i = 0; i < grouping_count(counting->cells->combinations); i++)
		stratum_of[counting->group_of[i] - counting->groups] = counting->stratum_of[i];
	for (int i = 0; i < counting->group_count; i++)
		sizes[stratum_of[i]]++;
	for (int first = 0, size; first < counting->group_count; first += size)
	{
		size = sizes[stratum_of[first]];
		for (int bin = 0; bin < bins; bin++)
		{
			double slope = bin_slope(sums + (size_t) first * bins + bin, size, bins);

			work_check_interrupts();
			for (int i = first; i < first + size; i++)
				((CalibrationBin *) counting->groups[i].figures)[bin].slope = slope;
		}
	}
}

static void
measure_groups(const Counting *counting, const BinSums *by_combination, int bins)
{
	size_t count = (size_t) counting->group_count * bins;
	BinSums *sums = WORK_ALLOC(BinSums, count);
	CalibrationBin *found = WORK_ALLOC(CalibrationBin, count);

	for (int i = 0; i < grouping_count(counting->cells->combinations); i++)
	{
		size_t first = (counting->group_of[i] - counting->groups) * bins;

		work_check_interrupts();
		counting->group_of[i]->figures = found + first;
		for (int bin = 0; bin < bins; bin++)
			bin_sums_merge(&sums[first + bin], by_combination++);
	}
	for (size_t i = 0; i < count; i++)
	{
		Rate rate = rate_of(&sums[i].by_label[true], &sums[i].by_label[false]);

		found[i] = (CalibrationBin){rate, sums[i].scores / rate.whole, .weighted_rate = NAN};
	}
	find_slopes(counting, sums, bins);
	work_free(sums);
}

/* Each bin has two ratios: its rate, and its mean score. */
static void
bin_terms(const void *binning, const GroupRow *row, double *parts, double *wholes)
{
	double score;
	bool is_positive;
	int bin = place_row(binning, row, &score, &is_positive);

	if (bin < 0)
		return;
	parts[2 * bin] = is_positive;
	parts[2 * bin + 1] = score;
	wholes[2 * bin] = wholes[2 * bin + 1] = 1;
}

/* It keeps the slopes. */
static void
infer_bins(const ScoreBinning *binning)
{
	const Counting *counting = binning->counting;
	const InferredRatio *ratios =
	    infer_ratios(counting, 2 * binning->bands.count, bin_terms, binning);

	for (GroupCounts *group = counting->groups; group < counting->groups + counting->group_count;
	     group++)
	{
		CalibrationBin *bins = group->figures;
		WeightedCount people = group->labelled;

		weighted_add(&people, &group->unlabelled);
		for (int bin = 0; bin < binning->bands.count; bin++, ratios += 2)
			if (!group->is_unknown)
				bins[bin] = (CalibrationBin){inferred_rate(ratios[0], &people),
				                             fmin(fmax(ratios[1].value, 0), 1), bins[bin].slope,
				                             ratios[0].weighted};
	}
}

Bands
measure_calibration(const Analysis *analysis, int bins)
{
	const Counting *first = linitial(analysis->audit.countings);
	ScoreBinning binning = {first, find_bands(first->cells, bins)};
	const BinSums *by_combination = add_up(&binning);
	ListCell *cell;

	foreach (cell, analysis->audit.countings)
		measure_groups(lfirst(cell), by_combination, binning.bands.count);
	if (analysis->audit.request->membership)
		infer_bins(&binning);
	return binning.bands;
}
