#include "core/review/subgroup_scan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/work.h"

#define BLOCK_ROWS 4096

/* Trying a subgroup takes about as long as counting so many rows. */
#define STEPS_PER_SUBGROUP 10

/* By outcome, good and then bad. */
typedef struct BoxSums
{
	double people;
	double weights[2];
	double squares[2];
} BoxSums;

typedef struct SubgroupScan
{
	const SubgroupSearch *search;
	double overall;
	double overall_angle;

	/* Of the current columns. Each dimension of the table has running sums, from a leading 0. */
	Subgroup current;
	double z;
	size_t strides[MAX_SUBGROUP_DEPTH];
	size_t size;
	size_t capacity;
	BoxSums *table;
	BoxSums *slices; /* room for those that the conditions so far leave */
	uint64_t *counts;

	Subgroup *kept; /* with room for twice `most` */
	int count;
	int most;
	double least_rank; /* that can still be among them */
	double least_rate;
	double done;
	double work;
} SubgroupScan;

static inline BoxSums
combined(BoxSums a, double sign, BoxSums b)
{
	return (BoxSums){a.people + sign * b.people,
	                 {a.weights[0] + sign * b.weights[0], a.weights[1] + sign * b.weights[1]},
	                 {a.squares[0] + sign * b.squares[0], a.squares[1] + sign * b.squares[1]}};
}

static double
condition_count(const CodedColumn *column)
{
	int ranges = column->is_ordered ? column->levels * (column->levels + 1) / 2 : column->levels;

	return ranges + column->has_missing;
}

static double
ways_to_choose(int from, int chosen)
{
	return chosen == 0 ? 1 : ways_to_choose(from - 1, chosen - 1) * from / chosen;
}

double
subgroup_work(const SubgroupSearch *search)
{
	double products[MAX_SUBGROUP_DEPTH + 1] = {1};
	double work = 0;

	for (int i = 0; i < search->column_count; i++)
		for (int depth = search->depth; depth > 0; depth--)
			products[depth] += products[depth - 1] * (condition_count(&search->columns[i]) + 2);
	for (int depth = 1; depth <= search->depth; depth++)
		work += ways_to_choose(search->column_count, depth) * (double) search->rows +
		        STEPS_PER_SUBGROUP * products[depth];
	return work;
}

static const CodedColumn *
column_at(const SubgroupScan *scan, int dimension)
{
	return &scan->search->columns[scan->current.conditions[dimension].column];
}

static void
count_block(SubgroupScan *scan, size_t first, int count)
{
	const SubgroupSearch *search = scan->search;
	const uint8_t *is_bad = search->is_bad + first;
	uint32_t places[BLOCK_ROWS];

	for (int i = 0; i < count; i++)
		places[i] = is_bad[i];
	for (int d = 0; d < scan->current.depth; d++)
	{
		const uint8_t *codes = column_at(scan, d)->codes + first;
		uint32_t stride = 2 * scan->strides[d];

		for (int i = 0; i < count; i++)
			places[i] += (codes[i] + 1) * stride;
	}
	if (!search->weights)
		for (int i = 0; i < count; i++)
			scan->counts[places[i]]++;
	else
		for (int i = 0; i < count; i++)
		{
			const WeightedCount *row = &search->weights[first + i];
			BoxSums *sums = &scan->table[places[i] / 2];

			sums->people += row->rows;
			sums->weights[is_bad[i]] += row->weight;
			sums->squares[is_bad[i]] += row->weight * row->typical_weight;
		}
}

static void
size_table(SubgroupScan *scan)
{
	scan->size = 1;
	for (int d = scan->current.depth - 1; d >= 0; d--)
	{
		scan->strides[d] = scan->size;
		scan->size *= code_count(column_at(scan, d)) + 1;
	}
	if (scan->size > scan->capacity)
	{
		scan->capacity = scan->size;
		scan->table = work_resize(scan->table, 2 * scan->size, sizeof(BoxSums));
		scan->counts = work_resize(scan->counts, 2 * scan->size, sizeof(uint64_t));
	}
	scan->slices = scan->table + scan->size;
	memset(scan->table, 0, scan->size * sizeof(BoxSums));
	memset(scan->counts, 0, 2 * scan->size * sizeof(uint64_t));
}

