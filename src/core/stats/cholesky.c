#include "core/stats/cholesky.h"

#include <math.h>

#include "core/base/work.h"

/* A dropped column has 0 on the diagonal. */
static inline double
over_pivot(double value, double pivot)
{
	return pivot > 0 ? value / pivot : 0;
}

bool
cholesky_factor(double *matrix, int size, double tolerance)
{
	bool is_whole = true;

	for (int i = 0; i < size; i++)
	{
		double *row = matrix + (size_t) i * size;

		work_check_interrupts();
		for (int j = 0; j <= i; j++)
		{
			const double *above = matrix + (size_t) j * size;
			double rest = row[j];

			for (int k = 0; k < j; k++)
				rest -= row[k] * above[k];
			row[j] = j < i                       ? over_pivot(rest, above[j])
			         : rest > tolerance * row[i] ? sqrt(rest)
			                                     : 0;
		}
		is_whole &= row[i] > 0;
	}
	return is_whole;
}

/* Solves L' x = b in the first `count` columns. */
static void
substitute_back(const double *factor, int size, int count, double *vector)
{
	for (int i = count - 1; i >= 0; i--)
	{
		vector[i] = over_pivot(vector[i], factor[(size_t) i * size + i]);
		for (int k = 0; k < i; k++)
			vector[k] -= factor[(size_t) i * size + k] * vector[i];
	}
}

void
cholesky_solve(const double *factor, int size, double *vector)
{
	for (int i = 0; i < size; i++)
	{
		for (int k = 0; k < i; k++)
			vector[i] -= factor[(size_t) i * size + k] * vector[k];
		vector[i] = over_pivot(vector[i], factor[(size_t) i * size + i]);
	}
	substitute_back(factor, size, size, vector);
}

bool
cholesky_null_vector(const double *factor, int size, int column, double *vector)
{
	const double *row = factor + (size_t) column * size;

	if (row[column] > 0)
		return false;
	work_check_interrupts();
	for (int i = 0; i < size; i++)
		vector[i] = i < column ? -row[i] : i == column;
	substitute_back(factor, size, column, vector);
	return true;
}
