/* The product's one source: matrix_fma.c includes it once for each instruction set. */

#define Vec NAME(Vec)
#define multiply_block NAME(multiply_block)
#define multiply_strip NAME(multiply_strip)
#define multiply NAME(multiply)

typedef float Vec __attribute__((vector_size(LANES * sizeof(float)), may_alias));

/* A block of the result that stays in registers. Its height and width are constants. */
TARGET CPU_INLINE void
multiply_block(const Product *p, int row, int column, int height, int vectors)
{
	size_t stride = p->columns / LANES;
	const float *left = p->left + (size_t) row * p->row_step;
	const Vec *right = (const Vec *) (p->right + column);
	Vec *result = (Vec *) (p->result + column) + row * stride;
	Vec sums[MAX_HEIGHT][MAX_VECTORS];

	FOR_EACH_SUM(sums[r][v] = p->add ? result[r * stride + v] : (Vec) {});
	for (int k = 0; k < p->depth; k++, left += p->depth_step, right += stride)
		FOR_EACH_SUM(sums[r][v] += right[v] * left[(size_t) r * p->row_step]);
	FOR_EACH_SUM(result[r * stride + v] = sums[r][v]);
}

TARGET CPU_INLINE void
multiply_strip(const Product *p, int column, int height, int vectors)
{
	int row = 0;

	for (; row + height <= p->rows; row += height)
	{
		if (row % ROWS_BETWEEN_CHECKS == ROWS_BETWEEN_CHECKS - height)
			work_check_interrupts();
		multiply_block(p, row, column, height, vectors);
	}
	for (; row + 2 <= p->rows; row += 2)
		multiply_block(p, row, column, 2, vectors);
	if (row < p->rows)
		multiply_block(p, row, column, 1, vectors);
}

TARGET static void
multiply(Product p)
{
	int column = 0;

	for (; column + 4 * LANES <= p.columns; column += 4 * LANES)
		multiply_strip(&p, column, SUMS / 4, 4);
	for (; column + 2 * LANES <= p.columns; column += 2 * LANES)
		multiply_strip(&p, column, SUMS / 2, 2);
	if (column < p.columns)
		multiply_strip(&p, column, MAX_HEIGHT, 1);
}

#undef NAME
#undef TARGET
#undef LANES
#undef SUMS