static void
fill_table(SubgroupScan *scan)
{
	size_t rows = scan->search->rows;

	size_table(scan);
	for (size_t first = 0; first < rows; first += BLOCK_ROWS)
	{
		work_check_interrupts();
		count_block(scan, first, (int) (rows - first < BLOCK_ROWS ? rows - first : BLOCK_ROWS));
	}
	for (size_t i = 0; i < scan->size && !scan->search->weights; i++)
	{
		double good = (double) scan->counts[2 * i];
		double bad = (double) scan->counts[2 * i + 1];

		scan->table[i] = (BoxSums){good + bad, {good, bad}, {good, bad}};
	}
	for (int d = 0; d < scan->current.depth; d++)
	{
		size_t stride = scan->strides[d];
		size_t span = d > 0 ? scan->strides[d - 1] : scan->size;

		for (size_t start = 0; start < scan->size; start += span)
			for (size_t i = start + stride; i < start + span; i++)
				scan->table[i] = combined(scan->table[i], 1, scan->table[i - stride]);
	}
}

static BoxSums
box_sums(const SubgroupScan *scan, const BoxSums *table, const Condition *conditions, int dimension)
{
	if (dimension == scan->current.depth || dimension == MAX_SUBGROUP_DEPTH)
		return *table;

	size_t stride = scan->strides[dimension];

	return combined(
	    box_sums(scan, table + conditions[dimension].end * stride, conditions, dimension + 1), -1,
	    box_sums(scan, table + conditions[dimension].first * stride, conditions, dimension + 1));
}

/* The arcsine of the root of a rate has the variance 1 / 4n, whatever the rate. */
static double
angle_of(const BoxSums *sums)
{
	return asin(sqrt(fmin(fmax(sums->weights[1] / (sums->weights[0] + sums->weights[1]), 0), 1)));
}

static double
angle_error(const BoxSums *sums)
{
	return sqrt(sums->squares[0] + sums->squares[1]) / (sums->weights[0] + sums->weights[1]) / 2;
}

/* Whether those whom a wider range adds are more like the subgroup than like everyone, and not
 * surely better off. */
static bool
gives_way_to(const SubgroupScan *scan, const BoxSums *own, int dimension, int first, int end)
{
	Subgroup wider = scan->current;

	wider.conditions[dimension].first = first;
	wider.conditions[dimension].end = end;

	BoxSums added = combined(box_sums(scan, scan->table, wider.conditions, 0), -1, *own);

	if (added.people < 0.5)
		return true;

	double behind = angle_of(own) - angle_of(&added);

	return behind < angle_of(&added) - scan->overall_angle &&
	       behind < scan->z * hypot(angle_error(own), angle_error(&added));
}

static bool
gives_way(const SubgroupScan *scan, const BoxSums *own)
{
	for (int d = 0; d < scan->current.depth; d++)
	{
		const CodedColumn *column = column_at(scan, d);
		Condition range = scan->current.conditions[d];
		bool is_range = column->is_ordered && range.end <= column->levels;

		if (gives_way_to(scan, own, d, 0, code_count(column)) ||
		    (is_range && range.first > 0 &&
		     gives_way_to(scan, own, d, range.first - 1, range.end)) ||
		    (is_range && range.end < column->levels &&
		     gives_way_to(scan, own, d, range.first, range.end + 1)))
			return true;
	}
	return false;
}

int
compare_subgroups(const void *left, const void *right)
{
	const Subgroup *a = left;
	const Subgroup *b = right;

	if (a->rank != b->rank)
		return a->rank > b->rank ? -1 : 1;
	return a->depth != b->depth
	           ? a->depth - b->depth
	           : memcmp(a->conditions, b->conditions, a->depth * sizeof(Condition));
}

