#include "core/stats/cholesky.h"

#include <math.h>

#include "core/base/work.h"

bool
cholesky_factor(double *matrix, int size)
{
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
			if (j == i && !(rest > 0))
				return false;
			row[j] = j == i ? sqrt(rest) : rest / above[j];
		}
	}
	return true;
}

void
cholesky_solve(const double *factor, int size, double *vector)
{
	for (int i = 0; i < size; i++)
	{
		for (int k = 0; k < i; k++)
			vector[i] -= factor[(size_t) i * size + k] * vector[k];
		vector[i] /= factor[(size_t) i * size + i];
	}
	for (int i = size - 1; i >= 0; i--)
	{
		vector[i] /= factor[(size_t) i * size + i];
		for (int k = 0; k < i; k++)
			vector[k] -= factor[(size_t) i * size + k] * vector[i];
	}
}
