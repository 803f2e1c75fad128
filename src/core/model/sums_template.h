/* A table's column sums for one instruction set. The includer defines KERNEL, TARGET and LANES. */

#define SumVector KERNEL(SumVector)
#define sum_block KERNEL(sum_block)
#define sum_columns KERNEL(sum_columns)

typedef double SumVector
    __attribute__((vector_size(LANES * sizeof(double)), aligned(8), may_alias));

/* `width` must be a constant, so that the sums stay in registers. */
TARGET CPU_INLINE void
sum_block(Sum sum, int width, Table table, const double *features, SumVector *result,
          SumVector *total)
{
	SumVector sums[BLOCK] = {};

	for (int i = 0; i < width && sum == SUM_OF_PRODUCTS; i++)
		sums[i] = ((const SumVector *) (table.values - table.stride))[i];
	for (int row = 0; row < table.rows; row++)
	{
		const SumVector *values = (const SumVector *) (table.values + row * table.stride);
		double x = features[row];

		for (int i = 0; i < width; i++)
			sums[i] += sum == SUM_OF_PRODUCTS ? values[i] * x : (values[i] - x) * (values[i] - x);
	}
	for (int i = 0; i < width; i++)
		*total += result[i] = sums[i];
}

TARGET CPU_INLINE bool
sum_columns(Sum sum, int columns, Table table, const double *features, double *result)
{
	SumVector total = {};

	for (int left = (columns + LANES - 1) / LANES, width; left > 0; left -= width)
	{
		if (left >= BLOCK)
			sum_block(sum, width = BLOCK, table, features, (SumVector *) result, &total);
		else if (left >= 5)
			sum_block(sum, width = 5, table, features, (SumVector *) result, &total);
		else if (left >= 3)
			sum_block(sum, width = 3, table, features, (SumVector *) result, &total);
		else
			sum_block(sum, width = 1, table, features, (SumVector *) result, &total);
		table.values += width * LANES;
		result += width * LANES;
	}
	for (int lane = 1; lane < LANES; lane++)
		total[0] += total[lane];
	return isfinite(total[0]);
}

/* Both fill `result` up to a multiple of LANES. If this one gives true, all of that is finite. */
TARGET static bool
KERNEL(sum_products)(int columns, const Table *table, const double *features, double *result)
{
	return sum_columns(SUM_OF_PRODUCTS, columns, *table, features, result);
}

TARGET static void
KERNEL(sum_squares)(int columns, const Table *table, const double *features, double *result)
{
	sum_columns(SUM_OF_SQUARED_DIFFERENCES, columns, *table, features, result);
}

#undef SumVector
#undef sum_block
#undef sum_columns
#undef KERNEL
#undef TARGET
#undef LANES