static void
keep_best(SubgroupScan *scan)
{
	qsort(scan->kept, scan->count, sizeof(Subgroup), compare_subgroups);
	if (scan->count < scan->most)
		return;
	scan->count = scan->most;
	scan->least_rank = scan->kept[scan->count - 1].rank;
	scan->least_rate = fmax(scan->overall, pow(sin(fmax(0, scan->least_rank)), 2));
}

static WeightedCount
side_of(const BoxSums *sums, int side)
{
	double share = sums->weights[side] / (sums->weights[0] + sums->weights[1]);

	return share > 0 ? (WeightedCount){sums->people * share, sums->weights[side],
	                                   sums->squares[side] / sums->weights[side]}
	                 : (WeightedCount){};
}

static inline void
try_subgroup(SubgroupScan *scan, BoxSums sums)
{
	if (sums.people < scan->search->min_people ||
	    !(sums.weights[1] > scan->least_rate * (sums.weights[0] + sums.weights[1])))
		return;

	double rank = angle_of(&sums) - scan->z * angle_error(&sums);

	if (!(rank >= scan->least_rank) || gives_way(scan, &sums))
		return;

	WeightedCount sides[] = {side_of(&sums, 0), side_of(&sums, 1)};
	Subgroup *kept = &scan->kept[scan->count++];

	*kept = scan->current;
	kept->rank = rank;
	kept->rate = rate_of(&sides[1], &sides[0]);
	if (scan->count == 2 * scan->most)
		keep_best(scan);
}

/* `table` has the dimensions from this one on, summed over the conditions before it. */
static void
try_conditions(SubgroupScan *scan, const BoxSums *table, int dimension, BoxSums *slice)
{
	const CodedColumn *column = column_at(scan, dimension);
	Condition *condition = &scan->current.conditions[dimension];
	size_t stride = scan->strides[dimension];

	work_check_interrupts();
	for (int first = 0; first < column->levels + column->has_missing; first++)
		for (int end = first + 1; end == first + 1 || (column->is_ordered && end <= column->levels);
		     end++)
		{
			condition->first = first;
			condition->end = end;
			for (size_t i = 0; i < stride; i++)
				slice[i] = combined(table[end * stride + i], -1, table[first * stride + i]);
			if (dimension + 1 == scan->current.depth || dimension + 1 == MAX_SUBGROUP_DEPTH)
				try_subgroup(scan, *slice);
			else if (slice[stride - 1].people >= scan->search->min_people)
				try_conditions(scan, slice, dimension + 1, slice + stride);
		}
}

static void
try_columns(SubgroupScan *scan, int from)
{
	const SubgroupSearch *search = scan->search;
	int depth = ++scan->current.depth;

	for (int column = from; column < search->column_count; column++)
	{
		double tests = search->depth * ways_to_choose(search->column_count, depth);

		/* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): depth is from 1. */
		scan->current.conditions[depth - 1].column = column;
		for (int d = 0; d < depth; d++)
			tests *= condition_count(column_at(scan, d));
		scan->current.confidence = 1 - (1 - search->confidence) / fmax(tests, 1);
		scan->z = normal_critical_value(scan->current.confidence);
		work_progress("searching subgroups", scan->done++, scan->work);
		fill_table(scan);
		try_conditions(scan, scan->table, 0, scan->slices);
		if (depth < search->depth)
			try_columns(scan, column + 1);
	}
	scan->current.depth--;
}

int
scan_subgroups(const SubgroupSearch *search, double overall, int most, Subgroup **found)
{
	SubgroupScan scan = {search,
	                     overall,
	                     asin(sqrt(overall)),
	                     .table = WORK_ALLOC(BoxSums, 0),
	                     .counts = WORK_ALLOC(uint64_t, 0),
	                     .kept = WORK_ALLOC(Subgroup, 2 * most),
	                     .most = most,
	                     .least_rank = -INFINITY,
	                     .least_rate = overall};

	for (int depth = 1; depth <= search->depth; depth++)
		scan.work += ways_to_choose(search->column_count, depth);
	try_columns(&scan, 0);
	keep_best(&scan);
	work_free(scan.table);
	work_free(scan.counts);
	*found = scan.kept;
	return scan.count;
}
