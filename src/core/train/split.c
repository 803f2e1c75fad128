#include "core/train/split.h"

#include <math.h>
#include <string.h>

#include "core/base/sort.h"
#include "core/train/random.h"

static double
draw_for(const People *people, int row, int column, uint64_t seed)
{
	double person = people->rows[row][column];
	uint64_t bits = (uint64_t) row;

	if (!isnan(person))
		memcpy(&bits, &person, sizeof(bits));
	return hash_to_unit(hash_mix(bits + hash_mix(seed + RANDOM_STRIDE)));
}

void
group_by_person(People *people, int column, uint64_t seed)
{
	double *draws = WORK_ALLOC(double, people->count);
	int *placed = WORK_ALLOC(int, people->count);
	const double **rows = WORK_ALLOC(const double *, people->count);

	for (int i = 0; i < people->count; i++)
		draws[i] = draw_for(people, i, column, seed);
	sort_numbers(draws, people->count);
	for (int i = 0; i < people->count; i++)
	{
		int first = count_below(draws, people->count, draw_for(people, i, column, seed));

		work_check_interrupts();
		rows[first + placed[first]++] = people->rows[i];
	}
	memcpy(people->rows, rows, people->count * sizeof(double *));
	work_free(draws);
	work_free(placed);
	work_free(rows);
}

int
person_boundary(const People *people, int column, int wanted)
{
	while (wanted > 0 && wanted < people->count &&
	       people->rows[wanted][column] == people->rows[wanted - 1][column])
		wanted++;
	return wanted;
}
